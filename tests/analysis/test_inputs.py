import subprocess
import sys

import numpy as np
import pytest

from iriskit import InvalidFile, analyze

SIZE = "pupil_diameter_mm"


@pytest.fixture
def rows(recording, reflex):
    return recording(reflex())


@pytest.fixture
def events(tmp_path):
    def save(text):
        path = tmp_path / "events.csv"
        path.write_bytes(text.encode())
        return path

    return save


def test_results_that_a_spreadsheet_sorted_and_saved_read_the_same(rows, saved):
    path = saved(rows)
    expected = analyze(path.parent).trace
    header, *lines = path.read_text().replace(",", ";").replace(".", ",").splitlines()
    path.write_text("\r\n".join([header, *reversed(lines)]), encoding="utf-8-sig")
    np.testing.assert_array_equal(analyze(path).trace[SIZE], expected[SIZE])


def test_a_blink_of_version_2_has_no_eye_and_counts_for_those_in_view(rows, recording):
    for row in rows[200:210]:
        row.update(eye=None, blink=1, pupil_diameter=None, pupil_diameter_mm=None)
    blinks = analyze(rows + recording([4] * 50, eye=1)).blinks
    assert blinks["eye"].tolist() == [0]
    assert blinks["start_s"] == pytest.approx([200 / 60])


def test_version_1_is_refused_with_the_cause(saved):
    with pytest.raises(InvalidFile, match="a release that read no video"):
        analyze(saved([{"file": "eye.png", "eye": 0, "pupil_radius": 30}]))


def test_stills_are_passed_over(rows):
    still = rows[0] | {"file": "eye.png", "frame": None, "time_s": None}
    assert analyze([still, *rows]).summary["file"].tolist() == ["eye.mp4"]
    with pytest.raises(InvalidFile, match="--sequence"):
        analyze([still])


def test_a_recording_without_times_is_refused(recording):
    with pytest.raises(InvalidFile, match=r"eye\.mp4 has no time_s.*--frame-rate"):
        analyze(recording([4] * 9, time_s=None))


@pytest.mark.parametrize(
    ("row", "cells", "message"),
    [
        (50, {"time_s": 0.1}, "line 52: time_s goes from 0.816667 to 0.1"),
        (359, {"time_s": 1e9}, "line 361: .* frames are missing"),
        (50, {"frame": 49}, "line 52: it has the file, eye and frame of line 51"),
        (50, {SIZE: "4 Jan"}, "line 52: pupil_diameter_mm is '4 Jan'"),
    ],
)
def test_a_bad_row_is_named(rows, saved, row, cells, message):
    rows[row].update(cells)
    with pytest.raises(InvalidFile, match=message):
        analyze(saved(rows))


@pytest.mark.parametrize(
    "text",
    [
        "onset\tduration\ttrial_type\n1.5\tn/a\tflash\n",
        "\ufeffStudy 3;;\r\n\r\nOnset;Duration;Trial Type\r\n1,500;0,1;flash\r\n;;\r\n",
        '"trial_type","onset"\n"flash","1,5"\n',
    ],
)
def test_events_read_the_same_however_they_were_saved(rows, events, text):
    responses = analyze(rows, events=events(text)).responses
    assert responses["onset_s"].tolist() == [1.5]
    assert responses["trial_type"].tolist() == ["flash"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("onset\n1\n1500\n", r"line 3: the onset 1500.0 is outside eye\.mp4"),
        ("onset\n-1\n", "line 2: the onset -1.0 is outside"),
        ("onset\n2\n1\n", "line 3: the onset runs backward"),
        ("onset\n1\nn/a\n", "line 3: it has no onset"),
        ("onset;duration\n1,250;1\n", "line 2: 1,250 could be 1.250 or 1250"),
        ("onset;duration\n1.250;0,5\n", "line 2: 1.250 could be 1.250 or 1250"),
        ("onset,file\n1,other.mp4\n", "line 2: no recording is called 'other.mp4'"),
        ("onset\n", "lists no event"),
    ],
)
def test_a_bad_event_is_named(rows, events, text, message):
    with pytest.raises(InvalidFile, match=message):
        analyze(rows, events=events(text))


def test_events_go_to_the_recordings_that_they_name(recording, reflex):
    rows = recording(reflex(), file="ann/eye.mp4") + recording(reflex(), file="bo\\eye.mp4")
    listed = [{"onset": 2, "file": "ann/eye"}, {"onset": 1, "file": "bo/eye.mp4"}, {"onset": 3}]
    assert analyze(rows, events=listed).responses["onset_s"].tolist() == [2, 3, 1, 3]
    with pytest.raises(InvalidFile, match="Give more of its path"):
        analyze(rows, events=[{"onset": 1, "file": "eye.mp4"}])


@pytest.mark.parametrize("onset", [1, 1001])
def test_onsets_may_count_from_the_first_frame_or_share_its_clock(recording, reflex, onset):
    responses = analyze(recording(reflex(), start=1000), events=[{"onset": onset}]).responses
    assert responses["latency_s"] == pytest.approx([0.25], abs=0.025)


def test_where_both_clocks_fit_the_user_chooses(recording, reflex):
    rows = recording(reflex(), start=0.5)
    with pytest.raises(InvalidFile, match="--onsets"):
        analyze(rows, events=[{"onset": 1}])
    assert analyze(rows, events=[{"onset": 1}], onsets="first_frame").responses["onset_s"] == 1.5


def test_the_difference_is_the_left_eye_less_the_right(recording):
    rows = recording([4] * 60, side="right") + recording([4.5] * 60, eye=1, side="left")
    assert analyze(rows).difference["difference_mm"] == pytest.approx([0.5] * 60)


def test_two_files_are_one_person_only_if_paired(recording):
    ramp = 4 + np.arange(60) / 600
    rows = recording(ramp[::2], 30, file="l.mp4") + recording(ramp + 1, file="r.mp4")
    assert len(analyze(rows, left="l", right="r").difference["time_s"]) == 0
    paired = analyze(rows, left="l", right="r", pair=True)
    assert paired.difference["difference_mm"] == pytest.approx([-1] * 30)


def test_the_pixels_of_two_cameras_are_not_subtracted(recording):
    rows = [row for file in "lr" for row in recording([4] * 9, file=file, pupil_diameter_mm=None)]
    assert len(analyze(rows, left="l", right="r", pair=True).difference["time_s"]) == 0


@pytest.mark.parametrize(
    "options", [{"epoch_s": 3000}, {"margin_s": -1}, {"low_pass_hz": 30}, {"least_measured": 50}]
)
def test_an_impossible_parameter_is_named(rows, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        analyze(rows, **options)


def test_importing_iriskit_loads_neither_matplotlib_nor_the_filters_of_scipy():
    # Numba itself imports the bare package `scipy`, to check its version.
    check = "assert not {'matplotlib', 'scipy.signal', 'scipy.ndimage'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", f"import sys, iriskit.cli; {check}"], check=True)


def test_a_frame_that_repeats_a_time_is_left_out_with_a_note(recording, reflex):
    sizes = reflex()
    times = np.append(0, np.arange(359) / 60)
    analysis = analyze(recording(sizes, time_s=times))
    np.testing.assert_array_equal(analysis.trace["pupil_diameter_mm"], np.delete(sizes, 1))
    assert "the time of the one before: 1." in analysis.notes[0]


def test_times_that_a_spreadsheet_rounded_are_refused(recording, reflex):
    with pytest.raises(InvalidFile, match=r"row 2: time_s goes from 0\.0 to 0\.0"):
        analyze(recording(reflex(), time_s=np.round(np.arange(360) / 60, 1)))
