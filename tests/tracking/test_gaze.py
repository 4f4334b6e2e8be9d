import functools
import itertools
import math
import pickle
from dataclasses import replace

import cv2
import numpy as np
import pytest

from iriskit.geometry.shapes import Ellipse
from iriskit.synthetic.eyeball import Camera, Eyeball, EyeballRenderer, Pose
from iriskit.tracking import cornea
from iriskit.tracking.gaze import GazeEstimator, Observation, with_gaze

CAMERA = Camera((256, 224), 340, (2.0, -1.0, 42.0))
EYEBALL = Eyeball.of(2)
PIXELS_PER_MM = 10.5  # at the iris
RATE = 5  # frames a second, each of another fixation
TARGETS = [Pose(x, y) for x in (-30, -15, 0, 15, 30) for y in (-20, 0, 20)]


@functools.cache
def seen_at(pose):
    """The ray-traced pupil's ellipse. Its hull mends the bites that glints take."""
    picture = cv2.resize(EyeballRenderer(EYEBALL, CAMERA)(pose), None, fx=4, fy=4)
    contours, _ = cv2.findContours(
        (picture < 45).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE
    )
    hull = cv2.convexHull(max(contours, key=cv2.contourArea))
    (x, y), (width, height), degrees = cv2.fitEllipse(hull)
    pupil = Ellipse((x - 1.5) / 4, (y - 1.5) / 4, width / 8, height / 8, math.radians(degrees))
    return Observation(pupil, None, None, CAMERA.size)


def looking(seconds):
    order = np.random.default_rng(0).integers(len(TARGETS), size=seconds * RATE)
    return [TARGETS[index] for index in order]


def recording(poses, shift_mm=lambda seconds: 0j):
    observations = []
    for number, pose in enumerate(poses):
        seen = seen_at(pose)
        shift = PIXELS_PER_MM * shift_mm(number / RATE)
        pupil = replace(seen.pupil, x=seen.pupil.x + shift.real, y=seen.pupil.y + shift.imag)
        observations.append(seen._replace(pupil=pupil, seconds=number / RATE))
    return observations


def shaken(observations):
    """With the noise of a poor camera, in pixels."""
    rng = np.random.default_rng(1)
    for seen in observations:
        pupil = seen.pupil
        x, y, a, b = rng.normal([pupil.x, pupil.y, pupil.a, pupil.b], 0.3)
        yield seen._replace(pupil=Ellipse(x, y, a, b, pupil.angle))


def gazes(observations, **options):
    options = {"focal_length": CAMERA.focal_length} | options
    return [gaze for _, gaze in with_gaze(observations, lambda seen: seen, **options)]


def errors(found, poses):
    """Degrees; NaN where there is no gaze."""
    pairs = zip(found, poses, strict=True)
    return np.array([math.dist(gaze[:2], pose[:2]) if gaze else np.nan for gaze, pose in pairs])


def test_the_schematic_pupil_is_as_round_as_people_s():
    # Measured on people, the short axis is about cos(slant / 1.12) of the long one.
    seen = cornea.appearance(np.array([3.0, 6.0, 8.0]))
    assert np.exp(-seen.ovalness) == pytest.approx(np.cos(seen.slant / 1.12), abs=0.015)


def test_every_frame_of_a_file_has_its_gaze():
    poses = looking(10)
    assert errors(gazes(recording(poses)), poses).mean() < 1.5


def test_the_limbus_stands_in_for_an_unknown_focal_length():
    # A margin around the picture makes the usual focal length far too long.
    poses = looking(10)
    observations = []
    for seen, pose in zip(recording(poses), poses, strict=True):
        height = EYEBALL.pivot_depth - EYEBALL.limbus_depth
        away = CAMERA.pivot[2] + height * pose.direction[2]
        axis = CAMERA.focal_length * EYEBALL.limbus_radius / away
        pupil = replace(seen.pupil, x=seen.pupil.x + 400, y=seen.pupil.y + 400)
        limbus = Ellipse(*pupil.centre, axis, axis * pupil.b / pupil.a, pupil.angle)
        observations.append(Observation(pupil, limbus, seen.seconds, (1056, 1024)))
    assert errors(gazes(observations, focal_length=None), poses).mean() < 1.5


