"""Recordings of eyes that are constructed, so that the truth is known."""

from dataclasses import replace

import numpy as np
import pytest

from iriskit import Ellipse, Eye, Parabola
from iriskit.batch.progress.rows import pack_rows, unpack_rows
from iriskit.eye import ShutEye
from iriskit.io.video import Frame
from iriskit.masks import Masks
from iriskit.measurements.millimetres import Scale
from iriskit.tracking import joining
from iriskit.tracking.frames import VideoOptions, rows_of_frame
from iriskit.tracking.gaze import Gaze
from iriskit.tracking.joining import join_frames

GREY = np.zeros((400, 1000), np.uint8)
MASKS = Masks.from_labels(GREY)
OPTIONS = VideoOptions({}, Scale(iris_mm=12), frame_rate=30)
file_and_camera = pytest.mark.parametrize("live", [False, True])


def eye_at(x=200, radius=50, **changes):
    limbus = Ellipse(x, 200, radius, radius)
    pupil = Ellipse(x, 200, radius / 3, radius / 3)
    return replace(Eye(pupil, limbus, None, None, MASKS, 0.9), **changes)


def shut_at(x=200):
    return ShutEye(eye_at(x).limbus, 0.9)


def frames_of(sightings):
    for number, seen in enumerate(sightings):
        rows = rows_of_frame("a", number, Frame(None, GREY), seen, OPTIONS)
        yield unpack_rows(pack_rows(rows), "a")  # as they come from the progress file


def joined(sightings, *, live=False, options=OPTIONS):
    return list(join_frames(frames_of(sightings), options, live=live))


def test_each_known_eye_has_a_row_in_each_frame():
    both = [eye_at(200), eye_at(700)]
    rows = joined([both] * 5 + [[shut_at(200), eye_at(700)], [eye_at(700)], [], both])[10:]
    assert [row.eye for row in rows] == [0, 1] * 4
    assert [row.state for row in rows[::2]] == ["closed", "lost", "lost", "open"]
    assert [row.state for row in rows[1::2]] == ["open", "open", "lost", "open"]
    assert [row.blink for row in rows[::2]] == [1, 1, 1, 0]
    assert [row.blink for row in rows[1::2]] == [0, 0, 0, 0]


def test_rows_are_in_the_order_of_the_eyes_numbers():
    _, first, second = joined([[eye_at(700)], [eye_at(200), eye_at(700)]])
    assert first.limbus.x == 700
    assert second.eye == 1


def test_what_was_once_taken_for_an_eye_is_not_missed_ever_after():
    rows = joined([[eye_at(200), eye_at(900)]] + [[eye_at(200)]] * 9)
    assert [row.frame for row in rows if row.eye == 1] == [0]


def test_a_side_does_not_flicker():
    sides = ["right", None, *["left"] * 8, None]
    rows = joined([[eye_at(side=side)] for side in sides] + [[]])
    assert {row.side for row in rows} == {"left"}


def test_a_split_vote_gives_no_side():
    rows = joined([[eye_at(side=side)] for side in ["right", "left"] * 9])
    assert {row.side for row in rows} == {None}


def test_a_camera_gives_a_side_once_it_is_sure_and_keeps_it():
    rows = joined([[eye_at(side=side)] for side in ["left"] * 5 + ["right"] * 30], live=True)
    assert [row.side for row in rows] == [None] * 4 + ["left"] * 31


@pytest.mark.parametrize(
    ("own", "sides"),
    [
        ([None, None], ["right", "left"]),
        (["left", "right"], ["left", "right"]),  # two cameras' pictures, side by side
        (["left", "left"], [None, None]),
    ],
)
def test_a_pair_has_two_sides_or_none(own, sides):
    rows = joined([[eye_at(200, side=own[0]), eye_at(700, side=own[1])]])
    assert [row.side for row in rows] == sides


@file_and_camera
def test_a_wavering_limbus_leaves_the_scale_alone(live):
    radii = np.random.default_rng(0).normal(50, 0.3, 200)
    rows = joined([[eye_at(radius=radius)] for radius in radii], live=live)
    assert len({row.mm_per_pixel for row in rows}) == 1
    assert rows[0].mm_per_pixel == pytest.approx(0.12, rel=0.01)


@file_and_camera
@pytest.mark.parametrize(
    "poor_view",
    [
        {"limbus": Ellipse(200, 200, 60, 42)},
        {"limbus": Ellipse(200, 200, 44, 44), "upper_lid": Parabola(200, 182, 0)},
        {"limbus": None, "looked_at": Ellipse(200, 200, 70, 70)},
    ],
    ids=["from the side", "under a lid", "unseen"],
)
def test_a_poor_view_of_the_limbus_changes_no_millimetres(poor_view, live):
    rows = joined([[eye_at()]] * 90 + [[eye_at(**poor_view)]] * 60, live=live)
    assert [row.pupil_diameter_mm for row in rows] == pytest.approx([4] * 150)


@file_and_camera
def test_the_scale_follows_an_eye_that_comes_closer(live):
    rows = joined([[eye_at(radius=radius)] for radius in np.linspace(40, 60, 300)], live=live)
    assert [row.pupil_diameter_mm for row in rows] == pytest.approx([4] * 300, rel=0.025)


def test_a_rodents_pupil_gets_no_millimetres_from_a_limbus_seen_by_mistake():
    mouse = eye_at(limbus=None, looked_at=eye_at().limbus)
    rows = joined([[eye_at()]] * 2 + [[mouse]] * 30)
    assert {row.pupil_diameter_mm for row in rows} == {None}
    assert {row.eye for row in rows} == {0}
    assert rows[-1].pupil_diameter == pytest.approx(100 / 3)


def test_a_files_rows_do_not_wait_for_its_end(monkeypatch):
    monkeypatch.setattr(joining, "_FRAMES_AHEAD", 10)
    frames = frames_of([[eye_at()]] * 30)
    next(join_frames(frames, OPTIONS, live=False))
    assert next(frames)[0].frame == 11


def test_gaze_corrects_the_millimetres_and_leaves_the_pixels(monkeypatch):
    def with_gaze(rows, observation_of, live):
        return ((row, observation_of(row) and Gaze(20, -5, 1.1)) for row in rows)

    monkeypatch.setattr(joining, "with_gaze", with_gaze)
    seen, shut = joined([[eye_at()], [shut_at()]], options=replace(OPTIONS, gaze=True))
    assert seen.gaze_x_degrees == 20
    assert seen.gaze_y_degrees == -5
    assert seen.pupil_diameter_mm == pytest.approx(4.4)
    assert seen.pupil_diameter == pytest.approx(100 / 3)
    assert shut.gaze_x_degrees is None
