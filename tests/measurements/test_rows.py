import json
from dataclasses import replace

from iriskit import Ellipse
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
    "side,state,torsion_degrees,gaze_x_degrees,gaze_y_degrees"
)


def test_the_columns_are_those_that_users_scripts_expect():
    assert ",".join(COLUMNS) == HEADER


def test_an_eyes_dict_has_the_columns_in_order(eye):
    assert tuple(eye_row("a.png", 0, eye, Scale()).to_dict()) == COLUMNS


def test_a_shape_is_spread_over_its_columns(eye):
    oval = replace(eye, pupil=Ellipse(x=1, y=2, a=9, b=4, angle=0.5), upper_lid=None)
    cells = eye_row("a.png", 0, oval, Scale()).to_dict()
    assert cells["pupil_y"] == 2
    assert cells["pupil_radius"] == 6
    assert cells["pupil_diameter"] == 18
    assert cells["upper_lid_x"] is None


def test_a_row_comes_back_from_json_unchanged(eye):
    for row in (eye_row("a.png", 1, eye, Scale()), empty_row("b.png", "no_eye", "No open eye.")):
        stored = json.dumps(row.to_dict())
        assert Row.from_dict(json.loads(stored)) == row
