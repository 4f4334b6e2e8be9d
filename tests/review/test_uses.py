"""What exports, analyses and training make of decisions."""

import json
import math
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

import iriskit
from iriskit.analysis.recordings import read_recordings
from iriskit.datasets.layouts import read_dataset
from iriskit.datasets.sample import CLOSED, NO_EYE
from iriskit.errors import InvalidFile
from iriskit.io.video import read_frames

ONE = "in/a/one.png"
TWO = "in/b/two.png"
ODD = "in/<b>Zoë & co.png"
BLANK = "in/blank.png"
VIDEO = "in/eye.mp4"
ADD = {"do": "add", "centre": [150, 120], "edge": [200, 120]}


def samples():
    problems = []
    found = read_dataset(Path("results"), problems)
    assert problems == []
    return found


def series():
    ((eye,),) = read_recordings("results").values()
    return eye


@pytest.mark.parametrize("kind", ["coco", "iso", "osiris", "unwrapped"])
def test_every_export_honours_decisions(decide, cli, table, kind):
    decide(ONE, "accept")
    decide(TWO, "reject")
    decide(BLANK, ADD)
    assert "3 exported, 0 failed, 1 rejected" in cli("export", kind, "results", "--out", "x").output
    origins = {row["file"]: row["origin"] for row in table("x/origins.csv")}
    assert origins == {ONE: "accepted", BLANK: "corrected", ODD: "model-labelled"}
    assert list(Path("x").rglob("blank*"))
    assert not list(Path("x").rglob("two*"))


def test_origins_name_the_files_of_an_osiris_export(decide, cli, table):
    decide(ONE, "accept")
    cli("export", "osiris", "results", "--out", "x")
    stems = {row["stem"] for row in table("x/origins.csv")}
    assert {f"{stem}_para.txt" for stem in stems} == {file.name for file in Path("x").glob("*.txt")}


def test_coco_has_the_corrected_mask_and_its_origin(decide, resized_pupil, cli):
    decide(ONE, resized_pupil(ONE, 8))
    cli("export", "coco", "results", "--out", "x")
    coco = json.loads(Path("x/annotations/instances_default.json").read_text())
    drawn = [one for one in coco["annotations"] if one["attributes"]["origin"] == "corrected"]
    (pupil,) = [one for one in drawn if one["category_id"] == 3]
    assert pupil["area"] == pytest.approx(math.pi * 64, rel=0.05)


def test_a_decision_is_not_exported_for_other_content(decide, cli, table):
    decide(ONE, "accept")
    shutil.copy(ODD, ONE)
    assert "has changed" in cli("export", "coco", "results", "--out", "x").output
    cli("segment", "in/a", "--out", "results", "--overwrite")
    assert "1 input are not used" in cli("export", "coco", "results", "--out", "y").output
    assert [row["origin"] for row in table("y/origins.csv")] == ["model-labelled"]


def test_without_a_decision_training_is_told_what_to_do(decide):
    decide(ONE, "reject")
    with pytest.raises(InvalidFile, match="iriskit review results"):
        samples()


def test_only_what_was_accepted_or_corrected_is_learnt(decide, resized_pupil):
    decide(ONE, resized_pupil(ONE, 8))
    decide(TWO, "reject")
    (sample,) = samples()
    assert sample.split == "train"
    assert sample.pupil.radius == 8
    assert sample.load().masks["pupil"].sum() == pytest.approx(math.pi * 64, rel=0.05)


def test_shut_and_missing_eyes_have_their_states(decide):
    decide(ONE, "accept")
    decide(ODD, {"do": "shut"})
    decide(BLANK, "accept")
    states = {sample.image.name: sample.state for sample in samples()}
    assert states == {"one.png": "", Path(ODD).name: CLOSED, "blank.png": NO_EYE}


def test_a_shut_eye_is_learnt_once_it_has_a_place(decide):
    decide(ONE, "accept")
    decide(BLANK, {"do": "shut"})
    assert [sample.image.name for sample in samples()] == ["one.png"]
    decide(BLANK, ADD | {"edge": [170, 120]}, {"do": "shut"})
    _, shut = samples()
    assert shut.state == CLOSED
    assert shut.read_image().shape == pytest.approx((120, 120), abs=4)


def test_inputs_that_were_moved_and_segmented_again_are_learnt(decide, cli):
    decide(ONE, "accept")
    Path("in/a").rename("elsewhere")
    cli("segment", "elsewhere", "--out", "results", "--overwrite")
    (sample,) = samples()
    assert sample.image == Path("elsewhere/one.png").absolute()


def test_each_of_two_eyes_is_a_sample_without_the_other(decide):
    decide(TWO, "accept")
    _, right = (sample.load() for sample in samples())
    assert right.image.shape[1] < 400
    y, x = np.nonzero(right.masks["pupil"])
    assert (x.mean(), y.mean()) == pytest.approx(right.pupil.centre, abs=2)


def test_a_frame_is_learnt_without_masks_that_nobody_made(decide, mark):
    decide(VIDEO, "accept", place=13)
    decide(VIDEO, "accept", place=2)
    mark(0, 3, "bad")
    (sample,) = samples()
    frame = pickle.loads(pickle.dumps(sample)).load()  # as a data loader's worker gets it
    assert np.array_equal(frame.image, list(read_frames(Path(VIDEO)))[13].grey)
    assert set(frame.masks) == {"iris", "pupil"}


def test_a_changed_input_is_not_learnt_and_can_be_pruned(decide, cli):
    decide(ONE, "accept")
    decide(ODD, "accept")
    shutil.copy(ODD, ONE)
    problems = []
    assert len(read_dataset(Path("results"), problems)) == 1
    assert "has moved or changed" in problems[0]
    cli("segment", ONE, ODD, "--out", "results", "--overwrite")
    assert "1 erased" in cli("review", "results", "--prune").output
    assert len(samples()) == 1
    assert b"one.png" not in Path("results/review.db").read_bytes()


def test_an_analysis_has_the_marked_blinks_and_gaps(decide, mark):
    mark(4, 8, "blink")
    mark(8, 8, "bad", known=[1])
    decide(VIDEO, "reject", place=20)
    eye = series()
    assert np.flatnonzero(eye.is_blink).tolist() == [4, 5, 6, 7]
    assert np.flatnonzero(np.isnan(eye.diameter)).tolist() == [4, 5, 6, 7, 8, 20]
    assert "review.db were applied" in iriskit.analyze("results").notes[-1]


def test_an_analysis_measures_a_corrected_pupil_at_the_same_scale(decide, resized_pupil, table):
    before = series().diameter
    decide(VIDEO, "accept", place=3)
    decide(VIDEO, resized_pupil(VIDEO, 8, place=5), place=5)
    (row,) = [row for row in table("results/results.csv") if row["frame"] == "5"]
    before[5] = 16 * float(row["mm_per_pixel"])
    assert series().diameter == pytest.approx(before)


def test_results_beside_their_images_give_only_what_was_decided(decide):
    decide(ONE, "accept")
    Path("results/images").mkdir()
    shutil.copy(TWO, "results/images/two.png")
    shutil.copy(next(Path("results/masks").rglob("two*")), "results/masks/two.png")
    assert [sample.image.name for sample in samples()] == ["one.png"]
