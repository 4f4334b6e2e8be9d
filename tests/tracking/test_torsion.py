import functools
import pickle
from dataclasses import replace

import cv2
import numpy as np
import pytest

import iriskit
from iriskit.eye import ShutEye
from iriskit.synthetic.eyeball import Camera, Eyeball, EyeballRenderer, Pose
from iriskit.tracking.torsion import TorsionMeter, find_references, torsions

CAMERA = Camera((320, 240), 520, (0.0, 0.0, 55.0))
BLACK = np.zeros((240, 320), np.uint8)


@functools.cache
def frame(pose, identity=1):
    grey = EyeballRenderer(Eyeball.of(identity), CAMERA)(pose)
    return grey, [iriskit.segment(grey)]


@pytest.fixture(scope="module")
def references():
    grey, eyes = frame(Pose())
    return find_references([grey], lambda _: eyes)


@pytest.mark.parametrize(
    "pose",
    [
        Pose(torsion=0.4),
        Pose(torsion=-14.6),
        Pose(torsion=6.3, pupil_radius=2.6),
        Pose(x=18, y=-10, torsion=3.5),
    ],
)
def test_torsion_is_the_roll_of_the_eyeball(pose, references):
    assert torsions(*frame(pose), references) == [pytest.approx(pose.torsion, abs=0.12)]


def test_torsion_runs_from_x_toward_y(references):
    grey, _ = frame(Pose())
    clockwise = cv2.getRotationMatrix2D((160, 120), -5, 1)
    turned = cv2.warpAffine(grey, clockwise, CAMERA.size, borderMode=cv2.BORDER_REPLICATE)
    assert torsions(turned, [iriskit.segment(turned)], references) == [pytest.approx(5, abs=0.1)]


def test_misplaced_outlines_are_not_taken_for_a_turn(references):
    grey, [eye] = frame(Pose(torsion=2))
    limbus = replace(eye.limbus, y=eye.limbus.y + 2, a=eye.limbus.a * 1.05)
    misplaced = replace(eye, limbus=limbus, pupil=replace(eye.pupil, x=eye.pupil.x + 1))
    assert torsions(grey, [misplaced], references) == [pytest.approx(2, abs=0.1)]


def test_the_scale_of_the_greys_does_not_matter(references):
    grey, eyes = frame(Pose(torsion=2))
    deep = grey.astype(np.uint16) * 200
    assert torsions(deep, eyes, references) == pytest.approx(
        torsions(grey, eyes, references), abs=0.01
    )


def test_another_iris_has_no_torsion(references):
    assert torsions(*frame(Pose(), identity=2), references) == [None]


@pytest.mark.parametrize("missing", ["pupil", "limbus"])
def test_an_eye_without_an_outline_has_no_torsion(missing, references):
    grey, [eye] = frame(Pose())
    assert torsions(grey, [replace(eye, **{missing: None})], references) == [None]


def test_a_shut_eye_has_no_torsion(references):
    grey, [eye] = frame(Pose())
    assert torsions(grey, [ShutEye(eye.place, 1.0)], references) == [None]


@pytest.mark.parametrize("noise", [0, 4])
def test_an_iris_without_texture_has_no_torsion_after_its_first_frame(noise):
    _, eyes = frame(Pose())
    rng = np.random.default_rng(0)
    meter = TorsionMeter()
    greys = np.rint(rng.normal(90, noise, (2, *BLACK.shape))).astype(np.uint8)
    meter(greys[0], eyes)
    assert meter(greys[1], eyes) == [None]


def test_a_meter_counts_from_its_first_open_frame():
    meter = TorsionMeter()
    meter(BLACK, [])
    assert meter(*frame(Pose(torsion=2))) == [0]
    assert meter(*frame(Pose())) == [pytest.approx(-2, abs=0.1)]


def test_a_frame_that_does_not_match_starts_no_new_count():
    meter = TorsionMeter()
    meter(*frame(Pose()))
    assert meter(*frame(Pose(), identity=2)) == [None]


def test_two_eyes_each_keep_their_reference():
    def both(left, right):
        grey = np.hstack([frame(left)[0], frame(right, identity=2)[0]])
        shift = np.array([[1.0, 0, -320], [0, 1, 0]])
        first = frame(left)[1][0].to_full_size(np.eye(2, 3), grey.shape)
        second = frame(right, identity=2)[1][0].to_full_size(shift, grey.shape)
        return grey, [first, second]

    meter = TorsionMeter()
    meter(*both(Pose(), Pose()))
    found = meter(*both(Pose(torsion=2), Pose(torsion=-3)))
    assert found == pytest.approx([2, -3], abs=0.1)


def test_the_search_for_references_passes_over_a_dark_start_and_then_stops():
    grey, eyes = frame(Pose(torsion=2))
    greys = iter([None, *[BLACK] * 400, *[grey] * 500])
    found = find_references(greys, lambda each: eyes if each is grey else [])
    assert torsions(*frame(Pose()), found) == [pytest.approx(-2, abs=0.1)]
    assert len(list(greys)) > 400


def test_references_can_be_sent_to_a_worker(references):
    sent = pickle.loads(pickle.dumps(references))
    later = frame(Pose(torsion=2))
    assert torsions(*later, sent) == torsions(*later, references)
