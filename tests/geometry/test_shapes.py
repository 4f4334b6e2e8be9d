import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from iriskit.geometry.fitting import edge_points, fit_ellipse, fit_parabola
from iriskit.geometry.shapes import Box, Ellipse, Parabola

places, angles = st.floats(-200, 200), st.floats(-7, 7)
ellipses = st.builds(Ellipse, places, places, st.floats(20, 40), st.floats(20, 40), angles)


def test_the_long_axis_comes_first_and_angles_run_toward_plus_y():
    assert Ellipse(0, 0, 1, 4) == Ellipse(0, 0, 4, 1, math.pi / 2)
    assert Ellipse(0, 0, 4, 1).radius == 2
    assert Ellipse(0, 0, 4, 1, math.pi / 4).points()[0] == pytest.approx([8**0.5, 8**0.5])


@given(ellipses)
def test_an_ellipse_is_fitted_back_from_its_points(ellipse):
    assert fit_ellipse(ellipse.points()).reach(*ellipse.points().T) == pytest.approx(1, abs=1e-3)


def test_stray_points_hardly_move_an_ellipse():
    points = Ellipse(50, 40, 30, 25, 1).points()
    points[:8] += 9
    found = fit_ellipse(points)
    assert (found.x, found.y, found.a, found.b) == pytest.approx((50, 40, 30, 25), abs=0.2)


@pytest.mark.parametrize("points", [np.zeros((3, 2)), np.ones((9, 2))])
def test_too_few_points_give_no_shape(points):
    assert fit_ellipse(points) is None
    assert fit_parabola(points, 0) is None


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
    assert (x.mean() - 250, y.mean() - 250) == pytest.approx(ellipse.centre, abs=0.2)


@given(places, places, st.sampled_from([-0.02, 0.003, 0.01]), st.floats(-0.6, 0.6))
def test_a_parabola_is_fitted_back_from_its_points(x, y, curvature, angle):
    found = fit_parabola(Parabola(x, y, curvature, angle).points(np.linspace(-30, 70, 40)), angle)
    assert (found.x, found.y, found.curvature) == pytest.approx((x, y, curvature), abs=1e-4)


def test_an_edge_is_placed_between_pixels_and_not_on_the_frame():
    scores = np.tile(np.arange(6.0) - 2.25, (3, 1))
    points = edge_points(scores, scores > 0, np.ones((3, 6), bool))
    assert points == pytest.approx(np.array([[2.25, 0], [2.25, 1], [2.25, 2]]))
