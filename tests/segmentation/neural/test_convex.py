import math

import numpy as np
import pytest

import iriskit
from iriskit.evaluation.metrics.masks import convexity_rate
from iriskit.geometry.shapes import Box, Ellipse
from iriskit.geometry.view import View
from iriskit.segmentation.neural.convex import ConvexPlugin
from iriskit.segmentation.neural.network import Prediction
from iriskit.synthetic.render import render_eye


def test_the_convex_prior_fills_a_dent_in_the_lid_and_adds_nothing_else():
    grid = Box.of((80, 112))
    x, y = grid.grid()
    lid = 22 + 6 * np.exp(-(((x - 56) / 6) ** 2))
    prediction = Prediction(
        View(np.eye(2, 3), grid.shape), np.ones(grid.shape, bool), {"opening": 3 * (y - lid)}
    )
    pupil = Ellipse(56, 40, 10, 10)
    limbus = Ellipse(56, 40, 28, 28)
    _, completed = ConvexPlugin(1, eyeball=False)(prediction, pupil, limbus)
    dented = limbus.raster(grid) & (y > lid)
    filled = completed.raster(grid)
    assert convexity_rate(dented) < 0.98
    assert convexity_rate(filled) > 0.99
    assert not filled[:22].any()


@pytest.mark.parametrize("convex", [True, "all"])
def test_the_convex_prior_only_adds_to_the_masks(convex):
    image = render_eye(5, difficulty=0.9).image
    plain = iriskit.segment(image, convex=False).masks
    filled = iriskit.segment(image, convex=convex).masks
    assert not (plain.eyeball & ~filled.eyeball).any()
    name = "eyeball" if convex == "all" else "iris"
    before = convexity_rate(getattr(plain, name) | plain.pupil)
    after = convexity_rate(getattr(filled, name) | filled.pupil)
    assert after > before or math.isclose(after, 1, abs_tol=1e-3)
