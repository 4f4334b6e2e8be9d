from iriskit.evaluation.metrics.boundaries import accuracy_rate, difference_rate
from iriskit.geometry.shapes import Ellipse


def test_the_difference_rate_is_the_worst_of_four_errors_capped_at_one():
    pupil = Ellipse(0, 0, 20, 20)
    limbus = Ellipse(0, 0, 100, 100)
    assert difference_rate((Ellipse(3, 4, 21, 21), pupil), (limbus, limbus)) == 0.25
    assert difference_rate((pupil, pupil), (Ellipse(0, 1, 160, 40), limbus)) == 0.2
    assert difference_rate((Ellipse(90, 0, 20, 20), pupil)) == 1


def test_the_accuracy_rate_includes_its_threshold():
    assert accuracy_rate([0.05, 0.1, 0.11, 1], 0.1) == 0.5
