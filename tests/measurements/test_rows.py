import json
from dataclasses import replace

import numpy as np
import pytest

from iriskit import Ellipse, Parabola
from iriskit.masks import IRIS, LASH, Masks
from iriskit.measurements.millimetres import Scale
from iriskit.measurements.rows import COLUMNS, Row, empty_row, eye_row

HEADER = (
    "file,eye,status,confidence,"
    "pupil_x,pupil_y,pupil_radius,pupil_a,pupil_b,pupil_angle,"
    "limbus_x,limbus_y,limbus_radius,limbus_a,limbus_b,limbus_angle,"
    "upper_lid_x,upper_lid_y,upper_lid_curvature,upper_lid_angle,"
    "lower_lid_x,lower_lid_y,lower_lid_curvature,lower_lid_angle,"
    "width,height,mask,message,frame,time_s,"
    "pupil_diameter,pupil_diameter_mm,mm_per_pixel,assumed_iris_mm,openness,blink,"
    "side,state,torsion_degrees,gaze_x_degrees,gaze_y_degrees,record_image"
)


def test_the_columns_are_those_that_users_scripts_expect():
    assert ",".join(COLUMNS) == HEADER


def test_an_eyes_dict_has_the_columns_in_order(eye):
    assert tuple(eye_row("a.png", 0, eye, Scale()).to_dict()) == COLUMNS


def test_a_shape_is_spread_over_its_columns(eye):
    oval = replace(eye, pupil=Ellipse(x=11, y=12, a=9, b=4, angle=0.5), upper_lid=None)
    cells = eye_row("a.png", 0, oval, Scale()).to_dict()
    assert cells["pupil_y"] == 12
    assert cells["pupil_radius"] == 6
    assert cells["pupil_diameter"] == 18
    assert cells["upper_lid_x"] is None


def test_an_eye_without_a_limbus_has_millimetres_only_from_a_given_scale(eye):
    mouse = replace(eye, limbus=None)
    row = eye_row("a.png", 0, mouse, Scale())
    assert row.pupil_diameter == 2 * eye.pupil.a
    assert row.pupil_diameter_mm is None
    assert row.assumed_iris_mm is None
    assert eye_row("a.png", 0, mouse, Scale(mm_per_pixel=0.5)).pupil_diameter_mm == eye.pupil.a


def test_an_eye_without_a_pupil_is_open_and_has_no_size(eye):
    row = eye_row("a.png", 0, replace(eye, pupil=None), Scale())
    assert row.state == "open"
    assert row.pupil_diameter is None
    assert row.mm_per_pixel == 11.7 / (2 * eye.limbus.a)


def test_a_pupil_that_a_lid_halves_has_no_size(eye):
    lid = Parabola(eye.pupil.x, eye.pupil.y, 0)
    row = eye_row("a.png", 0, replace(eye, upper_lid=lid), Scale())
    assert row.state == "partial"
    assert row.pupil_diameter is None
    assert row.pupil_diameter_mm is None


@pytest.mark.parametrize(("label", "state"), [(IRIS, "open"), (IRIS + LASH, "partial")])
def test_a_narrow_eye_is_open_unless_lashes_hide_its_pupil(label, state, eye):
    x, y = eye.pupil.centre
    narrow = replace(
        eye,
        upper_lid=Parabola(x, y - 0.9 * eye.pupil.b, 0),
        lower_lid=Parabola(x, y + 1.1 * eye.pupil.a, 0),
        masks=Masks.from_labels(np.full(eye.masks.shape, label, np.uint8)),
    )
    row = eye_row("a.png", 0, narrow, Scale())
    assert row.openness < 0.6
    assert row.state == state


def test_a_row_comes_back_from_json_unchanged(eye):
    for row in (eye_row("a.png", 1, eye, Scale()), empty_row("b.png", "no_eye", "No open eye.")):
        stored = json.dumps(row.to_dict())
        assert Row.from_dict(json.loads(stored)) == row
