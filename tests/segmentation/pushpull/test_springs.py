import numpy as np
import pytest

from iriskit.geometry.shapes import Box, Ellipse
from iriskit.segmentation.pushpull.springs import directions, pull_and_push


def test_springs_pull_a_circle_onto_a_disc():
    disc = Ellipse(61.3, 48.6, 25, 25)
    picture = np.clip(25 * (disc.reach(*Box(0, 0, 120, 100).grid()) - 1) + 0.5, 0, 1) * 100
    start = Ellipse(54, 53, 21, 21)
    circle = pull_and_push(picture, start, directions(0, 355), search_range=0.7, blur=0.03).circle
    assert circle.centre == pytest.approx(disc.centre, abs=0.2)
    assert circle.radius == pytest.approx(disc.radius, abs=0.2)
