import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from iriskit.datasets.label_voting import agreement, vote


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
