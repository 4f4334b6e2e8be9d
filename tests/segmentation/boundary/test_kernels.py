import numpy as np
import pytest

from iriskit.geometry.shapes import Ellipse
from iriskit.segmentation.boundary import kernels


@pytest.mark.parametrize(("outer_weight", "winning_radius"), [(0.1, 20), (1, 30)])
def test_the_weights_decide_the_vote(outer_weight, winning_radius):
    def ring(radius, count, weight):
        points = Ellipse(50, 50, radius, radius).points(count)
        return np.column_stack([points, (points - 50) / radius, np.full(count, weight)])

    points = np.concatenate([ring(20, 30, 1), ring(30, 120, outer_weight)], dtype=np.float32)
    x, y, radius, _ = kernels.vote_circles(points, 48.0, 51.0, 1.0, 3, 10.0, 40.0)
    assert x == 50
    assert y == 50
    assert radius == winning_radius
