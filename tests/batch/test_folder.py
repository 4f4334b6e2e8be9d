import errno
import os
import shutil
import signal
from pathlib import Path

import pytest

from iriskit.batch import pools, video_task
from iriskit.batch.folder import open_run
from iriskit.batch.options import RunOptions
from iriskit.batch.progress import file as progress_file
from iriskit.batch.segmenter_spec import SegmenterSpec
from iriskit.batch.video_task import segment_chunk
from iriskit.io import atomic
from iriskit.measurements.millimetres import Scale
from iriskit.synthetic.render import render_eye

SEGMENT = "segment", "in", "--model", "fast", "--out"
EAGER = """
import signal
from iriskit.batch.progress import file
from iriskit.cli import app
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits ignoring it
file._COMMIT_EVERY = 0
app()
"""
posix = pytest.mark.skipif(os.name != "posix", reason="it needs POSIX")


def masks():
    return {path: path.stat().st_mtime_ns for path in Path("out/masks").rglob("*.png")}


@posix
@pytest.mark.parametrize("how", ["SIGKILL", "SIGINT"])
def test_a_stopped_run_carries_on_to_the_same_files(how, fill, start, wait_for, cli, contents):
    fill(90)
    Path("eager.py").write_text(EAGER)
    process = start("eager", *SEGMENT, "out", "--workers", 1)
    wait_for(lambda: len(masks()) >= 8)
    process.send_signal(getattr(signal, how))
    assert process.wait() in (-signal.SIGKILL, 130)
    assert not Path("out/results.csv").exists()
    first = min(masks().items())
    Path("out/masks/p0", f".{'0' * 32}.part").write_text("what a kill leaves")
    assert "were done before" in cli(*SEGMENT, "out").stderr
    cli(*SEGMENT, "whole")
    assert contents("out") == contents("whole")
    assert min(masks().items()) == first


@pytest.mark.parametrize("room", [3, 9, 10])  # it ends at a mask, at the table and at the report
def test_a_full_disk_leaves_nothing_half_written(room, fill, cli, contents, monkeypatch):
    fill(10)
    cli(*SEGMENT, "whole")
    monkeypatch.setattr(progress_file, "_COMMIT_EVERY", 0)
    left = iter(range(room))
    replace = Path.replace

    def full(draft, path):
        if next(left, None) is None:
            draft.write_bytes(draft.read_bytes()[:100])
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(draft, path)

    with monkeypatch.context() as patch:
        patch.setattr(atomic.Path, "replace", full)
        result = cli(*SEGMENT, "out")
    assert result.exit_code == 2
    assert f"The disk that holds {Path('out').absolute()}" in result.stderr
    assert "is full" in result.stderr
    assert contents("out").items() < contents("whole").items()
    assert "were done before" in cli(*SEGMENT, "out").stderr
    assert contents("out") == contents("whole")


def test_a_video_carries_on_from_where_it_stopped(film, cli, contents, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(progress_file, "_COMMIT_EVERY", 0)
    wide = render_eye(3, size=(160, 120)).image
    shut = render_eye(3, size=(160, 120), closed=True).image
    Path("in").mkdir()
    film("in/a.mp4", [wide] * 47 + [shut] * 4 + [wide] * 9)
    setup = SegmenterSpec.of(engine="neural", model="fast", convex=False, weighted=True)
    with open_run([Path("in")], Path("out"), RunOptions.of(setup, Scale())) as run:
        next(run.work())
    first_frames = []

    def noting_the_first_frame(options, references, chunk):
        number, _ = chunk[0]
        first_frames.append(number)
        return segment_chunk(options, references, chunk)

    with monkeypatch.context() as patch:
        patch.setattr(video_task, "segment_chunk", noting_the_first_frame)
        assert "60 frames" in cli(*SEGMENT, "out").stdout
    assert first_frames == [49]
    monkeypatch.setattr(pools, "_MANY_CHUNKS", 1)  # and processes give the same
    cli(*SEGMENT, "whole", "--workers", 2)
    assert contents("out") == contents("whole")


def test_running_again_does_only_what_is_new_changed_or_missing(fill, cli, contents):
    fill(10)
    cli(*SEGMENT, "out")
    before = masks()
    shutil.copy("in/p0/000.png", "in/p0/003.png")  # it was empty
    shutil.copy("in/p0/000.png", "in/p1/000.png")
    shutil.copy("in/p0/000.png", "in/p1/new.png")
    Path("out/masks/p2/000.png.png").unlink()
    assert cli(*SEGMENT, "out").exit_code == 0
    assert len(before.items() & masks().items()) == 7
    cli(*SEGMENT, "whole")
    assert contents("out") == contents("whole")
