import math

import numpy as np
import pytest

from iriskit.geometry.shapes import Box, to_frame
from iriskit.synthetic.face import render_face
from iriskit.synthetic.lidless import render_lidless
from iriskit.synthetic.render import render_eye
from iriskit.synthetic.rodent import render_rodent

SIZE = (176, 132)


def centroid(mask):
    rows, columns = np.nonzero(mask)
    return columns.mean(), rows.mean()


@pytest.mark.parametrize("varied", [False, True])
@pytest.mark.parametrize("dilation", [0.1, 0.9])
def test_the_pupil_takes_the_share_asked_for_and_stays_in_the_iris(dilation, varied):
    eye = render_eye(1, 2, size=SIZE, dilation=dilation, varied=varied)
    assert eye.pupil.radius / eye.limbus.radius == pytest.approx(dilation)
    assert eye.limbus.reach(*eye.pupil.points().T).max() < 1


def test_a_pupil_wider_than_the_limit_is_refused():
    with pytest.raises(ValueError, match="dilation is 1"):
        render_eye(dilation=1)


def test_an_unseen_pupil_is_labelled_as_iris():
    seen = render_eye(size=SIZE)
    unseen = render_eye(size=SIZE, pupil_shows=False)
    assert not unseen.masks["pupil"].any()
    assert np.array_equal(unseen.masks["iris"], seen.masks["iris"] | seen.masks["pupil"])


def test_the_seam_of_a_shut_eye_lies_on_its_lashes():
    eye = render_eye(size=SIZE, closed=True, varied=True, pen=1)
    assert not eye.masks["eyeball"].any()
    assert math.dist(centroid(eye.masks["eyelashes"]), eye.seam.centre) < 0.7 * eye.seam.radius


def test_lashes_sweep_to_the_right_of_a_left_eye():
    sweeps = {"left": [], "right": []}
    for seed in range(16):
        eye = render_eye(seed, size=SIZE, closed=True, varied=True)
        if eye.masks["eyelashes"].any():
            sweeps[eye.side].append(centroid(eye.masks["eyelashes"])[0] - eye.seam.x)
    assert np.mean(sweeps["left"]) > 0
    assert np.mean(sweeps["right"]) < 0


def test_a_rodent_shows_a_pupil_and_no_iris():
    eye = render_rodent(0, SIZE)
    assert set(eye.masks) == {"eyeball", "pupil", "reflections", "eyelashes"}
    assert centroid(eye.masks["pupil"]) == pytest.approx(eye.pupil.centre, abs=1)


@pytest.mark.parametrize("seed", range(3))
def test_nothing_hides_a_lidless_iris(seed):
    eye = render_lidless(seed, SIZE)
    ring = math.pi * (eye.limbus.radius**2 - eye.pupil.radius**2)
    assert eye.masks["iris"].sum() == pytest.approx(ring, rel=0.02)


@pytest.mark.parametrize("radius", [2, 5, 12])
def test_a_face_has_its_right_eye_on_the_pictures_left(radius):
    face = render_face(1, iris_radius=radius)
    right, left = face.eyes
    across, down = to_frame(left.limbus.x, left.limbus.y, right.limbus.centre, face.roll)
    assert right.side == "right"
    assert left.side == "left"
    assert 9.4 < across / radius < 12.1
    assert abs(down) < 0.4 * radius
    assert left.limbus.a == pytest.approx(radius, rel=0.1)


def test_the_masks_of_a_small_face_lie_within_its_limbi():
    face = render_face(1, iris_radius=3)
    x, y = Box.of(face.image.shape).grid()
    reach = np.minimum(*(eye.limbus.reach(x, y) for eye in face.eyes))
    assert 0.8 < reach[face.masks["iris"]].max() < 1.05


@pytest.mark.parametrize("seed", range(6))
def test_the_lower_face_has_no_eye(seed):
    face = render_face(seed, iris_radius=2 + 3 * seed, eyes=False)
    assert face.eyes == ()
    assert not face.masks["eyeball"].any()
