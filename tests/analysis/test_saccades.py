import numpy as np
import pytest

from iriskit import analyze

DURATION_S = 0.05


def gaze(rate, noise=0.03):
    """Ten degrees along half a cosine, at 1 s."""
    times = np.arange(3 * rate) / rate
    way = (1 - np.cos(np.pi * np.clip((times - 1) / DURATION_S, 0, 1))) / 2
    return 10 * way + np.random.default_rng(0).normal(0, noise, len(times))


@pytest.fixture
def saccades(recording):
    def find(x, y=0.0, rate=200, **columns):
        rows = recording(np.full(len(x), 4), rate, gaze_x_degrees=x, gaze_y_degrees=y, **columns)
        return analyze(rows).saccades

    return find


@pytest.mark.parametrize("rate", [120, 200, 500])
def test_a_known_saccade_is_measured(saccades, rate):
    found = saccades(gaze(rate), rate=rate)
    assert found["amplitude_degrees"] == pytest.approx([10], abs=0.2)
    assert found["start_s"] == pytest.approx([1], abs=0.01)
    assert found["end_s"] == pytest.approx([1 + DURATION_S], abs=0.01)
    assert found["peak_speed_degrees_per_s"] == pytest.approx([5 * np.pi / DURATION_S], rel=0.08)


def test_a_slow_camera_gives_the_amplitude_but_no_peak_speed(saccades):
    found = saccades(gaze(30), rate=30)
    assert found["amplitude_degrees"] == pytest.approx([10], abs=0.2)
    assert np.isnan(found["peak_speed_degrees_per_s"]).all()


def test_the_amplitude_is_an_angle_on_the_sphere(saccades):
    assert saccades(gaze(200), y=60.0)["amplitude_degrees"] == pytest.approx([5], abs=0.1)


def test_noise_and_a_wrong_frame_are_no_saccades(saccades):
    x = np.random.default_rng(0).normal(0, 0.4, 2000)
    x[300] = 4
    assert len(saccades(x)["start_s"]) == 0


def test_a_movement_into_a_blink_is_left_out(saccades):
    assert len(saccades(gaze(200), blink=np.isin(np.arange(600), range(225, 250)))["start_s"]) == 0


def test_without_gaze_the_count_is_unknown_and_not_zero(recording, reflex):
    analysis = analyze(recording(reflex()))
    assert np.isnan(analysis.summary["saccades"]).all()
    assert "--gaze" in analysis.notes[0]
