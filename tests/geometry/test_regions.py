from iriskit.geometry.regions import Scored
from iriskit.geometry.shapes import Box, Ellipse
from iriskit.geometry.view import View


def test_coarse_scores_draw_a_fine_edge(iou):
    disc = Ellipse(300.3, 200.7, 90, 70, 1)
    view = View.on((290, 210), 0.2, (50, 60))
    scores = 1 - disc.transformed(view.matrix).reach(*Box.of(view.shape).grid())
    frame = Box(250, 0, 640, 480)
    assert iou(Scored(scores, view).raster(frame), disc.raster(frame)) > 0.995
