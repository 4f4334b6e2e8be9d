import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from iriskit.geometry.fitting import edge_points, fit_ellipse, fit_parabola
from iriskit.geometry.shapes import Ellipse, Parabola

places = st.floats(-200, 200)
angles = st.floats(-7, 7)
ellipses = st.builds(Ellipse, places, places, st.floats(20, 40), st.floats(20, 40), angles)


@given(ellipses)
def test_an_ellipse_is_fitted_back_from_its_points(ellipse):
    assert fit_ellipse(ellipse.points()).reach(*ellipse.points().T) == pytest.approx(1, abs=1e-3)


def test_stray_points_hardly_move_an_ellipse():
    points = Ellipse(50, 40, 30, 25, 1).points()
    points[:8] += 9
    found = fit_ellipse(points)
    assert found.centre == pytest.approx((50, 40), abs=0.2)
    assert found.a == pytest.approx(30, abs=0.2)
    assert found.b == pytest.approx(25, abs=0.2)


@pytest.mark.parametrize("points", [np.zeros((3, 2)), np.ones((9, 2))])
def test_too_few_points_give_no_shape(points):
    assert fit_ellipse(points) is None
    assert fit_parabola(points, 0) is None


@given(places, places, st.sampled_from([-0.02, 0.003, 0.01]), st.floats(-0.6, 0.6))
def test_a_parabola_is_fitted_back_from_its_points(x, y, curvature, angle):
    found = fit_parabola(Parabola(x, y, curvature, angle).points(np.linspace(-30, 70, 40)), angle)
    assert found.x == pytest.approx(x, abs=1e-4)
    assert found.y == pytest.approx(y, abs=1e-4)
    assert found.curvature == pytest.approx(curvature, abs=1e-4)


def test_an_edge_is_placed_between_pixels_and_not_on_the_frame():
    scores = np.tile(np.arange(6.0) - 2.25, (3, 1))
    points = edge_points(scores, scores > 0, np.ones((3, 6), bool))
    assert points == pytest.approx(np.array([[2.25, 0], [2.25, 1], [2.25, 2]]))
