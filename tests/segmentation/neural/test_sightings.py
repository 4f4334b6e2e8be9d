"""The bundled models report what a rendering shows, and no more. This is no measure of accuracy."""

import numpy as np
import pytest

import iriskit
from iriskit.evaluation.metrics.boundaries import difference_rate
from iriskit.synthetic.face import render_face
from iriskit.synthetic.lidless import render_lidless
from iriskit.synthetic.render import render_eye
from iriskit.synthetic.rodent import render_rodent

pytestmark = pytest.mark.parametrize("model", ["default", "fast", "synthetic"])


def test_a_pupil_without_an_edge_is_not_given(model, iou):
    truth = render_eye(1, light="visible", pupil_shows=False)
    eye = iriskit.segment(truth.image, model=model)
    assert eye.pupil is None
    assert eye.masks.pupil is None
    assert iou(eye.masks.iris, truth.masks["iris"]) > 0.85


@pytest.mark.parametrize("dilation", [0.12, 0.85])
def test_a_pupil_of_any_size_is_measured(dilation, model):
    truth = render_eye(4, dilation=dilation, difficulty=0.1)
    eye = iriskit.segment(truth.image, model=model)
    assert eye.pupil.radius == pytest.approx(truth.pupil.radius, rel=0.05, abs=1)
    assert eye.limbus.radius == pytest.approx(truth.limbus.radius, rel=0.1)


def test_a_crop_inside_the_limbus_has_only_a_pupil(model):
    rendered = render_eye(5)
    half = round(0.65 * rendered.limbus.radius)
    left, top = (round(middle) - half for middle in rendered.limbus.centre)
    eye = iriskit.segment(rendered.image[top : top + 2 * half, left : left + 2 * half], model=model)
    assert eye.limbus is None
    assert eye.masks.iris is None
    assert eye.pupil.x == pytest.approx(rendered.pupil.x - left, abs=2)
    assert eye.pupil.radius == pytest.approx(rendered.pupil.radius, rel=0.05)


def test_a_rodent_has_only_a_pupil(model):
    truth = render_rodent(5)
    eye = iriskit.segment(truth.image, model=model)
    assert eye.limbus is None
    assert difference_rate((eye.pupil, truth.pupil)) < 0.15


def test_an_iris_without_lids_is_found(model):
    truth = render_lidless(1)
    eye = iriskit.segment(truth.image, model=model)
    assert difference_rate((eye.limbus, truth.limbus)) < 0.1


def test_a_shut_eye_is_told_from_no_eye(model):
    with pytest.raises(iriskit.EyeNotFound, match="shut") as shut:
        iriskit.segment(render_eye(2, closed=True).image, model=model)
    assert shut.value.is_shut
    with pytest.raises(iriskit.EyeNotFound) as none:
        iriskit.segment(np.full((480, 640), 128, np.uint8), model=model)
    assert not none.value.is_shut


def test_a_mirror_changes_the_side(model):
    truth = render_eye(6)
    assert iriskit.segment(truth.image, model=model).side == truth.side
    mirrored = iriskit.segment(truth.image[:, ::-1], model=model)
    assert {mirrored.side, truth.side} == {"left", "right"}


@pytest.mark.parametrize("radius", [5, 12])
def test_both_eyes_of_a_face_are_found_and_nothing_else(radius, model):
    face = render_face(1, (640, 480), iris_radius=radius)
    eyes = iriskit.segment_all(face.image, model=model)
    assert [eye.side for eye in eyes] == ["right", "left"]
    for eye, truth in zip(eyes, face.eyes, strict=True):
        assert eye.limbus.centre == pytest.approx(truth.limbus.centre, abs=0.4 * radius)
        assert eye.limbus.radius == pytest.approx(truth.limbus.radius, abs=2.5)
