import numpy as np
import pytest

from iriskit import analyze

FLASH = [{"onset": 1, "trial_type": "flash"}]


def response(rows, events=FLASH, **options):
    return {
        name: cells[0] for name, cells in analyze(rows, events=events, **options).responses.items()
    }


@pytest.mark.parametrize("rate", [30, 60, 200])
def test_a_known_reflex_is_measured(recording, reflex, rate):
    found = response(recording(reflex(rate=rate), rate))
    assert found["baseline_mm"] == pytest.approx(6, abs=0.01)
    assert found["amplitude_mm"] == pytest.approx(1.5, rel=0.02)
    assert found["latency_s"] == pytest.approx(0.25, abs=0.025)
    assert found["peak_speed_mm_per_s"] == pytest.approx(1.5 * np.pi / 1.4, rel=0.05)
    assert found["mean_speed_mm_per_s"] == pytest.approx(1.5 / 0.7, rel=0.06)
    assert found["recovery_75_s"] == pytest.approx(0.8 * np.log(4), abs=0.06)
    assert found["reason"] is None


def test_a_sudden_start_on_a_drift_is_placed_between_frames(recording):
    times = np.arange(180) / 30
    sizes = 6 + 0.2 * times - 2 * (1 - np.exp(-np.maximum(times - 1.215, 0) / 0.25))
    assert response(recording(sizes, 30))["latency_s"] == pytest.approx(0.215, abs=0.01)


@pytest.mark.parametrize(
    ("gap", "reason"),
    [
        (slice(70, 200), "only 22% of the epoch was measured"),
        (slice(20, 55), "only 0% of the baseline was measured"),
        (slice(110, 125), "a gap hides the peak"),
        (slice(85, 125), "a gap hides the peak"),
    ],
)
def test_a_gap_gives_a_reason_and_no_number(recording, reflex, gap, reason):
    sizes = reflex()
    sizes[gap] = np.nan
    found = response(recording(sizes))
    assert found["reason"] == reason
    assert np.isnan(found["amplitude_mm"])
    assert np.isnan(found["latency_s"])


def test_a_blink_at_the_flash_costs_the_latency_but_not_the_amplitude(recording, reflex):
    found = response(recording(reflex(), blink=np.isin(np.arange(360), range(68, 78))))
    assert np.isnan(found["latency_s"])
    assert found["amplitude_mm"] == pytest.approx(1.5, rel=0.02)
    assert found["reason"] == "a gap hides the start"


@pytest.mark.parametrize(
    ("shape", "reason"),
    [
        ({"starts": (), "noise": 0.1}, "no constriction above the noise"),
        ({"starts": (), "noise": 0}, "no constriction above the noise"),
        ({"starts": (2.5,)}, "no lasting constriction within 1 s of the event"),
        ({"starts": (0.9,)}, "the constriction began before the event"),
    ],
)
def test_what_is_no_reflex_gets_no_amplitude(recording, reflex, shape, reason):
    found = response(recording(reflex(**shape)))
    assert found["reason"] == reason
    assert np.isnan(found["amplitude_mm"])


def test_a_response_ends_at_the_next_event(recording, reflex):
    rows = recording(reflex(starts=(1.25, 2.65)))
    found = response(rows, [{"onset": 1}, {"onset": 2.4}])
    assert found["amplitude_mm"] == pytest.approx(1.5, rel=0.02)
    assert found["reason"] == "not seen to recover by 75%"


def test_a_constriction_that_is_cut_short_has_no_amplitude(recording, reflex):
    assert np.isnan(response(recording(reflex()), epoch_s=0.6)["amplitude_mm"])


def test_a_slow_camera_gives_no_latency(recording, reflex):
    found = response(recording(reflex(rate=10), 10))
    assert np.isnan(found["latency_s"])
    assert found["amplitude_mm"] == pytest.approx(1.5, rel=0.05)


def test_a_condition_averages_its_usable_epochs(recording):
    sizes = np.repeat([5, 4.9, 5, 4.7, 5, np.nan, 5, 5.1], 60)
    events = [{"onset": 2 * number + 1, "trial_type": kind} for number, kind in enumerate("aaab")]
    conditions = analyze(recording(sizes), events=events, epoch_s=0.8).conditions
    halfway = np.isclose(conditions["time_s"], 0.5)
    assert conditions["trial_type"][halfway].tolist() == ["a", "b"]
    assert conditions["epochs"][halfway].tolist() == [2, 1]
    assert conditions["mean_change_mm"][halfway] == pytest.approx([-0.2, 0.1])
    assert conditions["standard_error_mm"][halfway] == pytest.approx([0.1, np.nan], nan_ok=True)


def test_pixels_never_stand_under_the_name_of_millimetres(recording, reflex):
    analysis = analyze(recording(reflex(), pupil_diameter_mm=None), events=FLASH)
    assert analysis.responses["amplitude_px"] == pytest.approx([30], rel=0.02)
    for table in ("summary", "trace", "epochs", "conditions", "responses"):
        for name, cells in getattr(analysis, table).items():
            assert "_mm" not in name or np.isnan(cells).all(), name


def test_an_early_dip_does_not_make_a_late_constriction_a_reflex(recording, reflex):
    sizes = reflex(starts=(3,), amplitude=1)
    sizes[66:102] -= 0.3 * np.hanning(36)
    responses = analyze(recording(sizes), events=[{"onset": 1}]).responses
    assert responses["reason"][0] == "no lasting constriction within 1 s of the event"
