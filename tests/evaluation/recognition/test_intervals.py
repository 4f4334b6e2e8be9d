import numpy as np
import pytest

from iriskit.evaluation.recognition import intervals
from iriskit.evaluation.recognition.summary import summarise

ONE_IN_TEN_FAILS = [0.2] * 36 + [0.6] * 4
OVERLAPPING = np.linspace(0.44, 0.5, 40)


@pytest.mark.parametrize("shots", [2, 8])
@pytest.mark.parametrize("key", ["default_fnmr", "fnmr_1e-3"])
def test_people_who_fail_whole_give_the_binomial_interval_of_people(key, shots, invented):
    figures = summarise(invented(ONE_IN_TEN_FAILS, shots))
    assert figures[key] == pytest.approx(4 / 40)
    assert figures[f"{key}_low"] == pytest.approx(1 / 40, abs=0.01)
    assert figures[f"{key}_high"] == pytest.approx(8 / 40, abs=0.01)


def test_where_no_error_was_seen_the_bound_counts_people(invented):
    figures = summarise(invented([0.2] * 20))
    assert figures["eer_low"] == 0
    assert figures["eer_high"] == pytest.approx(0.1684, abs=1e-4)  # Clopper-Pearson, 0 of 20
    assert figures["rank_1_low"] == pytest.approx(1 - 0.1684, abs=1e-4)
    assert figures["default_fmr_high"] == pytest.approx(0.0192, abs=1e-4)  # 0 of 190


def test_a_resample_of_everyone_once_gives_the_rates_themselves(invented, monkeypatch):
    monkeypatch.setattr(intervals, "_resamples", lambda people: [np.ones(people)])
    figures = summarise(invented(OVERLAPPING, spread=0.025))
    for key in ("eer", "fnmr_1e-3", "fnmr_1e-4", "default_fnmr", "default_fmr"):
        assert 0 < figures[key] < 1
        assert figures[f"{key}_high"] == pytest.approx(figures[key])


def test_thinning_the_pairs_of_a_large_set_keeps_the_interval(invented, monkeypatch):
    comparisons = invented(OVERLAPPING, shots=6)
    of_all = intervals.verification_intervals(comparisons, [1e-3])
    monkeypatch.setattr(intervals, "_PAIRS_AT_EACH_END", 300)
    monkeypatch.setattr(intervals, "_SAMPLED_PAIRS", 3000)
    thinned = intervals.verification_intervals(comparisons, [1e-3])
    assert thinned.eer == pytest.approx(of_all.eer, abs=0.01)
    assert thinned.fnmr_at[0] == pytest.approx(of_all.fnmr_at[0], abs=0.01)


def test_the_same_data_gives_the_same_intervals(invented):
    assert summarise(invented(OVERLAPPING)) == summarise(invented(OVERLAPPING))


def test_four_people_give_no_interval(invented):
    assert not [key for key in summarise(invented([0.2] * 4)) if key.endswith("_low")]
