import json
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import iriskit
from iriskit.io.image import read_text_field
from iriskit.masks import MASK_NAMES, labels_png, write_labels

STORED = Path(__file__).parent / "stored"


def test_masks_mean_what_their_names_say(eye, rendered, same_mask):
    masks = eye.masks
    for name in MASK_NAMES:
        mask = getattr(masks, name)
        assert mask.dtype == bool
        assert mask.shape == rendered.image.shape
        assert mask.any()
    assert not (masks.iris & masks.pupil).any()
    assert not ((masks.iris | masks.pupil) & ~masks.eyeball).any()
    assert same_mask(masks.usable, masks.iris & ~masks.eyelashes & ~masks.reflections)


def test_a_saved_eye_comes_back_whole(eye, tmp_path, same_mask):
    eye = replace(eye, lower_lid=None)
    eye.save(tmp_path / "any.name")
    loaded = iriskit.Eye.load(tmp_path / "any.name")
    for field in ("pupil", "limbus", "upper_lid", "lower_lid", "confidence"):
        assert getattr(loaded, field) == getattr(eye, field)
    for name in MASK_NAMES:
        assert same_mask(getattr(loaded.masks, name), getattr(eye.masks, name))


def test_the_file_is_a_palette_png_of_classes_and_flags(eye, tmp_path, same_mask):
    eye.save(tmp_path / "mask.png")
    with Image.open(tmp_path / "mask.png") as picture:
        labels = np.asarray(picture)
        assert picture.mode == "P"
    assert same_mask(labels == 2, eye.masks.usable)
    assert same_mask(labels % 4 == 3, eye.masks.pupil)
    assert same_mask(labels & 4 > 0, eye.masks.eyelashes)
    assert same_mask(labels & 8 > 0, eye.masks.reflections)


def test_a_file_of_format_1_opens():
    eye = iriskit.Eye.load(STORED / "eye-v1.png")
    assert eye.pupil == iriskit.Ellipse(3, 2, 1.5, 1, 0.5)
    assert eye.limbus.b == 2.5
    assert eye.upper_lid == iriskit.Parabola(3, 0, 0.25, 0.125)
    assert eye.lower_lid is None
    assert eye.confidence == 0.75
    assert eye.masks.labels().ravel().tolist() == list(range(16))


def test_other_files_are_refused_with_the_reason(tmp_path):
    labels = np.zeros((4, 4), np.uint8)
    write_labels(tmp_path / "plain.png", labels)
    (tmp_path / "new.png").write_bytes(
        labels_png(labels, iriskit=json.dumps({"format_version": 99}))
    )
    with pytest.raises(iriskit.InvalidFile, match="not an eye saved"):
        iriskit.Eye.load(tmp_path / "plain.png")
    with pytest.raises(iriskit.InvalidFile, match="newer iriskit"):
        iriskit.Eye.load(tmp_path / "new.png")


def test_an_eye_can_cross_between_processes(rendered, eye):
    copy = pickle.loads(pickle.dumps(iriskit.segment(rendered.image)))
    assert np.array_equal(copy.masks.usable, eye.masks.usable)


def test_a_file_of_format_2_opens():
    eye = iriskit.Eye.load(STORED / "eye-v2.png")
    assert eye.pupil.x == pytest.approx(142.2257, abs=1e-4)
    assert eye.limbus.b == pytest.approx(45.5788, abs=1e-4)
    assert eye.side is None
    assert eye.masks.usable.sum() == 4485


@pytest.mark.parametrize("part", ["pupil", "limbus"])
def test_an_eye_that_lacks_a_part_comes_back_whole(part, eye, without, tmp_path):
    eye = replace(without(part, eye), side="right")
    eye.save(tmp_path / "eye.png")
    loaded = iriskit.Eye.load(tmp_path / "eye.png")
    assert loaded.missing_part == part
    assert loaded.to_dict() == eye.to_dict()
    assert loaded.place == eye.place
    for name in MASK_NAMES:
        assert np.array_equal(getattr(loaded.masks, name), getattr(eye.masks, name))


@pytest.mark.parametrize(
    "change", [{"side": "up"}, {"pupil": None, "limbus": None}, {"upper_lid": 0}]
)
def test_a_file_with_impossible_fields_is_damaged(change, eye, tmp_path):
    eye.save(tmp_path / "eye.png")
    fields = json.loads(read_text_field(tmp_path / "eye.png", "iriskit")) | change
    (tmp_path / "eye.png").write_bytes(labels_png(eye.masks.labels(), iriskit=json.dumps(fields)))
    with pytest.raises(iriskit.InvalidFile, match="damaged"):
        iriskit.Eye.load(tmp_path / "eye.png")


@pytest.fixture
def plain():
    masks = iriskit.Masks.from_labels(np.zeros((30, 40), np.uint8), has_pupil=False)
    lid = iriskit.Parabola(*np.float32([20, 5, 0.25, 0]))
    return iriskit.Eye(
        None, iriskit.Ellipse(20, 15, 9, 4), lid, None, masks, np.float32(0.75), "left"
    )


def test_the_dict_survives_json(plain):
    assert json.loads(json.dumps(plain.to_dict())) == {
        "pupil": None,
        "limbus": {"x": 20, "y": 15, "a": 9, "b": 4, "angle": 0, "radius": 6},
        "upper_lid": {"x": 20, "y": 5, "curvature": 0.25, "angle": 0},
        "lower_lid": None,
        "confidence": 0.75,
        "side": "left",
        "width": 40,
        "height": 30,
    }


def test_the_repr_says_what_was_seen(plain):
    expected = "<Eye: pupil not seen; limbus at (20.0, 15.0), radius 6.0; left; confidence 0.75>"
    assert repr(plain) == expected


def test_that_an_eye_is_shut_crosses_between_processes():
    error = pickle.loads(pickle.dumps(iriskit.EyeNotFound("Shut.", is_shut=True)))
    assert error.is_shut
    assert str(error) == "Shut."
