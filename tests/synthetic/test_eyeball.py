import itertools
import math
from dataclasses import replace

import numpy as np
import pytest

from iriskit.synthetic.eyeball import Camera, Eyeball, EyeballRenderer, Pose, looking_around

EYEBALL = replace(Eyeball.of(0), pupil_shift=0j, pupil_ovalness=0j)
FAR = Camera((240, 200), 12_000, (0, 0, 1000))


def pupil_extent(pose):
    """The width and the height of the dark pixels, in millimetres."""
    is_dark = EyeballRenderer(EYEBALL, FAR)(pose) < 45
    pixels_per_mm = FAR.focal_length / (FAR.pivot[2] - 10)
    return [is_dark.any(axis=axis).sum() / pixels_per_mm for axis in (0, 1)]


def test_the_cornea_magnifies_the_pupil_by_an_eighth():
    width, _ = pupil_extent(Pose(pupil_radius=2.5))
    assert width == pytest.approx(5 * 1.125, rel=0.04)


def test_refraction_leaves_a_pupil_rounder_than_the_cosine_of_the_gaze():
    width, height = pupil_extent(Pose(x=35, pupil_radius=2.5))
    assert width / height > math.cos(math.radians(35)) + 0.015


@pytest.mark.parametrize(("pose", "axis"), [(Pose(x=20), 1), (Pose(y=20), 0)])
def test_positive_angles_move_the_pupil_right_and_down(pose, axis):
    picture = EyeballRenderer(EYEBALL, FAR)(pose)
    moved = np.nonzero(picture < 30)[axis].mean() - picture.shape[axis] / 2
    assert moved / 12 == pytest.approx(10.4 * math.sin(math.radians(20)), rel=0.15)


def test_looking_around_fills_its_range():
    poses = itertools.islice(looking_around(0, widest=20), 3000)
    widest = max(math.degrees(math.acos(-pose.direction[2])) for pose in poses)
    assert 19 < widest <= 20
