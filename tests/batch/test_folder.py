import errno
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest

import iriskit
from iriskit.batch import journal, pools
from iriskit.batch.folder import open_run
from iriskit.batch.job import Job, Setup
from iriskit.io import atomic
from iriskit.measurements.pupillometry import Scale
from iriskit.synthetic.render import render_eye

SEGMENT = "segment", "in", "--model", "fast", "--out"
EAGER = """
import signal
from iriskit.batch import journal
from iriskit.cli import app
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits ignoring it
journal._COMMIT_EVERY = 0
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
    monkeypatch.setattr(journal, "_COMMIT_EVERY", 0)
    left, replace = iter(range(room)), Path.replace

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


@posix
def test_a_journal_that_cannot_grow_stops_the_run_with_a_message(fill, cli, contents):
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
    assert (result.returncode, "Traceback" in result.stderr) == (2, False)
    for out in ("out", "whole"):
        cli(*SEGMENT, out)
    assert contents("out") == contents("whole")


def test_a_full_disk_under_the_journal_is_named(fill, cli, monkeypatch):
    fill(20)
    monkeypatch.setattr(journal, "_VERSION_1", f"PRAGMA max_page_count = 2; {journal._VERSION_1}")
    assert f"The disk that holds {Path('out').absolute()} is full" in cli(*SEGMENT, "out").stderr


def test_windows_gets_no_more_processes_than_it_allows(monkeypatch):
    counts = []

    def pool(workers, *_):
        counts.append(workers)
        return ThreadPoolExecutor(1)

    monkeypatch.setattr(pools, "ProcessPoolExecutor", pool)
    monkeypatch.setattr(pools, "sys", SimpleNamespace(platform="win32"))
    list(pools.map_files(max, [], 1000, workers=128))
    assert counts == [61]


def test_a_video_carries_on_from_where_it_stopped(film, cli, contents, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(journal, "_COMMIT_EVERY", 0)
    wide, shut = (render_eye(3, size=(160, 120), closed=closed).image for closed in (False, True))
    Path("in").mkdir()
    film("in/a.mp4", [wide] * 47 + [shut] * 4 + [wide] * 9)
    setup = Setup.of(engine="neural", model="fast", convex=False, weighted=True)
    with open_run([Path("in")], Path("out"), Job(setup, Scale())) as run:
        next(run.work())
    stretches, digest = [], Job.digest
    monkeypatch.setattr(Job, "digest", lambda job, s: stretches.append(s[0][0]) or digest(job, s))
    assert "60 frames, 1 blink" in cli(*SEGMENT, "out").stdout
    assert stretches == [49]
    monkeypatch.setattr(Job, "digest", digest)
    monkeypatch.setattr(pools, "_MANY_STRETCHES", 1)  # and processes give the same
    cli(*SEGMENT, "whole", "--workers", 2)
    assert contents("out") == contents("whole")


def test_processes_give_what_threads_do(fill, cli, contents, monkeypatch):
    fill(20)
    cli(*SEGMENT, "threads")
    monkeypatch.setattr(pools, "_MANY_FILES", 1)
    monkeypatch.setattr(pools, "map_in_threads", None)
    cli(*SEGMENT, "processes", "--workers", 2)
    assert contents("processes") == contents("threads")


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


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (("in",), "model was fast"),
        (("in", "--model", "fast", "--convex"), "convex was not set, and is on"),
        (("in", "--model", "fast", "--iris-mm", "12"), "iris_mm was 11.7"),
        (("in/p0", "--model", "fast"), "which is no input now"),
        (("in", "new.png", "--model", "fast"), "but these inputs share"),
    ],
)
def test_another_run_is_refused_and_changes_nothing(call, cause, fill, cli, contents):
    fill(3)
    cli(*SEGMENT, "out")
    Path("new.png").touch()
    before, result = contents("out"), cli("segment", *call, "--out", "out")
    assert (result.exit_code, cause in result.stderr, contents("out")) == (2, True, before)
    assert "3 of 3 files were done before" in cli(*SEGMENT, "out").stderr


def test_a_model_that_was_trained_again_is_another_option(fill, cli):
    fill(1)
    for name, status in (("fast", 0), ("synthetic", 2)):
        shutil.copy(Path(iriskit.__file__).with_name("models") / f"{name}.onnx", "mine.onnx")
        assert cli("segment", "in", "--out", "out", "--model", "mine.onnx").exit_code == status


def test_a_removed_image_leaves_the_results_once_its_mask_is_removed_too(fill, cli, table):
    fill(2)
    cli(*SEGMENT, "out")
    Path("in/p0/000.png").unlink()
    assert "delete out/masks/p0/000.png.png" in cli(*SEGMENT, "out").stderr.replace(os.sep, "/")
    Path("out/masks/p0/000.png.png").unlink()
    assert cli(*SEGMENT, "out").exit_code == 0
    assert [row["mask"] for row in table("out/results.csv")] == ["masks/p1/000.png.png"]


def test_masks_that_another_programs_table_names_are_left_alone(fill, cli):
    fill(1)
    Path("out/masks").mkdir(parents=True)
    Path("out/masks/mine.png").write_text("a day's work")
    Path("out/results.csv").write_text("file,mask\nmine.png,masks/mine.png\n")
    assert cli(*SEGMENT, "out", "--overwrite").exit_code == 0
    assert Path("out/masks/mine.png").exists()


def test_an_edited_table_is_not_written_over(fill, cli):
    fill(1)
    cli(*SEGMENT, "out")
    Path("out/results.csv").write_text("with my notes")
    assert "was changed" in cli(*SEGMENT, "out").stderr
    assert Path("out/results.csv").read_text() == "with my notes"


@pytest.mark.parametrize("journal_holds", [None, b"no database" * 100])
def test_results_without_a_journal_are_replaced_only_on_request(journal_holds, fill, cli, contents):
    fill(3)
    cli(*SEGMENT, "out", "--overlays")
    Path("out/.iriskit-progress").unlink()
    if journal_holds:
        Path("out/.iriskit-progress").write_bytes(journal_holds)
    assert cli(*SEGMENT, "out", "--overlays").exit_code == 2
    assert cli("segment", "in/p1", "--out", "out", "--overwrite").exit_code == 0
    assert set(contents("out")) == {"results.csv", "report.html", "masks/000.png.png"}


@posix
def test_an_input_is_never_written_over(fill, cli, contents):
    fill(1)
    cli(*SEGMENT, "out", "--overlays")
    Path("link.jpg").symlink_to("out/overlays/p0/000.png.jpg")
    before = contents("out")
    for name in ("out/overlays/p0/000.png.jpg", "link.jpg"):
        assert "is an input" in cli("segment", name, "--out", "out", "--overwrite").stderr
    assert contents("out") == before


def test_two_runs_cannot_share_a_folder(fill, cli):
    fill(1)
    with open_run([Path("in")], Path("out"), Job(Setup.of(), Scale())):
        assert "Another run" in cli(*SEGMENT, "out", "--overwrite").stderr


@posix
def test_every_visible_image_gets_a_row_and_a_mask_of_its_own(fill, cli, table):
    fill(1)
    names = [
        "A.PNG",
        "a.png",
        "a.png.eye1.png",
        "masks/b.jpg.png",
        "a.png.png/b.png",
        "x" * 251 + ".png",
        "\udcff.png",
    ]
    for name in [*names, ".hidden.png", "notes.txt"]:
        Path("in", name).parent.mkdir(exist_ok=True)
        shutil.copy("in/p0/000.png", Path("in", name))
    os.mkfifo("in/pipe.png")
    Path("in/dangling.png").symlink_to("nowhere")
    Path("in/p0/there").symlink_to("../masks")
    Path("in/masks/back").symlink_to("../p0")
    for turn in range(2):  # its own outputs are no inputs
        cli(*SEGMENT, "in/out")
        rows = table("in/out/results.csv")
        written = {row["mask"].lower() for row in rows if Path("in/out", row["mask"]).is_file()}
        assert (len(rows), len(written)) == (10, 8)
        assert cli("export", "coco", "in/out", "--out", f"in/coco{turn}").exit_code == 0
