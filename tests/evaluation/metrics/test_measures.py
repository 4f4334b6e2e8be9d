import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from iriskit.evaluation.metrics.boundaries import accuracy_rate, difference_rate
from iriskit.evaluation.metrics.masks import Counts, class_scores, convexity_rate
from iriskit.geometry.shapes import Box, Ellipse


def pixels(text, letter="#"):
    return np.array([[c == letter for c in row] for row in text.split()])


def test_ratios_of_counts():
    counts = Counts.of(pixels("###....... "), pixels(".####....."))
    assert (counts.iou, counts.precision, counts.recall) == (2 / 5, 2 / 3, 2 / 4)
    assert (counts.e1, counts.e2) == pytest.approx((3 / 10, (1 / 6 + 2 / 4) / 2))


def test_class_scores_average_over_the_classes_and_the_background():
    found, truth = ([pixels(text, letter) for letter in "ip"] for text in ("..iiipp.", ".iiiip.."))
    assert class_scores(found, truth) == pytest.approx(
        {
            "accuracy": 6 / 8,
            "precision": (1 + 1 / 2 + 2 / 3) / 3,
            "recall": (3 / 4 + 1 + 2 / 3) / 3,
            "miou": (3 / 4 + 1 / 2 + 2 / 4) / 3,
        }
    )


def test_the_convexity_rate_counts_what_a_dent_takes():
    assert convexity_rate(pixels("#.# ### ###")) == 8 / 9
    assert convexity_rate(pixels("... ...")) == 0


@given(st.floats(3, 40), st.floats(3, 40), st.floats(0, 3))
def test_any_ellipse_is_exactly_convex(a, b, angle):
    assert convexity_rate(Ellipse(50.3, 49.6, a, b, angle).raster(Box.of((100, 100)))) == 1


def test_the_difference_rate_is_the_worst_of_four_errors_capped_at_one():
    pupil, limbus = Ellipse(0, 0, 20, 20), Ellipse(0, 0, 100, 100)
    assert difference_rate((Ellipse(3, 4, 21, 21), pupil), (limbus, limbus)) == 0.25
    assert difference_rate((pupil, pupil), (Ellipse(0, 1, 160, 40), limbus)) == 0.2
    assert difference_rate((Ellipse(90, 0, 20, 20), pupil)) == 1
    assert accuracy_rate([0.05, 0.1, 0.11, 1], 0.1) == 0.5
