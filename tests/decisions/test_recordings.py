import pytest

from iriskit.decisions.decision import Decision, Span
from iriskit.decisions.drawing import DrawnEye
from iriskit.decisions.recordings import ReviewedRecording
from iriskit.geometry.shapes import Ellipse
from iriskit.measurements.rows import Row
from iriskit.review.painting import from_shapes

SHAPE = (60, 300)
LEFT = 50
RIGHT = 250


def cells(number, x=None, **fields):
    """An eye's row, with a pupil 10 pixels across at `x`, or else lost."""
    row = Row("a.mp4", number, "no_eye", state="lost", **fields)
    if x:
        shapes = {"pupil": Ellipse(x, 30, 5, 5), "limbus": Ellipse(x, 30, 20, 20)}
        row = row._replace(status="ok", state="open", pupil_diameter=10, mm_per_pixel=0.3, **shapes)
    return {name: "" if cell is None else str(cell) for name, cell in row.to_dict().items()}


def drawn(x, radius):
    eye = DrawnEye(Ellipse(x, 30, radius, radius), Ellipse(x, 30, 20, 20), is_edited=True)
    return from_shapes(eye, SHAPE)


def second_frame(eyes, first, second, column="pupil_diameter"):
    recording = ReviewedRecording({1: Decision(SHAPE, eyes, is_edited=True)}, [])
    recording.rows_of(0, first)
    return {row["eye"]: row[column] for row in recording.rows_of(1, second)}


@pytest.mark.parametrize(("left", "right"), [("0", "1"), ("1", "0")])
def test_a_decision_finds_its_eyes_however_they_are_numbered(left, right):
    rows = [cells(left, LEFT), cells(right, RIGHT)]
    sizes = second_frame((drawn(RIGHT, 8), drawn(LEFT, 6)), rows, rows)
    assert sizes == {left: "12.0", right: "16.0"}


def test_an_added_eye_fills_the_row_of_the_one_that_was_lost_there():
    first = [cells(0, LEFT), cells(1, RIGHT)]
    sizes = second_frame((drawn(RIGHT, 5),), first, [cells(0), cells(1)], "pupil_diameter_mm")
    assert sizes == {"0": "", "1": "3.0"}


def test_an_eye_that_was_never_seen_gets_a_number():
    assert second_frame((drawn(LEFT, 6),), [cells(None)], [cells(None)]) == {"0": "12.0"}


def test_a_shut_eye_has_no_size():
    rows = [cells(0, LEFT), cells(1, RIGHT)]
    eyes = DrawnEye(shut_at=Ellipse(RIGHT, 30, 20, 20)), drawn(LEFT, 6)
    assert second_frame(eyes, rows, rows, "state") == {"0": "open", "1": "closed"}


def test_opening_one_of_two_shut_eyes_makes_no_third():
    first = [cells(0, LEFT), cells(1, RIGHT)]
    eyes = DrawnEye(), DrawnEye(), drawn(LEFT, 6)
    assert second_frame(eyes, first, [cells(0), cells(1)], "state") == {"0": "open", "1": "closed"}


def test_a_moved_pupil_has_no_gaze():
    rows = [cells(0, LEFT, gaze_x_degrees=4.0)]
    assert second_frame((drawn(LEFT, 5),), rows, rows, "gaze_x_degrees") == {"0": "4.0"}
    assert second_frame((drawn(LEFT + 2, 5),), rows, rows, "gaze_x_degrees") == {"0": ""}


def test_a_false_blink_can_be_denied():
    recording = ReviewedRecording({}, [Span(1, 0, 0, "no_blink")])
    assert recording.rows_of(0, [cells(0, blink=1)])[0]["blink"] == "0"