def test_a_live_gaze_is_empty_until_the_eye_has_moved():
    poses = [Pose(15, 0)] * 50 + looking(15)
    found = gazes(recording(poses), live=True)
    assert not any(found[:50])
    assert errors(found, poses)[-25:].mean() < 1.5


@pytest.mark.parametrize(("live", "most_read"), [(True, 1), (False, 31 * RATE)])
def test_items_are_held_back_no_longer_than_promised(live, most_read):
    observations = recording(looking(60))
    source = iter(observations)
    next(with_gaze(source, lambda seen: seen, live=live))
    assert len(observations) - len(list(source)) <= most_read


def test_items_without_a_pupil_keep_their_place():
    observations = recording(looking(6))
    observations[3] = None
    pairs = list(with_gaze(observations, lambda seen: seen))
    assert [item for item, _ in pairs] == observations
    assert pairs[3][1] is None


def test_each_eye_has_a_model_of_its_own():
    poses = looking(10)
    other = [seen._replace(eye=1) for seen in recording(poses, lambda _: 5 + 0j)]
    found = gazes(itertools.chain(*zip(recording(poses), other, strict=True)))
    np.testing.assert_allclose(found[::2], gazes(recording(poses)), atol=1e-6)


def sway(seconds):
    return 8 * complex(math.sin(seconds), math.sin(1.7 * seconds))


@pytest.mark.parametrize(
    ("poses", "shift_mm"),
    [([Pose(30, 0)] * 100, lambda _: 0j), ([Pose(30, 0)] * 100, sway), (looking(20), sway)],
    ids=["a still eye", "a picture that slides", "a free head"],
)
@pytest.mark.parametrize("focal_length", [None, CAMERA.focal_length])
def test_there_is_no_gaze_where_the_model_does_not_hold(poses, shift_mm, focal_length):
    assert not any(gazes(shaken(recording(poses, shift_mm)), focal_length=focal_length))


def test_a_headset_that_slips_is_followed():
    poses = looking(35)
    found = gazes(recording(poses, lambda seconds: 2j * (seconds > 15)), live=True)
    assert errors(found, poses)[-5 * RATE :].mean() < 2


def test_bad_ellipses_have_no_gaze_and_spoil_no_other():
    poses = looking(20)
    observations = recording(poses)
    for number in range(0, len(poses), 7):
        pupil = observations[number].pupil
        observations[number] = observations[number]._replace(pupil=replace(pupil, b=pupil.b * 0.6))
    degrees = errors(gazes(observations), poses)
    assert np.isnan(degrees[::7]).all()
    assert np.delete(degrees, slice(0, None, 7)).mean() < 1.5


def test_a_long_stare_erases_no_model_and_takes_no_memory():
    estimator = GazeEstimator(CAMERA.focal_length)
    sizes = []
    for seen in recording(looking(10) + [Pose(15, 20)] * 550):
        gaze = estimator(seen)
        sizes.append(len(pickle.dumps(estimator)))
    assert math.dist(gaze[:2], (15, 20)) < 2
    assert max(sizes[450:]) <= 1.02 * max(sizes[:450])


def test_frames_without_times_count_as_30_a_second():
    poses = [pose for pose in looking(8) for _ in range(6)]
    assert errors(gazes(seen_at(pose) for pose in poses), poses).mean() < 1.5


def test_the_size_factor_undoes_what_gaze_does_to_the_pupil():
    observations = recording(looking(10))
    axes = np.array([seen.pupil.a for seen in observations])
    corrected = axes * [gaze.size_factor for gaze in gazes(observations)]
    assert corrected.std() < axes.std() / 1.5
    assert corrected.mean() == pytest.approx(seen_at(Pose()).pupil.a, rel=0.01)


@pytest.mark.parametrize("focal_length", [0, -3, math.nan, math.inf])
def test_an_impossible_focal_length_is_refused(focal_length):
    with pytest.raises(ValueError, match="focal length"):
        GazeEstimator(focal_length)
