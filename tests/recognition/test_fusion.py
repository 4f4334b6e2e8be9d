"""The rate of fused matches, on strangers whose distances follow the threshold's own model."""

import numpy as np
import pytest

import iriskit
from iriskit.recognition import fusion
from iriskit.recognition.encoder import load_encoder
from iriskit.recognition.threshold import INDEPENDENT_TRIES

ENCODER = load_encoder("learnt-1")
RATE = 0.05
SEARCHES = 4000


@pytest.mark.parametrize(("probe_count", "enrolled_count"), [(2, 2), (3, 5)])
def test_strangers_match_at_no_more_than_the_rate(probe_count, enrolled_count, monkeypatch):
    rng = np.random.default_rng(0)

    def templates(count):
        return [iriskit.Template(ENCODER.name, rng.bytes(ENCODER.shape.size)) for _ in range(count)]

    probes = fusion.Probes(templates(probe_count), enrolled_count, RATE)
    enrolled = templates(enrolled_count)
    table = np.empty((probe_count, enrolled_count))

    def distances(first, second):
        return table if len(first) > 1 else np.full((1, len(second)), 0.5)  # no eyes are alike

    def match_with(probe, bits, threshold, name):
        return iriskit.Match(table.min(), 0, threshold, name)

    monkeypatch.setattr(fusion, "distances", distances)
    monkeypatch.setattr(fusion, "match_with", match_with)
    better_eyes = []  # of the strangers who match
    for _ in range(SEARCHES):
        table[:] = rng.normal(
            0.5, ENCODER.calibration.spread, (INDEPENDENT_TRIES, *table.shape)
        ).min(axis=0)
        if probes.match(enrolled, "ada").is_match:
            better_eyes.append(table.min())
    assert len(better_eyes) / SEARCHES <= RATE
    assert len(better_eyes) / SEARCHES >= RATE / 2  # or genuine matches are lost for nothing
    assert max(better_eyes) > probes.threshold  # some matched only by two eyes
    assert max(better_eyes) <= probes.candidate_limit
