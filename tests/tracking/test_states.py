"""States and blinks of rendered recordings, with the bundled models."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

import iriskit
from iriskit import Parabola
from iriskit.measurements.millimetres import Scale
from iriskit.measurements.rows import eye_row
from iriskit.synthetic.face import render_face
from iriskit.synthetic.rodent import render_rodent


def column(rows, name):
    return [row[name] for row in rows]


def test_a_blink_is_seen_as_shut_lids(wide, shut):
    rows = list(iriskit.track([wide.image] * 2 + [shut] * 2 + [wide.image] * 2))
    assert column(rows, "state") == ["open", "open", "closed", "closed", "open", "open"]
    assert column(rows, "blink") == [0, 0, 1, 1, 0, 0]
    assert rows[4]["pupil_diameter"] == pytest.approx(rows[1]["pupil_diameter"], rel=0.02)


def test_a_wink_on_a_face_is_one_eyes_blink(film, tmp_path):
    face = render_face(4, (480, 360), iris_radius=16)
    asleep = render_face(4, (480, 360), iris_radius=16, closed=True)
    middle = round(sum(eye.limbus.x for eye in face.eyes) / 2)
    wink = np.hstack([asleep.image[:, :middle], face.image[:, middle:]])
    frames = [face.image] * 3 + [wink] * 2 + [face.image] * 2
    rows = list(iriskit.track(film(tmp_path / "a.mp4", frames)))
    assert column(rows, "side") == ["right", "left"] * 7
    assert column(rows[::2], "state") == ["open"] * 3 + ["closed"] * 2 + ["open"] * 2
    assert column(rows[::2], "blink") == [0, 0, 0, 1, 1, 0, 0]
    assert column(rows[1::2], "blink") == [0] * 7


def test_a_covered_camera_is_lost_and_no_blink(wide):
    rng = np.random.default_rng(0)
    blotches = [rng.integers(8, 30, (6, 8), np.uint8) for _ in range(6)]
    covered = [cv2.resize(blotch, wide.image.shape[::-1]) for blotch in blotches]
    rows = list(iriskit.track([wide.image, *covered, wide.image]))
    assert column(rows, "state") == ["open", *["lost"] * 6, "open"]
    assert column(rows, "blink") == [0] * 8


def test_a_rodent_has_a_pupil_in_pixels_only():
    truth = render_rodent(5)
    rows = list(iriskit.track([np.roll(truth.image, shift, axis=1) for shift in range(5)]))
    assert column(rows, "pupil_diameter") == pytest.approx([2 * truth.pupil.a] * 5, rel=0.15)
    assert column(rows, "limbus_x") == [None] * 5
    assert column(rows, "pupil_diameter_mm") == [None] * 5
    assert column(rows, "blink") == [0] * 5


def test_the_sliver_of_a_pupil_in_a_slit_has_no_diameter(eye):
    x, y = eye.pupil.centre
    reach = 0.3 * eye.limbus.radius
    slit = replace(
        eye,
        pupil=replace(eye.pupil, a=reach / 2, b=reach / 2),  # wholly between the lids
        upper_lid=Parabola(x, y - reach, 0),
        lower_lid=Parabola(x, y + reach, 0),
    )
    assert eye_row("a", 0, slit, Scale()).pupil_diameter is None
