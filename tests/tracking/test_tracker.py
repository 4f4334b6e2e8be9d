from dataclasses import replace

import numpy as np
import pytest

import iriskit
from iriskit.segmentation.neural.network import Network
from iriskit.synthetic.anatomy import Anatomy
from iriskit.synthetic.render import render_eye


@pytest.fixture
def looks(monkeypatch):
    """A list that grows with each run of a network."""
    calls = []
    look = Network.predict

    def counted(*args):
        calls.append(args)
        return look(*args)

    monkeypatch.setattr(Network, "predict", counted)
    return calls


def test_a_tracked_frame_takes_one_look(wide, looks):
    tracker = iriskit.Tracker()
    for _ in range(3):
        looks.clear()
        assert len(tracker(wide.image)) == 1
    assert len(looks) == 1


def test_a_narrow_pupil_that_misleads_the_quick_model_is_measured_by_the_other(monkeypatch):
    draw = Anatomy.draw

    def narrow(*args, **options):
        eye = draw(*args, **options)
        return replace(eye, pupil=replace(eye.pupil, a=0.18 * eye.radius, b=0.18 * eye.radius))

    monkeypatch.setattr(Anatomy, "draw", narrow)
    truth = render_eye(1)  # its iris is dark around the pupil
    for row in iriskit.track([truth.image] * 4):
        assert row["pupil_radius"] == pytest.approx(truth.pupil.radius, rel=0.15)


def test_an_eye_keeps_its_number_while_the_other_is_shut(wide, shut):
    tracker = iriskit.Tracker()
    assert list(tracker.numbered_eyes(np.hstack([wide.image, wide.image]))) == [0, 1]
    assert list(tracker.numbered_eyes(np.hstack([shut, wide.image]))) == [1]


def test_a_camera_that_moves_on_to_the_other_eye_does_not_search_for_the_first(wide, shut, looks):
    left = np.hstack([wide.image, shut])
    right = np.hstack([shut, wide.image])
    tracker = iriskit.Tracker()
    for frame in (left, right, right):
        tracker(frame)
    looks.clear()
    assert list(tracker.numbered_eyes(right)) == [1]
    assert len(looks) == 1
