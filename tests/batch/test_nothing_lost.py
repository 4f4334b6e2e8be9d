"""What a second run must leave alone."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from iriskit.batch.folder import open_run
from iriskit.batch.options import RunOptions
from iriskit.batch.progress import file as progress_file
from iriskit.batch.segmenter_spec import SegmenterSpec
from iriskit.measurements.millimetres import Scale
from iriskit.synthetic.render import render_eye

SEGMENT = "segment", "in", "--model", "fast", "--out", "out", "--overlays"
IMAGE = Path("in/pair.png")
VIDEO = Path("in/clip.mp4")
MASK = Path("out/masks/pair.png.png")
SECOND_MASK = Path("out/masks/pair.png.eye1.png")
OVERLAY = Path("out/overlays/pair.png.jpg")
OVERLAY_VIDEO = Path("out/overlays/clip.mp4.mp4")
TRACE = Path("out/traces/clip.mp4.svg")
OUTPUTS = [MASK, SECOND_MASK, OVERLAY, OVERLAY_VIDEO, TRACE]
EDIT = b"a day's work"
posix = pytest.mark.skipif(os.name != "posix", reason="it needs POSIX")


@pytest.fixture
def write_inputs(film, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()

    def write(seed):
        image = render_eye(seed, size=(240, 180), difficulty=0.1).image
        Image.fromarray(np.hstack([image, image])).save(IMAGE)
        film(str(VIDEO), [image] * 3)

    return write


@pytest.fixture
def first_run(write_inputs, cli, contents):
    write_inputs(3)
    assert cli(*SEGMENT).exit_code == 0
    return contents("out")


def touch(*paths):
    for path in paths:
        os.utime(path, (1000, 1000))


def test_touched_inputs_keep_their_results_and_edits(first_run, cli):
    for path in OUTPUTS:
        path.write_bytes(EDIT)
    touch(IMAGE, VIDEO)
    assert "2 of 2 files were done before" in cli(*SEGMENT).stderr
    for path in OUTPUTS:
        assert path.read_bytes() == EDIT


@pytest.mark.parametrize("edited", OUTPUTS, ids=str)
def test_a_changed_input_with_an_edited_output_is_refused(
    edited, first_run, write_inputs, cli, contents
):
    edited.write_bytes(EDIT)
    before = contents("out")
    write_inputs(4)
    result = cli(*SEGMENT)
    assert result.exit_code == 2
    assert f"{edited} was edited" in result.stderr
    assert contents("out") == before
    edited.unlink()
    assert "2 of 2 files have changed" in cli(*SEGMENT).stderr


def test_deleted_outputs_are_written_again_beside_edited_ones(first_run, cli):
    for path in (SECOND_MASK, TRACE):
        path.write_bytes(EDIT)
    for path in (MASK, OVERLAY_VIDEO):
        path.unlink()
    assert cli(*SEGMENT).exit_code == 0
    assert MASK.read_bytes() == first_run["masks/pair.png.png"]
    assert OVERLAY_VIDEO.exists()
    assert SECOND_MASK.read_bytes() == EDIT
    assert TRACE.read_bytes() == EDIT


def test_overwrite_replaces_edits(first_run, cli, contents):
    MASK.write_bytes(EDIT)
    cli(*SEGMENT, "--overwrite")
    assert contents("out") == first_run


def test_an_edit_to_a_mask_that_a_killed_run_never_noted_stays(write_inputs, cli, monkeypatch):
    write_inputs(3)
    VIDEO.unlink()
    monkeypatch.setattr(progress_file, "_COMMIT_EVERY", 1000)
    setup = SegmenterSpec.of(engine="neural", model="fast", convex=False, weighted=True)
    with open_run([Path("in")], Path("out"), RunOptions.of(setup, Scale(), overlays=True)) as run:
        next(run.work())
    MASK.write_bytes(EDIT)
    assert cli(*SEGMENT).exit_code == 0
    assert MASK.read_bytes() == EDIT


@posix
@pytest.mark.parametrize("options", [(), ("--overwrite",)])
@pytest.mark.parametrize("linked", ["pair.png", "clip.mp4", "folder"])
def test_an_unmounted_disk_costs_no_results(linked, options, write_inputs, cli, contents):
    write_inputs(3)
    shutil.copytree("in", "disk/folder")
    if linked != "folder":
        Path("in", linked).rename(Path("disk", linked))
    Path("in", linked).symlink_to(Path("..", "disk", linked))
    cli(*SEGMENT)
    before = contents("out")
    Path("disk").rename("unmounted")
    assert "Mount its disk" in cli(*SEGMENT, *options).stderr
    assert contents("out") == before
    Path("unmounted").rename("disk")
    count = 4 if linked == "folder" else 2
    assert f"{count} of {count} files were done before" in cli(*SEGMENT).stderr


@posix
def test_an_empty_mount_point_costs_no_results(write_inputs, cli, contents):
    write_inputs(3)
    shutil.copytree("in", "disk")
    Path("in/linked").symlink_to("../disk")
    cli(*SEGMENT)
    before = contents("out")
    Path("disk").rename("unmounted")
    Path("disk").mkdir()
    assert "Mount its disk" in cli(*SEGMENT, "--overwrite").stderr
    assert contents("out") == before
    Path("in/linked").unlink()
    assert cli(*SEGMENT, "--overwrite").exit_code == 0


@pytest.mark.parametrize("damaged", [IMAGE, VIDEO], ids=str)
def test_an_input_that_no_longer_decodes_costs_no_results(damaged, first_run, cli, contents):
    damaged.write_bytes(b"")
    assert f"{damaged}, which cannot be read now" in cli(*SEGMENT).stderr
    assert contents("out") == first_run


@posix
def test_only_their_owner_can_read_overlays_and_stages(write_inputs, cli):
    write_inputs(3)
    VIDEO.unlink()
    cli("segment", "in", "--out", "out", "--engine", "boundary", "--overlays", "--explain")
    assert OVERLAY.stat().st_mode & 0o777 == 0o600
    assert Path("out/stages/pair.png.jpg").stat().st_mode & 0o777 == 0o600


def test_formats_that_cannot_be_read_are_counted(first_run, cli):
    Path("in/scans").mkdir()
    for name in ("scans/a.dcm", "scans/b.DCM", "c.czi", "notes.txt", "table.csv", ".hidden.dcm"):
        Path("in", name).touch()
    shutil.copytree("out", "in/earlier")  # its trace is an SVG file of ours
    counted = "3 in formats that iriskit cannot read (1 .czi, 2 .dcm)"
    assert counted in cli(*SEGMENT).stdout
    assert counted in cli(*SEGMENT, "in/scans").stdout
    as_json = cli(*SEGMENT, "--json")
    assert counted in as_json.stderr
    assert {row["file"] for row in json.loads(as_json.stdout)} == {str(IMAGE), str(VIDEO)}
    assert "(2 .dcm)" in cli("segment", "in/scans", "--out", "other").stderr
