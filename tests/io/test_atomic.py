import errno
import os
import re
import stat
import subprocess
import sys

import pytest

from iriskit.io import atomic
from iriskit.recognition.gallery.export import write_entries

WRITER = """
import os, sys
from iriskit.io.atomic import replacing
if sys.argv[2] == "named":
    vars(os).pop("O_TMPFILE", None)
with replacing(sys.argv[1], private=True) as draft:
    draft.write_text("secret")
    print(flush=True)
    input()
"""


@pytest.fixture(params=["unnamed", "named"])
def _either_draft(request, monkeypatch):
    if request.param == "named":
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)


def writing(path, kind):
    """A process that has written a private draft, and waits for a line before it finishes."""
    command = [sys.executable, "-c", WRITER, path, kind]
    writer = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    writer.stdout.readline()
    return writer


@pytest.mark.usefixtures("_either_draft")
def test_a_private_file_is_private_throughout_and_replaces_a_public_one(tmp_path):
    path = tmp_path / "file"
    atomic.write_whole(path, b"old")
    with atomic.replacing(path, private=True) as draft:
        assert stat.S_IMODE(draft.stat().st_mode) == 0o600
        draft.write_bytes(b"new")
        assert path.read_bytes() == b"old"
    assert path.read_bytes() == b"new"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.usefixtures("_either_draft")
@pytest.mark.parametrize("private", [False, True])
def test_a_full_disk_names_the_folder_and_leaves_nothing(private, tmp_path):
    with (
        pytest.raises(OSError, match=re.escape(f"holds {tmp_path} is full")),
        atomic.replacing(tmp_path / "file", private=private),
    ):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(not hasattr(os, "O_TMPFILE"), reason="only Linux has files without a name")
def test_a_killed_writer_leaves_nothing(tmp_path):
    with writing(tmp_path / "file", "unnamed") as writer:
        writer.kill()
    assert list(tmp_path.iterdir()) == []


def test_an_export_clears_a_killed_writers_draft_and_spares_a_live_one(tmp_path):
    with writing(tmp_path / "live", "named") as live:
        with writing(tmp_path / "killed", "named") as killed:
            killed.kill()
        assert [path.read_text() for path in tmp_path.iterdir()].count("secret") == 2
        write_entries(tmp_path / "export", [])
        live.communicate(b"\n")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["export", "live"]
    assert (tmp_path / "live").read_text() == "secret"
