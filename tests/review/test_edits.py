import base64
import math

import numpy as np
import pytest

from iriskit.decisions.drawing import DrawnEye
from iriskit.geometry.shapes import Ellipse, Parabola
from iriskit.masks import BACKGROUND, IRIS, LASH, PUPIL, SCLERA, labels_png
from iriskit.review.edits import edited
from iriskit.review.fields import BadRequest
from iriskit.review.painting import from_shapes, painted

SHAPE = (100, 160)
LIDS = Parabola(80, 35, 0.01), Parabola(80, 85, -0.01)
PLAIN = from_shapes(DrawnEye(Ellipse(80, 50, 10, 10), Ellipse(80, 50, 30, 30), *LIDS), SHAPE)


def after(eye, **edit):
    (changed,) = edited([eye], {"eye": 0, **edit}, SHAPE)
    return changed


def label(eye, x, y):
    return eye.labels(SHAPE)[y, x]


def test_dragging_an_axis_leaves_its_other_end():
    eye = after(PLAIN, do="drag", part="limbus", handle=0, to=[120, 50])
    assert eye.limbus == Ellipse(85, 50, 35, 30)
    assert label(eye, 116, 52) == IRIS


def test_the_last_handle_moves_an_ellipse():
    corner = 10 / math.sqrt(2)
    eye = after(PLAIN, do="drag", part="pupil", handle=4, to=[92 + corner, 50 + corner])
    assert eye.pupil.centre == pytest.approx((92, 50))
    assert label(eye, 99, 50) == PUPIL
    assert label(eye, 75, 50) == IRIS


@pytest.mark.parametrize(("to_y", "y", "expected"), [(25, 28, IRIS), (46, 43, BACKGROUND)])
def test_the_mask_follows_a_lid(to_y, y, expected):
    eye = after(PLAIN, do="drag", part="upper_lid", handle=1, to=[80, to_y])
    assert eye.upper_lid.y == pytest.approx(to_y)
    assert label(eye, 80, y) == expected


def test_a_lid_that_was_too_low_gives_the_pupil_back():
    low = after(PLAIN, do="set", part="upper_lid", shape=vars(Parabola(80, 65, 0.01)))
    eye = after(low, do="set", part="upper_lid", shape=vars(LIDS[0]))
    assert np.array_equal(eye.labels(SHAPE), PLAIN.labels(SHAPE))


@pytest.mark.parametrize("part", ["upper_lid", "lower_lid"])
def test_a_lid_moves_the_sclera_only_as_far_as_it_is_drawn(part):
    labels = PLAIN.labels(SHAPE)
    labels[30:90, 111:160] = SCLERA  # of an eye that looks aside; both parabolas run through it
    whole = after(PLAIN, do="labels", png=base64.b64encode(labels_png(labels)).decode())
    eye = after(whole, do="set", part=part, shape=vars(getattr(PLAIN, part)))
    assert np.array_equal(eye.labels(SHAPE)[:, 120:], labels[:, 120:])
    assert label(eye, 115, 32 if part == "upper_lid" else 88) == BACKGROUND


def test_a_raised_lid_uncovers_sclera():
    labels = PLAIN.labels(SHAPE)
    labels[50:60, 111:130] = SCLERA
    whole = after(PLAIN, do="labels", png=base64.b64encode(labels_png(labels)).decode())
    eye = after(whole, do="set", part="upper_lid", shape=vars(Parabola(80, 25, 0.01)))
    assert label(eye, 115, 35) == SCLERA


@pytest.mark.parametrize("place", [None, PLAIN.limbus])
def test_an_added_eye_replaces_the_one_that_was_taken_for_shut(place):
    eye = after(DrawnEye(shut_at=place, side="left"), do="add", centre=[80, 50], edge=[110, 50])
    assert eye.limbus.radius == 30
    assert eye.side == "left"


def test_giving_a_side_does_not_make_the_outlines_a_persons():
    eye = after(PLAIN, do="side", side="right")
    assert eye.side == "right"
    assert not eye.is_edited


def test_moving_the_limbus_keeps_the_sclera_and_the_lashes():
    labels = painted(PLAIN, "eyelashes", np.array([[60, 55]]), 2, SHAPE).labels(SHAPE)
    labels[50:60, 111:130] = SCLERA
    whole = after(PLAIN, do="labels", png=base64.b64encode(labels_png(labels)).decode())
    eye = after(whole, do="drag", part="limbus", handle=0, to=[104, 50])
    assert label(eye, 107, 52) == SCLERA
    assert label(eye, 125, 52) == SCLERA
    assert label(eye, 60, 55) == IRIS + LASH


def test_an_arc_is_traced_to_a_whole_ellipse():
    arc = Ellipse(82, 52, 25, 25).points(40)[:24]
    limbus = after(PLAIN, do="trace", part="limbus", points=arc.tolist()).limbus
    assert limbus.centre == pytest.approx((82, 52), abs=0.2)
    assert limbus.radius == pytest.approx(25, abs=0.2)


def test_a_lid_traced_from_the_right_stays_upright():
    points = LIDS[0].points(np.linspace(30, -30, 9)).tolist()
    lid = after(PLAIN, do="trace", part="upper_lid", points=points).upper_lid
    assert lid.curvature == pytest.approx(0.01, rel=0.05)


def test_an_unseen_pupil_leaves_a_whole_disc():
    eye = after(PLAIN, do="set", part="pupil", shape=None)
    assert eye.to_eye(SHAPE).masks.pupil is None
    assert label(eye, 80, 50) == IRIS


def test_an_unseen_limbus_leaves_the_pupil():
    eye = after(PLAIN, do="set", part="limbus", shape=None)
    assert set(np.unique(eye.labels(SHAPE))) == {BACKGROUND, PUPIL}
    with pytest.raises(BadRequest, match="needs a pupil or a limbus"):
        after(eye, do="set", part="pupil", shape=None)


def test_noise_is_painted_over_a_class_and_cleaned_off():
    stroke = {"do": "paint", "points": [[60, 55], [66, 55]], "radius": 2}
    eye = after(PLAIN, **stroke, brush="eyelashes")
    assert label(eye, 63, 56) == IRIS + LASH
    assert eye.has_noise
    assert label(after(eye, **stroke, brush="clean"), 63, 56) == IRIS


@pytest.mark.parametrize(
    "edit",
    [
        {"do": "fly"},
        {"do": "drag", "part": "pupil", "handle": 5, "to": [1, 1]},
        {"do": "drag", "part": "pupil", "handle": 0, "to": [math.nan, 1]},
        {"do": "drag", "part": "pupil", "handle": 4, "to": [900, 900]},
        {"do": "trace", "part": "pupil", "points": [[3, 3]]},
        {"do": "set", "part": "pupil"},
        {"do": "set", "part": "pupil", "shape": vars(PLAIN.pupil) | {"b": -1}},
        {"do": "add", "centre": [5, 5], "edge": [5, 5]},
        {"do": "labels", "png": base64.b64encode(labels_png(np.ones((4, 4), np.uint8))).decode()},
    ],
)
def test_an_impossible_edit_is_refused(edit):
    with pytest.raises(BadRequest):
        after(PLAIN, **edit)
