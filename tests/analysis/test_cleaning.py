import numpy as np
import pytest

from iriskit import analyze

SIZE = "pupil_diameter_mm"


@pytest.fixture
def steady(reflex):
    return reflex(starts=())


@pytest.mark.parametrize("rate", [10, 30, 200])
def test_a_brisk_reflex_in_a_quiet_recording_is_no_artefact(recording, reflex, rate):
    sizes = reflex(seconds=20, rate=rate, amplitude=2.5, noise=0)
    np.testing.assert_array_equal(analyze(recording(sizes, rate)).trace[SIZE], sizes)


def test_noise_alone_loses_no_samples(recording, reflex):
    assert analyze(recording(reflex(noise=0.1))).summary["share_lost"] == 0


def test_a_spike_is_filled_over_with_its_neighbours(recording, steady):
    steady[100] += 0.5
    trace = analyze(recording(steady)).trace
    assert np.flatnonzero(trace["is_filled"]).tolist() == [99, 100, 101]
    assert trace[SIZE][100] == pytest.approx(6, abs=0.02)


def test_the_slow_inside_of_a_cluster_goes_too(recording, reflex):
    sizes = reflex(starts=(), rate=200)
    sizes[300:325] += 1
    assert analyze(recording(sizes, 200)).trace[SIZE].max() < 6.05


def test_a_blink_is_listed_and_filled_with_its_margins(recording, steady):
    blink = np.isin(np.arange(360), range(120, 132))
    analysis = analyze(recording(steady, blink=blink))
    assert analysis.blinks["start_s"] == pytest.approx([2])
    assert analysis.blinks["end_s"] == pytest.approx([2.2])
    assert np.flatnonzero(analysis.trace["is_filled"]).tolist() == list(range(114, 138))
    assert analysis.summary["share_blink"] == pytest.approx(12 / 360)
    assert analysis.summary["share_lost"] == pytest.approx(24 / 360)


def test_a_long_closure_is_no_blink_and_stays_empty(recording, steady):
    steady[120:240] = np.nan
    analysis = analyze(recording(steady, state=np.where(np.isnan(steady), "closed", "open")))
    assert len(analysis.blinks["start_s"]) == 0
    assert np.flatnonzero(np.isnan(analysis.trace[SIZE])).tolist() == list(range(114, 246))
    assert not analysis.trace["is_filled"].any()
    assert analysis.summary["share_closed"] == pytest.approx(1 / 3)


def test_nothing_is_filled_beyond_the_first_sample(recording, steady):
    steady[:2] = np.nan
    assert np.isnan(analyze(recording(steady)).trace[SIZE][:2]).all()


def test_dropped_frames_are_a_gap(recording, steady):
    rows = recording(steady)
    analysis = analyze(rows[:120] + rows[240:])
    assert analysis.trace["time_s"] == pytest.approx(np.arange(360) / 60)
    assert np.isnan(analysis.trace[SIZE][120:240]).all()
    assert analysis.summary["share_dropped"] == pytest.approx(1 / 3)
    assert analysis.summary["share_unseen"] == 0


def test_an_eye_that_is_not_found_is_no_dropped_frame(recording, steady):
    steady[120:240] = np.nan
    summary = analyze(recording(steady)).summary
    assert summary["share_unseen"] == pytest.approx(1 / 3)
    assert summary["share_dropped"] == 0


def test_an_uneven_camera_loses_nothing(recording, steady):
    times = np.cumsum(np.resize([0.01, 0.01, 0.01, 0.04], 360))
    summary = analyze(recording(steady, time_s=times)).summary
    assert summary["share_lost"] == 0
    assert summary["frame_rate"] == pytest.approx(4 / 0.07, rel=0.01)


def test_a_long_step_drops_frames_however_often_it_comes(recording, steady):
    times = np.cumsum(np.resize([0.01, 0.01, 0.01, 0.17], 360))
    summary = analyze(recording(steady, time_s=times)).summary
    assert summary["share_dropped"] == pytest.approx(0.8, abs=0.01)


def test_the_low_pass_holds_its_frequency_where_the_camera_slows(recording):
    times = np.cumsum(np.repeat([0.01, 0.04], [600, 200]))
    slow = 5 + 0.1 * np.sin(2 * np.pi * 2 * times)
    smooth = analyze(recording(slow, time_s=times), low_pass_hz=4).trace[SIZE]
    assert smooth[50:-20] == pytest.approx(slow[50:-20], abs=0.01)


def test_a_sample_alone_in_a_gap_is_not_trusted(recording, steady):
    steady[[*range(100, 120), *range(121, 150)]] = np.nan
    assert np.isnan(analyze(recording(steady), margin_s=0).trace[SIZE][120])


def test_the_low_pass_removes_a_ripple_and_delays_nothing(recording):
    times = np.arange(600) / 60
    slow = 5 + 0.5 * np.sin(3 * times)
    rippled = slow + 0.02 * np.sin(2 * np.pi * 12 * times)
    smooth = analyze(recording(rippled), low_pass_hz=4).trace[SIZE]
    assert smooth[30:-30] == pytest.approx(slow[30:-30], abs=0.002)
