import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from iriskit.datasets.label_voting import agreement, vote
from iriskit.datasets.lash_alignment import Pens, mean_depth, thicken, thin


def stroke(width):
    mask = np.zeros((21, 30), bool)
    mask[10 - width // 2 : 11 + width // 2] = True
    return mask


def test_the_majority_wins_and_three_opinions_meet_in_the_middle():
    labels = np.array([[0, 1, 0, 6, 11], [0, 2, 3, 6, 3], [3, 3, 1, 1, 2]], np.uint8)
    assert vote(list(labels)).tolist() == [0, 2, 1, 6, 3]


@given(arrays(np.uint8, (3, 8), elements=st.integers(0, 15)))
def test_two_who_agree_outvote_any_third(labels):
    assert np.array_equal(vote([labels[0], labels[1], labels[0]]), labels[0])


def test_agreement_is_the_mean_iou_of_all_pairs():
    assert agreement([stroke(1), stroke(3), stroke(3)]) == pytest.approx((1 / 3 + 1 / 3 + 1) / 3)
    assert agreement([stroke(1) & False] * 2) is None


def test_the_mean_depth_of_a_stroke():
    assert [mean_depth(stroke(width)) for width in (1, 3, 5)] == pytest.approx([1, 4 / 3, 9 / 5])


def test_c_of_one_moves_each_side_by_a_pixel():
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
