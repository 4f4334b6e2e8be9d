import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from iriskit.evaluation.metrics.masks import Counts, class_scores, convexity_rate
from iriskit.geometry.shapes import Box, Ellipse


def pixels(text, letter="#"):
    return np.array([[c == letter for c in row] for row in text.split()])


def test_ratios_of_counts():
    counts = Counts.of(pixels("###....... "), pixels(".####....."))
    assert counts.iou == 2 / 5
    assert counts.precision == 2 / 3
    assert counts.recall == 2 / 4
    assert counts.e1 == pytest.approx(3 / 10)
    assert counts.e2 == pytest.approx((1 / 6 + 2 / 4) / 2)


def test_class_scores_average_over_the_classes_and_the_background():
    found = [pixels("..iiipp.", letter) for letter in "ip"]
    truth = [pixels(".iiiip..", letter) for letter in "ip"]
    scores = class_scores(found, truth)
    assert set(scores) == {"accuracy", "precision", "recall", "miou"}
    assert scores["accuracy"] == pytest.approx(6 / 8)
    assert scores["precision"] == pytest.approx((1 + 1 / 2 + 2 / 3) / 3)
    assert scores["recall"] == pytest.approx((3 / 4 + 1 + 2 / 3) / 3)
    assert scores["miou"] == pytest.approx((3 / 4 + 1 / 2 + 2 / 4) / 3)


def test_the_convexity_rate_counts_what_a_dent_takes():
    assert convexity_rate(pixels("#.# ### ###")) == 8 / 9
    assert convexity_rate(pixels("... ...")) == 0


@given(st.floats(3, 40), st.floats(3, 40), st.floats(0, 3))
def test_any_ellipse_is_exactly_convex(a, b, angle):
    assert convexity_rate(Ellipse(50.3, 49.6, a, b, angle).raster(Box.of((100, 100)))) == 1
