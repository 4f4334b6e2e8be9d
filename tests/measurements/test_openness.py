from dataclasses import replace

import pytest

from iriskit import Ellipse, Parabola
from iriskit.measurements.openness import openness


def lid(y):
    return None if y is None else Parabola(100, y, 0.001)


@pytest.mark.parametrize(
    ("upper", "lower", "share"), [(None, None, 1), (75, None, 0.75), (0, 110, 0.6), (130, 120, 0)]
)
def test_openness_is_the_share_of_the_iris_between_the_lids(upper, lower, share, eye):
    eye = replace(eye, limbus=Ellipse(100, 100, 50, 50), upper_lid=lid(upper), lower_lid=lid(lower))
    assert openness(eye) == pytest.approx(share)
