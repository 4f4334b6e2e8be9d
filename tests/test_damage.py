import subprocess
import sys
from pathlib import Path

import pytest


def test_damaged_files_give_a_result_or_a_message():
    pytest.importorskip("resource")
    command = [sys.executable, Path(__file__).with_name("check_damage.py"), "150"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "Traceback" not in result.stderr
