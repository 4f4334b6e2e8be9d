import os
import subprocess
import sys

import pytest

COMMANDS = """
import shlex, sys
from iriskit.cli import app

def refuse_network(event, arguments):
    assert not event.startswith(("socket.connect", "socket.send", "socket.getaddr")), event

sys.addaudithook(refuse_network)
for line in (
    "render --out eyes --count 4 --shots 2 --width 320 --height 240",
    "segment eyes/images --out results --overlays",
    "export coco results --out coco",
    "enroll people.db ada eyes/images/eye-0000-0.png",
    "evaluate eyes --recognition --split all --out scores",
):
    assert not app(shlex.split(line), standalone_mode=False), line
"""


def test_a_run_leaves_an_empty_home_empty(tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("ORT_", "XDG_", "MPL", "CI"))
    }
    environment = inherited | {"HOME": str(home), "USERPROFILE": str(home)}
    subprocess.run([sys.executable, "-c", COMMANDS], cwd=tmp_path, env=environment, check=True)
    assert list(home.rglob("*")) == []


def test_no_test_may_reach_another_host():
    with pytest.raises(PermissionError, match="tried to reach"):
        sys.audit("socket.getaddrinfo", "host.invalid", 443, 0, 0, 0)  # the event, with no look-up
