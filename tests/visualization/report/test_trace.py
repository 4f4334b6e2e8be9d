from iriskit.measurements.millimetres import Scale
from iriskit.measurements.rows import eye_row
from iriskit.visualization.report.trace import Trace


def test_a_long_trace_is_bounded_and_keeps_its_extremes(eye):
    row = eye_row("", 0, eye, Scale())._replace(frame=0, time_s=0, blink=0)
    trace = Trace(row)
    for number in range(30_000):
        size = 8.0 if number == 12_345 else 4.0
        trace.add(row._replace(frame=number, time_s=number / 100, pupil_diameter_mm=size))
    panel = trace.layout().panels[0]
    assert 1000 <= panel.lines[0].count("V") <= 2000
    assert panel.lines[0].count(f"V{panel.y.position(8)}") == 1
