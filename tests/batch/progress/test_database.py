import os
import subprocess
import sys
from pathlib import Path

import pytest

from iriskit.batch.folder import open_run
from iriskit.batch.options import RunOptions
from iriskit.batch.progress import database
from iriskit.batch.segmenter_spec import SegmenterSpec
from iriskit.measurements.millimetres import Scale

SEGMENT = "segment", "in", "--model", "fast", "--out"
posix = pytest.mark.skipif(os.name != "posix", reason="it needs POSIX")


@posix
def test_a_progress_file_that_cannot_grow_stops_the_run_with_a_message(fill, cli, contents):
    fill(40)
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))"
    command = [
        sys.executable,
        "-c",
        f"{limit}; from iriskit.cli import app; app()",
        *SEGMENT,
        "out",
    ]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 2
    assert "Traceback" not in result.stderr
    for out in ("out", "whole"):
        cli(*SEGMENT, out)
    assert contents("out") == contents("whole")


def test_a_full_disk_under_the_progress_file_is_named(fill, cli, monkeypatch):
    fill(20)
    monkeypatch.setattr(database, "_VERSION_1", f"PRAGMA max_page_count = 2; {database._VERSION_1}")
    assert f"The disk that holds {Path('out').absolute()} is full" in cli(*SEGMENT, "out").stderr


def test_two_runs_cannot_share_a_folder(fill, cli):
    fill(1)
    with open_run([Path("in")], Path("out"), RunOptions.of(SegmenterSpec.of(), Scale())):
        assert "Another run" in cli(*SEGMENT, "out", "--overwrite").stderr
