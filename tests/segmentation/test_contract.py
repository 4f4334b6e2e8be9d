"""What every engine promises."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import iriskit
from iriskit.evaluation.metrics.boundaries import difference_rate
from iriskit.masks import IRIS_MASKS, MASK_NAMES
from iriskit.segmentation.engines import ENGINES
from iriskit.synthetic.render import render_eye

pytestmark = pytest.mark.parametrize("engine", ENGINES)


@pytest.fixture(scope="module")
def easy():
    return render_eye(3, difficulty=0)


@pytest.mark.parametrize("scale", [0.45, 1, 3])
def test_the_eye_is_found_at_any_size_without_a_setting(engine, scale, easy):
    matrix = np.array([[scale, 0, (scale - 1) / 2], [0, scale, (scale - 1) / 2]])
    image = cv2.resize(easy.image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    eye = iriskit.segment(image, engine=engine)
    pupils = eye.pupil, easy.pupil.transformed(matrix)
    limbi = eye.limbus, easy.limbus.transformed(matrix)
    assert difference_rate(pupils, limbi) < 0.08
    assert 0.5 < eye.confidence <= 1


def test_the_masks_nest_and_those_not_estimated_are_none(engine, easy, iou):
    masks = iriskit.segment(easy.image, engine=engine).masks
    given = [name for name in MASK_NAMES if getattr(masks, name) is not None]
    assert set(given) == set(MASK_NAMES if engine == "neural" else IRIS_MASKS)
    for name in IRIS_MASKS:
        assert iou(getattr(masks, name), easy.masks[name]) > 0.8, name
    assert not (masks.usable & ~masks.iris).any()
    assert not (masks.iris & masks.pupil).any()


def test_a_saved_eye_keeps_every_mask_and_every_none(engine, easy, tmp_path, same_mask):
    eye = iriskit.segment(easy.image, engine=engine)
    eye.save(tmp_path / "eye.png")
    loaded = iriskit.Eye.load(tmp_path / "eye.png")
    for name in MASK_NAMES:
        mask = getattr(eye.masks, name)
        again = getattr(loaded.masks, name)
        assert again is None if mask is None else same_mask(again, mask), name


def test_mirroring_the_image_mirrors_the_pupil(engine, easy, coarse_warps):
    eye = iriskit.segment(easy.image, engine=engine)
    mirrored = iriskit.segment(easy.image[:, ::-1], engine=engine)
    assert mirrored.pupil.x == pytest.approx(639 - eye.pupil.x, abs=1)
    assert mirrored.pupil.y == pytest.approx(eye.pupil.y, abs=1.2 if coarse_warps else 1)


def test_bit_depth_and_exposure_do_not_move_the_eye(engine, easy):
    plain = iriskit.segment(easy.image, engine=engine)
    deep = iriskit.segment(easy.image.astype(np.uint16) * 16, engine=engine)
    dim = iriskit.segment(easy.image / 1e4 - 3, engine=engine)
    assert difference_rate((deep.limbus, plain.limbus)) < 0.02
    assert difference_rate((dim.limbus, plain.limbus)) < 0.02


def test_two_eyes_come_from_left_to_right(engine, easy):
    eyes = iriskit.segment_all(np.hstack([easy.image, easy.image[:, ::-1]]), engine=engine)
    expected = [easy.pupil.x, 1279 - easy.pupil.x]
    assert [eye.pupil.x for eye in eyes] == pytest.approx(expected, abs=2)


@settings(max_examples=15)
@given(height=st.integers(1, 700), width=st.integers(1, 700), level=st.integers(0, 255))
def test_a_blank_image_of_any_size_has_no_eye(engine, height, width, level):
    assert iriskit.segment_all(np.full((height, width), level, np.uint8), engine=engine) == []


@pytest.mark.parametrize(
    "image",
    [
        np.random.default_rng(0).integers(0, 255, (480, 640), np.uint8),
        np.tile(np.linspace(0, 1, 640), (480, 1)),
        cv2.circle(np.full((480, 640), 200, np.uint8), (320, 240), 80, 0, -1),
        render_eye(1, closed=True).image,
    ],
    ids=["noise", "gradient", "black disc", "closed eye"],
)
def test_a_picture_without_an_open_eye_is_an_error(engine, image):
    with pytest.raises(iriskit.EyeNotFound):
        iriskit.segment(image, engine=engine)


def test_the_commands_take_the_engine(engine, cli, data, tmp_path):
    image = data / "images/eye-0020-0.png"
    assert cli("segment", image, "--out", tmp_path, "--overlays", "--engine", engine).exit_code == 0
    scores = cli("evaluate", data, "--engine", engine).stdout
    assert ("eyeball IoU" in scores) == (engine == "neural")
