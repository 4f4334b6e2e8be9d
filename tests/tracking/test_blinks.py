from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from iriskit import Ellipse, Parabola
from iriskit.measurements.pupillometry import openness
from iriskit.tracking.blinks import in_sequence


def frames(opennesses, rate=10):
    for number, value in enumerate(opennesses):
        found = {
            "status": "ok",
            "eye": 0,
            "limbus_x": 0,
            "limbus_y": 0,
            "limbus_radius": 9,
            "openness": value,
        }
        row = {"status": "no_eye", "eye": None} if value is None else found
        yield [row | {"frame": number, "time_s": rate and number / rate}]


@pytest.mark.parametrize(
    ("upper", "lower", "share"), [(None, None, 1), (75, None, 0.75), (0, 110, 0.6), (130, 120, 0)]
)
def test_openness_is_the_share_of_the_iris_between_the_lids(upper, lower, share, eye):
    upper, lower = (None if y is None else Parabola(100, y, 0.001) for y in (upper, lower))
    eye = replace(eye, limbus=Ellipse(100, 100, 50, 50), upper_lid=upper, lower_lid=lower)
    assert openness(eye) == pytest.approx(share)


@pytest.mark.parametrize(
    ("opennesses", "blinks"),
    [
        ([0.9, 0.7, 0.3, None, 0.4, 0.8], [2, 3, 4]),
        ([0.4, 0.4, 0.3, 0.1, 0.4], [3]),  # a narrow eye is not a shut one
        ([None, 0.9, None], []),  # nothing tells these from an eye that comes and goes
        ([0.9, *[None] * 15, 0.9], []),
        ([0.9, *[0.3] * 15, None, 0.3], [16]),  # a squint, and a blink in it
    ],
)
def test_a_blink_is_a_short_closing(opennesses, blinks):
    assert [row["frame"] for row in in_sequence(frames(opennesses)) if row["blink"]] == blinks


@given(st.lists(st.none() | st.floats(0, 1), max_size=80), st.sampled_from([None, 2, 30]))
def test_marking_blinks_keeps_every_row_in_order(opennesses, rate):
    rows = list(in_sequence(frames(opennesses, rate)))
    assert [row.get("openness") for row in rows] == opennesses


def test_a_lone_eye_that_shows_far_away_is_the_other_one():
    sequence = list(frames([1] * 4))
    for (row,), x in zip(sequence, (0, 12, 80, 5), strict=True):
        row["limbus_x"] = x
    assert [row["eye"] for row in in_sequence(sequence)] == [0, 0, 1, 0]
