import numpy as np
import pytest

import iriskit
from iriskit.geometry.shapes import Box, Ellipse, Parabola
from iriskit.segmentation.pupil_edge import pupil_edge_shows
from iriskit.synthetic.render import render_eye

LIMBUS = Ellipse(80, 80, 50, 50)
FRAME = Box.of((160, 160))


def picture(pupil, pupil_level):
    levels = np.where(LIMBUS.raster(FRAME), 40.0, 200.0)
    levels[pupil.raster(FRAME)] = pupil_level
    return (levels + np.random.default_rng(0).normal(0, 2, FRAME.shape)).astype(np.float32)


@pytest.mark.parametrize("radius", [6, 20, 44])
@pytest.mark.parametrize(("level", "shows"), [(20, True), (40, False), (120, True)])
def test_a_pupil_shows_if_it_differs_from_its_iris(radius, level, shows):
    pupil = Ellipse(80, 80, radius, radius)
    assert pupil_edge_shows(picture(pupil, level), pupil, LIMBUS) is shows


def test_only_the_outline_between_the_lids_counts():
    pupil = Ellipse(80, 80, 20, 20)
    grey = picture(pupil, 20)
    grey[:85] = 150
    assert pupil_edge_shows(grey, pupil, LIMBUS, upper_lid=Parabola(80, 85, 0))
    assert not pupil_edge_shows(grey, pupil, LIMBUS, upper_lid=Parabola(80, 120, 0))


@pytest.mark.parametrize("engine", ["boundary", "pushpull"])
def test_a_classical_engine_takes_no_dark_iris_for_a_pupil(engine):
    for seed in (2, 5):
        eye = render_eye(seed, difficulty=0.1)
        disc = (eye.masks["iris"] | eye.masks["pupil"]) & ~eye.masks["reflections"]
        assert iriskit.segment_all(np.where(disc, np.uint8(25), eye.image), engine=engine) == []
