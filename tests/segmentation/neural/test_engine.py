"""Rendered eyes show that the parts fit together. They say nothing of accuracy on real ones."""

import cv2
import numpy as np
import pytest

import iriskit
from iriskit.evaluation.metrics.boundaries import difference_rate
from iriskit.synthetic.render import render_eye


@pytest.mark.parametrize("model", ["default", "fast", "synthetic"])
@pytest.mark.parametrize("identity", range(4))
def test_a_rendered_eye_is_found_where_it_was_drawn(identity, model, iou):
    truth = render_eye(identity)
    eye = iriskit.segment(truth.image, model=model)
    assert difference_rate((eye.limbus, truth.limbus)) < 0.06
    tolerance = 0.12 if model == "synthetic" else 0.06  # it is misled by a glint on the edge
    assert difference_rate((eye.pupil, truth.pupil)) < tolerance
    min_ious = {"iris": 0.9, "pupil": 0.85, "eyeball": 0.9, "usable": 0.85, "eyelashes": 0.25}
    for name, min_iou in min_ious.items():
        assert iou(getattr(eye.masks, name), truth.masks[name]) > min_iou, name
    assert 0.8 < eye.confidence <= 1


def test_a_dark_iris_is_found_in_visible_light(iou):
    truth = render_eye(3, light="visible")
    assert np.median(truth.image[truth.masks["iris"]]) < 40
    assert iou(iriskit.segment(truth.image).masks.iris, truth.masks["iris"]) > 0.85


@pytest.mark.parametrize("gap", [0, 600, 2400])
def test_both_eyes_of_a_pair_are_found_from_left_to_right(gap, rendered):
    right = render_eye(4)
    between = np.full((480, gap), np.median(rendered.image), np.uint8)
    eyes = iriskit.segment_all(np.hstack([rendered.image, between, right.image]))
    expected = [rendered.pupil.x, 640 + gap + right.pupil.x]
    assert [eye.pupil.x for eye in eyes] == pytest.approx(expected, abs=2)
    assert not (eyes[0].masks.eyeball & eyes[1].masks.eyeball).any()


@pytest.mark.parametrize("order", [1, -1])
def test_of_two_eyes_segment_returns_the_surer(order, rendered):
    pair = np.hstack([cv2.GaussianBlur(rendered.image, (0, 0), 7), rendered.image][::order])
    assert len(iriskit.segment_all(pair)) == 2
    assert (iriskit.segment(pair).pupil.x > 640) == (order == 1)


def test_segment_all_is_empty_without_an_eye():
    assert iriskit.segment_all(render_eye(2, closed=True).image) == []


def test_the_eyeball_is_one_piece_without_holes():
    for identity in range(4):
        mask = iriskit.segment(render_eye(identity, difficulty=0.9).image).masks.eyeball
        assert len(cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, 1)[0]) == 1


def test_the_lids_follow_the_opening(eye, rendered):
    columns = np.rint(rendered.limbus.x + np.array([-0.7, 0, 0.7]) * rendered.limbus.radius)
    rows = [np.flatnonzero(rendered.masks["eyeball"][:, int(x)]) for x in columns]
    for lid, end in ((eye.upper_lid, 0), (eye.lower_lid, -1)):
        assert np.abs(lid.below(columns, np.array([row[end] for row in rows]))).max() < 6
    assert eye.upper_lid.curvature > 0
    assert eye.lower_lid.curvature < 0


def test_a_lid_outside_the_frame_is_none(rendered):
    eye = iriskit.segment(rendered.image[: int(rendered.limbus.y + 0.55 * rendered.limbus.radius)])
    assert eye.upper_lid is not None
    assert eye.lower_lid is None
    assert eye.masks.iris[-1].any()


@pytest.mark.parametrize(
    ("scale", "degrees", "size"),
    [
        (0.25, 0, (160, 120)),
        (5, 0, (3200, 2400)),
        (1, 25, (640, 480)),
        (1, 0, (1920, 1080)),
        (1, 0, (400, 900)),
        (1, 0, (300, 230)),
    ],
)
def test_framing_does_not_move_the_eye(scale, degrees, size, rendered):
    matrix = cv2.getRotationMatrix2D(rendered.limbus.centre, degrees, scale)
    matrix[:, 2] += np.divide(size, 2) - rendered.limbus.centre
    smooth = cv2.GaussianBlur(rendered.image, (0, 0), 0.4 / min(scale, 1))
    eye = iriskit.segment(cv2.warpAffine(smooth, matrix, size, borderMode=cv2.BORDER_REPLICATE))
    pairs = (
        (eye.pupil, rendered.pupil.transformed(matrix)),
        (eye.limbus, rendered.limbus.transformed(matrix)),
    )
    assert difference_rate(*pairs) < 0.1
