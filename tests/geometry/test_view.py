import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from iriskit.geometry.regions import Scored
from iriskit.geometry.shapes import Box, Ellipse
from iriskit.geometry.view import View, standardise


@given(st.floats(200, 300), st.floats(150, 250), st.floats(0.15, 3))
def test_a_view_shows_each_point_where_its_matrix_says(x, y, scale):
    columns, rows = np.meshgrid(np.arange(503, dtype=np.float32), np.arange(401, dtype=np.float32))
    view = View.on((x, y), scale, (20, 30))
    for look in (view, view.halved()):
        expected = look.to_image(np.array([[7.0, 4.0]]))[0]
        assert (look.cut(columns)[4, 7], look.cut(rows)[4, 7]) == pytest.approx(
            expected, abs=0.04 / look.scale + 0.02
        )


def test_shrinking_averages_instead_of_skipping():
    stripes = np.tile(np.array([0, 200], np.uint8), (400, 200))
    assert View.fitting(Box.of(stripes.shape), (50, 50)).cut(stripes) == pytest.approx(100, abs=1)


def test_a_fitted_view_pads_instead_of_stretching():
    inside = View.fitting(Box.of((100, 400)), (40, 40)).inside((100, 400))
    assert Box.of_mask(inside) == Box(0, 15, 40, 25)


def test_standardising_ignores_the_padding():
    picture, inside = np.array([[2, 6, 99]], np.float32), np.array([[True, True, False]])
    assert standardise(picture, inside).tolist() == [[-1, 1, 0]]


def test_coarse_scores_draw_a_fine_edge(iou):
    disc, view = Ellipse(300.3, 200.7, 90, 70, 1), View.on((290, 210), 0.2, (50, 60))
    scores = 1 - disc.transformed(view.matrix).reach(*Box.of(view.shape).grid())
    frame = Box(250, 0, 640, 480)
    assert iou(Scored(scores, view).raster(frame), disc.raster(frame)) > 0.995
