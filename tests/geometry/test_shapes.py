import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from iriskit.geometry.shapes import Box, Ellipse

places = st.floats(-200, 200)
angles = st.floats(-7, 7)
ellipses = st.builds(Ellipse, places, places, st.floats(20, 40), st.floats(20, 40), angles)


def test_the_long_axis_comes_first_and_angles_run_toward_plus_y():
    assert Ellipse(0, 0, 1, 4) == Ellipse(0, 0, 4, 1, math.pi / 2)
    assert Ellipse(0, 0, 4, 1).radius == 2
    assert Ellipse(0, 0, 4, 1, math.pi / 4).points()[0] == pytest.approx([8**0.5, 8**0.5])


@given(ellipses, angles, st.floats(0.5, 2), st.sampled_from([-1.5, 1]))
def test_a_transformed_ellipse_runs_through_the_transformed_points(ellipse, turn, scale, flip):
    cos, sin = scale * math.cos(turn), scale * math.sin(turn)
    matrix = np.array([[cos * flip, -sin, 5], [sin * flip, cos, -3]])
    moved = ellipse.points() @ matrix[:, :2].T + matrix[:, 2]
    assert ellipse.transformed(matrix).reach(*moved.T) == pytest.approx(1, abs=1e-6)


@given(ellipses)
def test_a_raster_has_the_ellipses_area_and_centre(ellipse):
    y, x = np.nonzero(ellipse.raster(Box(-250, -250, 250, 250)))
    assert len(x) == pytest.approx(math.pi * ellipse.radius**2, rel=0.015)
    assert x.mean() - 250 == pytest.approx(ellipse.x, abs=0.2)
    assert y.mean() - 250 == pytest.approx(ellipse.y, abs=0.2)
