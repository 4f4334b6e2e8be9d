from iriskit.measurements.rows import empty_row
from iriskit.visualization.report.trace import Trace
from iriskit.visualization.report.trace_plot import TracePlot

UNSEEN = empty_row("", "no_eye")


def trace_of(frames):
    """`frames` has the rows of each frame."""
    rows = [row._replace(frame=number) for number, rows in enumerate(frames) for row in rows]
    trace = Trace(rows[0])
    for row in rows:
        trace.add(row)
    return trace


def test_a_long_trace_is_bounded_and_keeps_its_extremes(found):
    frames = [[found._replace(pupil_diameter_mm=4.0)]] * 10_000
    frames[4321] = [found._replace(pupil_diameter_mm=8.0)]
    panel = TracePlot(trace_of(frames)).panels[0]
    assert 750 <= panel.lines[0].count("V") <= 1500
    assert panel.lines[0].count(f"V{panel.y.position(8)}") == 1


def test_blinks_closures_and_gaps_are_told_apart_for_each_eye(found):
    other = found._replace(eye=1)
    blink = UNSEEN._replace(eye=0, state="closed", blink=1)
    closed = UNSEEN._replace(eye=0, state="closed", blink=0)
    lost = UNSEEN._replace(eye=0, state="lost", blink=0)
    trace = trace_of([[row, other] for row in (found, blink, closed, lost)])
    first, second = TracePlot(trace).lanes
    assert first.marks["blink"] == "M25 0H50V1H25z"
    assert first.marks["closed"] == "M50 0H75V1H50z"
    assert first.marks["lost"] == "M75 0H100V1H75z"
    assert not any(second.marks.values())
    assert trace.frames_with_eye == 4


def test_a_blink_of_both_eyes_counts_once(found):
    open_frame = [found, found._replace(eye=1)]
    blink = [row._replace(blink=1) for row in open_frame]
    wink = [open_frame[0], blink[1]]
    assert trace_of([open_frame, blink, blink, open_frame, wink, wink]).blinks == 2


def test_without_millimetres_the_pupil_is_in_pixels(found):
    mouse = found._replace(limbus=None, pupil_diameter_mm=None, openness=None)
    (panel,) = TracePlot(trace_of([[mouse]])).panels
    assert panel.quantity.column == "pupil_diameter"


def test_without_a_pupil_only_the_openness_is_plotted(found):
    dark = found._replace(pupil=None, pupil_diameter=None, pupil_diameter_mm=None)
    (panel,) = TracePlot(trace_of([[dark]])).panels
    assert panel.quantity.column == "openness"


def test_a_video_without_an_eye_is_all_lost():
    (lane,) = TracePlot(trace_of([[UNSEEN]] * 2)).lanes
    assert lane.marks["lost"] == "M0 0H100V1H0z"
