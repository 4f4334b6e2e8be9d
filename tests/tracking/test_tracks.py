import numpy as np
import pytest

from iriskit import Ellipse, Eye, Parabola
from iriskit.eye import ShutEye
from iriskit.masks import Masks
from iriskit.tracking.tracks import track_after

LIT = np.full((200, 600), 120, np.uint8)
DARK = np.full_like(LIT, 20)


def eye_of(radius, confidence=0.9, x=100, lids=(None, None)):
    limbus = Ellipse(x, 100, radius, radius)
    return Eye(None, limbus, *lids, Masks.from_labels(np.zeros_like(LIT)), confidence)


OPEN = track_after(eye_of(40), LIT, 0, None)
SHUT = ShutEye(Ellipse(100, 120, 20, 20), 0.6)
SLIT = eye_of(20, lids=(Parabola(100, 95, 0), Parabola(100, 105, 0)))


@pytest.mark.parametrize("seen", [SHUT, SLIT], ids=["shut", "slit"])
def test_the_irises_size_outlasts_a_blink(seen):
    expected = track_after(seen, LIT, 1, OPEN).expected_place
    assert expected.radius == pytest.approx(40, abs=1)
    assert expected.y == seen.place.y


def test_an_open_eye_is_expected_at_its_latest_size():
    assert track_after(eye_of(30), LIT, 1, OPEN).expected_place.radius == pytest.approx(30)


def test_only_a_small_doubtful_eye_at_the_tracks_place_is_a_speck():
    assert OPEN.rules_out(eye_of(20, 0.55), LIT)
    assert not OPEN.rules_out(eye_of(20, 0.9), LIT)
    assert not OPEN.rules_out(eye_of(38, 0.55), LIT)
    assert not OPEN.rules_out(eye_of(20, 0.55, x=500), LIT)


def test_lids_are_not_much_darker_than_the_open_eye():
    assert OPEN.rules_out(SHUT, DARK)
    assert not OPEN.rules_out(SHUT, LIT)
    assert not track_after(eye_of(40), DARK, 0, None).rules_out(SHUT, DARK)
