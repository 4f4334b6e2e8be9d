"""Each loss against a value worked out by hand, on one row of four pixels and two classes."""

import math

import pytest
import torch

from iriskit.training import losses


def two_classes(*row):
    first = torch.tensor([row], dtype=torch.float64)
    return torch.stack([first, 1 - first])


TRUTH = two_classes(1, 0, 0, 0)
FOUND = two_classes(0.8, 0.4, 0, 0)
RARE_DICE = 1 - 2 * 0.8 / (1 + 0.8)
COMMON_DICE = 1 - 2 * 2.6 / (3 + 2.4)


def test_dice_has_squares_in_its_denominator():
    assert losses.dice_loss(FOUND, TRUTH).item() == pytest.approx(RARE_DICE + COMMON_DICE, abs=1e-5)


def test_dice_spares_an_absent_class():
    assert losses.dice_loss(two_classes(0, 0), two_classes(0, 0)).item() == 0


def test_dice_skips_unknown_pixels():
    known = torch.tensor([0, 0, 1, 1])
    assert losses.dice_loss(FOUND, TRUTH, known=known).item() == 0


def test_class_weights_are_n_over_k_nk():
    assert losses.class_weights(TRUTH).tolist() == pytest.approx([2, 2 / 3])
    assert losses.class_weights(two_classes(0, 0)).tolist() == [0, 0.5]


def test_balanced_dice_favours_the_rare_class():
    expected = 1.5 * RARE_DICE + 0.5 * COMMON_DICE
    assert losses.balanced_dice_loss(FOUND, TRUTH).item() == pytest.approx(expected, abs=1e-5)


def test_boundary_loss_is_the_cross_entropy_beside_the_edge():
    expected = -(math.log(0.8) + math.log(0.6)) / 2
    assert losses.boundary_loss(FOUND, TRUTH).item() == pytest.approx(expected)
    wrong_far_away = two_classes(0.8, 0.4, 0.9, 0.9)
    assert losses.boundary_loss(wrong_far_away, TRUTH).item() == pytest.approx(expected)


def test_surface_loss_weighs_by_signed_distance_in_diagonals():
    assert losses.signed_distance(TRUTH).tolist() == [[[-1, 1, 2, 3]], [[1, -1, -2, -3]]]
    expected = ((-0.8 + 0.4) + (0.2 - 0.6 - 2 - 3)) / 4 / math.hypot(1, 4)
    assert losses.surface_loss(FOUND, TRUTH).item() == pytest.approx(expected)


@pytest.mark.parametrize(("done", "expected"), [(0, 8 + 1), (0.25, 6 + 5 + 1), (1, 0.4 + 19 + 1)])
def test_the_surface_loss_takes_over_from_dice_but_never_wholly(done, expected):
    loss = losses.head_loss(dice=8.0, boundary=1.0, surface=torch.tensor(20.0), done=done)
    assert loss.item() == pytest.approx(expected)
    assert losses.head_loss(dice=8.0, boundary=1.0, done=done).item() == 9


def test_noise_counts_three_times():
    assert losses.total_loss(torch.tensor(1.0), torch.tensor(2.0)).item() == 7
