import pytest
from hypothesis import given
from hypothesis import strategies as st

from iriskit import Ellipse
from iriskit.measurements.rows import Row
from iriskit.tracking.blinks import mark_blinks

# A letter for each frame: its status, state and openness.
KINDS = {
    "O": ("ok", "open", 0.9),
    "o": ("ok", "open", 0.4),
    "P": ("ok", "partial", 0.8),
    "p": ("ok", "partial", 0.3),
    "h": ("ok", "partial", 0.7),
    "m": ("ok", "partial", 0.62),
    "l": ("ok", "partial", 0.55),
    "c": ("no_eye", "closed", None),
    "-": ("no_eye", "lost", None),
    "x": ("unreadable", "lost", None),
}


def frames(*eyes, rate=10):
    for number, letters in enumerate(zip(*eyes, strict=True)):
        time = rate and number / rate
        yield [
            Row(None, eye, status, state=state, openness=openness, frame=number, time_s=time)
            for eye, (status, state, openness) in enumerate(map(KINDS.get, letters))
        ]


def blinks_of(rows, eye=0):
    return "".join("^" if row.blink else "." for row in rows if row.eye == eye)


@pytest.mark.parametrize(
    ("letters", "blinks"),
    [
        ("OcO", ".^."),
        ("OP-c-PO", ".^^^^^."),  # with the frames that flank it
        ("O--O", "...."),  # a covered camera
        ("OPPO", "...."),  # a lid that touches the pupil
        ("OppO", ".^^."),  # a lid that comes down over it
        ("Oo--O", "..^^."),  # an engine that cannot see shut lids, but saw them fall
        ("O--oO", ".^^.."),  # or rise
        ("oo--o", "....."),  # a narrow eye is not a shutting one
        ("OcocO", ".^^^."),  # one mistaken frame does not make two blinks
        ("OcppcO", ".^^^^."),
        ("OcPPcO", ".^.^^."),  # but a pupil that shows for longer does
        ("OPhmlcclO", "........."),  # a glance down, which the lids follow slowly
        ("cOc", "..."),  # nothing tells how long these last
        ("OcxcO", "....."),
        ("O" + "c" * 15 + "O", "." * 17),
        ("O" + "c" * 2 + "-" * 13 + "O", "." * 17),
        ("O" + "p" * 15 + "cp", "." * 16 + "^."),  # a drooping lid, and a blink of it
        ("Oc" + "p" * 15, ".^" + "." * 15),
    ],
)
def test_a_blink_is_a_short_closing_that_was_seen(letters, blinks):
    assert blinks_of(mark_blinks(frames(letters))) == blinks


def test_an_eye_cannot_open_and_shut_again_within_one_quick_frame():
    assert blinks_of(mark_blinks(frames("OpOccOO", rate=60))) == ".^^^^.."


def test_lids_that_come_down_and_leave_the_pupil_in_view_are_no_blink():
    pupil = Ellipse(50, 50, 10, 10)
    with_pupils = ([row._replace(pupil=pupil)] for (row,) in frames("OppO"))
    assert blinks_of(mark_blinks(with_pupils)) == "...."


def test_a_wink_is_that_eyes_blink():
    rows = list(mark_blinks(frames("OccOOO", "OOOOcO")))
    assert blinks_of(rows, eye=0) == ".^^..."
    assert blinks_of(rows, eye=1) == "....^."


def test_the_rows_of_a_long_closure_do_not_wait_for_its_end():
    source = frames("O" + "c" * 50)
    rows = mark_blinks(source)
    assert [next(rows).frame for _ in range(20)] == list(range(20))
    assert next(source)[0].frame == 20


@given(st.text(list(KINDS), max_size=80), st.sampled_from([None, 2, 30]))
def test_marking_blinks_keeps_every_row_in_order(letters, rate):
    given_rows = [row for rows in frames(letters, letters[::-1], rate=rate) for row in rows]
    rows = mark_blinks(frames(letters, letters[::-1], rate=rate))
    assert [row._replace(blink=None) for row in rows] == given_rows
