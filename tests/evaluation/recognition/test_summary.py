import pytest

from iriskit.evaluation.recognition.summary import summarise


def test_the_gate_takes_away_every_pair_of_an_image_that_it_refuses(invented):
    comparisons = invented([0.2, 0.2, 0.2, 0.6], shots=3)
    comparisons.images.passes_gate[-2:] = False
    figures = summarise(comparisons)
    assert figures["gate_refused"] == pytest.approx(2 / 12)
    assert figures["default_fnmr"] == pytest.approx(3 / 12)
    assert figures["gated_genuine_pairs"] == 9
    assert figures["gated_impostor_pairs"] == 36
    assert figures["gated_default_fnmr"] == 0


def test_a_gate_that_refuses_all_leaves_no_gated_rate(invented):
    comparisons = invented([0.2, 0.2])
    comparisons.images.passes_gate[:] = False
    figures = summarise(comparisons)
    assert figures["gate_refused"] == 1
    assert "gated_eer" not in figures


def test_searches_count_the_eye_that_matches_nothing(invented):
    figures = summarise(invented([0.6, 0.2, 0.2, 0.2]))
    assert figures["rank_1"] == 0.75
    assert figures["searches_found"] == 0.5
    assert figures["searches_wrong"] == 0
