import numpy as np
import pytest

from iriskit.datasets.lash_alignment import Pens, mean_depth, thicken, thin


def stroke(width):
    mask = np.zeros((21, 30), bool)
    mask[10 - width // 2 : 11 + width // 2] = True
    return mask


@pytest.mark.parametrize(("width", "depth"), [(1, 1), (3, 4 / 3), (5, 9 / 5)])
def test_the_mean_depth_of_a_stroke(width, depth):
    assert mean_depth(stroke(width)) == pytest.approx(depth)


def test_a_distance_of_one_moves_each_side_by_a_pixel():
    assert np.array_equal(thicken(stroke(3), 1), stroke(5))
    assert np.array_equal(thin(stroke(3), 1), stroke(1))


@pytest.mark.parametrize(("strategy", "width"), [("thicken", 7), ("thin", 3)])
def test_alignment_brings_both_pens_to_one_width(strategy, width):
    masks = [stroke(3), stroke(7), stroke(3), stroke(7), stroke(7)]
    pens = Pens.of([mean_depth(mask) for mask in masks])
    assert all(np.array_equal(pens.align(mask, strategy), stroke(width)) for mask in masks)


@pytest.mark.parametrize("strategy", ["thicken", "thin"])
def test_masks_of_one_pen_are_left_alone(strategy):
    assert np.array_equal(Pens.of([1.3, 1.33, 1.4]).align(stroke(3), strategy), stroke(3))
