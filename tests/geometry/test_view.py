import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from iriskit.geometry.shapes import Box
from iriskit.geometry.view import View, standardise


@given(st.floats(200, 300), st.floats(150, 250), st.floats(0.15, 3))
def test_a_view_shows_each_point_where_its_matrix_says(x, y, scale):
    columns, rows = np.meshgrid(np.arange(503, dtype=np.float32), np.arange(401, dtype=np.float32))
    view = View.on((x, y), scale, (20, 30))
    for shown in (view, view.halved()):
        ((image_x, image_y),) = shown.to_image(np.array([[7.0, 4.0]]))
        tolerance = 0.04 / shown.scale + 0.02
        assert shown.cut(columns)[4, 7] == pytest.approx(image_x, abs=tolerance)
        assert shown.cut(rows)[4, 7] == pytest.approx(image_y, abs=tolerance)


def test_shrinking_averages_instead_of_skipping():
    stripes = np.tile(np.array([0, 200], np.uint8), (400, 200))
    assert View.fitting(Box.of(stripes.shape), (50, 50)).cut(stripes) == pytest.approx(100, abs=1)


def test_a_fitted_view_pads_instead_of_stretching():
    inside = View.fitting(Box.of((100, 400)), (40, 40)).inside((100, 400))
    assert Box.of_mask(inside) == Box(0, 15, 40, 25)


def test_standardising_ignores_the_padding():
    picture = np.array([[2, 6, 99]], np.float32)
    inside = np.array([[True, True, False]])
    assert standardise(picture, inside).tolist() == [[-1, 1, 0]]
