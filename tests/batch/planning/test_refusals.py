import os
import shutil
from pathlib import Path

import pytest

import iriskit

SEGMENT = "segment", "in", "--model", "fast", "--out"
posix = pytest.mark.skipif(os.name != "posix", reason="it needs POSIX")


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
    before = contents("out")
    result = cli("segment", *call, "--out", "out")
    assert result.exit_code == 2
    assert cause in result.stderr
    assert contents("out") == before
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


@pytest.mark.parametrize("progress_holds", [None, b"no database" * 100])
def test_results_without_a_progress_file_are_replaced_only_on_request(
    progress_holds, fill, cli, contents
):
    fill(3)
    cli(*SEGMENT, "out", "--overlays")
    Path("out/.iriskit-progress").unlink()
    if progress_holds:
        Path("out/.iriskit-progress").write_bytes(progress_holds)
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
