from dataclasses import replace

import numpy as np
import pytest

import iriskit
from iriskit.eye import ShutEye
from iriskit.segmentation.neural.engine import NeuralEngine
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


def test_a_camera_that_moves_on_to_the_other_eye_does_not_search_for_the_first(wide, looks):
    blank = np.full_like(wide.image, 128)
    left = np.hstack([wide.image, blank])
    right = np.hstack([blank, wide.image])
    tracker = iriskit.Tracker()
    for frame in (left, right, right):
        tracker(frame)
    looks.clear()
    assert list(tracker.numbered_eyes(right)) == [1]
    assert len(looks) == 1


def test_lids_that_meet_below_the_iris_are_seen_shut(wide, monkeypatch):
    tracker = iriskit.Tracker()
    (eye,) = tracker(wide.image)

    def only_from_below(engine, grey, place):
        return ShutEye(place, 0.9) if place.y > eye.place.y + eye.place.radius / 2 else None

    monkeypatch.setattr(NeuralEngine, "track", only_from_below)
    assert isinstance(tracker.sightings(wide.image)[0], ShutEye)


def test_an_iris_that_has_jumped_away_is_not_taken_for_shut(wide, monkeypatch):
    tracker = iriskit.Tracker(model="fast")
    jump = round(2 * wide.limbus.radius)
    frame = np.pad(wide.image, ((0, 0), (0, jump)), mode="edge")
    tracker(frame)
    monkeypatch.setattr(NeuralEngine, "track", lambda engine, grey, place: ShutEye(place, 0.9))
    (seen,) = tracker.sightings(np.roll(frame, jump, axis=1)).values()
    assert seen.place.x == pytest.approx(wide.limbus.x + jump, abs=5)


def test_a_doubtful_thing_that_was_seen_once_is_not_searched_for(wide, looks, monkeypatch):
    tracker = iriskit.Tracker()
    tracker(wide.image)
    thing = ShutEye(iriskit.Ellipse(1000, 10, 5, 5), 0.6)
    with monkeypatch.context() as patch:
        patch.setattr(NeuralEngine, "__call__", lambda *_: [thing])
        assert len(tracker.step(wide.image, search=True)) == 2
    tracker(wide.image)
    looks.clear()
    tracker(wide.image)
    assert len(looks) == 1
