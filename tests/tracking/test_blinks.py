import pytest
from hypothesis import given
from hypothesis import strategies as st

from iriskit.measurements.rows import Row
from iriskit.tracking.blinks import mark_blinks


def frames(opennesses, rate=10):
    for number, openness in enumerate(opennesses):
        if openness is None:
            row = Row(file=None, eye=None, status="no_eye")
        else:
            row = Row(file=None, eye=0, status="ok", openness=openness)
        yield [row._replace(frame=number, time_s=rate and number / rate)]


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
    assert [row.frame for row in mark_blinks(frames(opennesses)) if row.blink] == blinks


@given(st.lists(st.none() | st.floats(0, 1), max_size=80), st.sampled_from([None, 2, 30]))
def test_marking_blinks_keeps_every_row_in_order(opennesses, rate):
    rows = list(mark_blinks(frames(opennesses, rate)))
    assert [row.openness for row in rows] == opennesses
