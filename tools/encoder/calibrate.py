"""Fit how an encoder's templates compare, on a corpus's `train` and `val`, and store it.

PYTHONPATH=benchmarks calibrate.py CORPUS ENCODER

It rewrites `calibration` in the bundled encoder's JSON file. The bits of its templates do not
change. An encoder whose `spread` is not 0 keeps it, and with it its thresholds.
"""

import json
import sys
from dataclasses import replace
from pathlib import Path
from statistics import NormalDist
from typing import NamedTuple

import faults
import numpy as np

import iriskit
from iriskit.datasets.layouts import read_dataset
from iriskit.io.image import read_grey
from iriskit.models.weights import ENCODERS
from iriskit.parallel.threads import map_in_threads
from iriskit.recognition import chance, hamming, matching
from iriskit.recognition.encoder import load_encoder
from iriskit.recognition.threshold import FALSE_MATCH_RATE, INDEPENDENT_TRIES, match_threshold

SETS = ("lamp", "mmu2")
TAIL = 1e-3  # the false-match rate at which the spread is fitted; the weights see to lower ones
FITTED = ("symmetry_weight", "spread_weight", "peak_weight", "scarcity_weight", "allowance")
MARGIN = 1.05  # on a new spread: a network tells its own training people apart a little too well
MOST_PAIRS = 8000  # of one kind; more are sampled
FALSE_MATCH_COST = 100  # of a stranger who matches under a fault, against 1 for a missed match
TRIALS = 1500


class Pairs(NamedTuple):
    """Those pairs of one kind that come near a match."""

    distances: np.ndarray  # before chance is weighed
    signs: chance.Signs  # of arrays
    share: float  # of all pairs of the kind, that one of these stands for

    def matched(self, calibration, threshold):
        weighed = 0.5 - (0.5 - self.distances) * chance.trust(self.signs, calibration)
        return self.share * np.count_nonzero(weighed <= threshold)


class Table:
    """The plain distances among some templates."""

    def __init__(self, encoder, templates, eyes):
        self.packed = matching.pack((template.bits for template in templates), encoder.shape)
        cutoffs = matching.cutoffs_for(encoder)._replace(weigh_within=0.0)

        def row(template):
            rotated = matching.rotations(template)
            unknown = np.zeros(len(templates))
            found, shifts = hamming.search(
                rotated, self.packed, unknown, encoder.calibration, cutoffs
            )
            return found, shifts - len(rotated) // 2

        self.distances, self.shifts = map(np.array, zip(*map(row, templates), strict=True))
        once = np.tri(len(eyes), k=-1, dtype=bool)
        same = np.array(eyes)[:, None] == np.array(eyes)
        self.genuine = once & same
        self.strangers = once & ~same

    def pairs(self, kind, within):
        places = np.argwhere(kind & (self.distances <= within))
        sample = np.random.default_rng(0).permutation(places)[:MOST_PAIRS]
        each_word = (False,) * self.packed.shape[3]
        symmetries = [chance.symmetry(template, each_word) for template in self.packed]
        signs = np.empty((len(chance.Signs._fields), len(sample)))
        for number, (a, b) in enumerate(sample):
            both = symmetries[a] * symmetries[b]
            signs[:, number] = chance.signs_of_chance(
                self.packed[a], self.packed[b], int(self.shifts[a, b]), both, each_word
            )
        share = len(places) / max(len(sample), 1) / np.count_nonzero(kind)
        return Pairs(self.distances[tuple(sample.T)], chance.Signs(*signs), share)


def fitted_spread(tables):
    """The widest that any set's strangers show."""
    spreads_at_tail = -NormalDist().inv_cdf(TAIL / INDEPENDENT_TRIES)
    tails = [np.quantile(table.distances[table.strangers], TAIL) for table in tables]
    return round(float(0.5 - min(tails)) / spreads_at_tail, 4)


def with_fitted_weights(calibration, genuine, strangers, threshold):
    """By a seeded random search, since the cost counts pairs and so has no gradient."""

    def weighted(values):
        return calibration._replace(**dict(zip(FITTED, values.round(5).tolist(), strict=True)))

    def cost(values):
        missed = 1 - np.mean([pairs.matched(weighted(values), threshold) for pairs in genuine])
        false = np.mean([pairs.matched(weighted(values), threshold) for pairs in strangers])
        return missed + FALSE_MATCH_COST * false

    rng = np.random.default_rng(0)
    usual = np.median(genuine[0].signs[:4], axis=1)
    best = np.append(0.4 / usual, 0.5)
    least = cost(best)
    for _ in range(TRIALS):
        trial = best * np.exp(rng.normal(0, 0.15, 5) * (rng.random(5) < 0.5))
        # The allowance moves with the weights, so that a usual pair stays about as it was.
        trial[-1] = best[-1] + (trial[:-1] - best[:-1]) @ usual + rng.normal(0, 0.03)
        if (found := cost(trial)) <= least:
            best = trial
            least = found
    return weighted(best)


def calibrate(encoder, clean, faulty):
    """`clean` holds a table for each set, and `faulty` one under each fault's name."""
    calibration = encoder.calibration
    calibration = calibration._replace(spread=calibration.spread or fitted_spread(clean))
    threshold = match_threshold(replace(encoder, calibration=calibration), FALSE_MATCH_RATE)
    genuine = [table.pairs(table.genuine, threshold) for table in clean]
    strangers = {name: table.pairs(table.strangers, threshold) for name, table in faulty.items()}
    sharp = [table.pairs(table.strangers, threshold) for table in clean]
    # A false match between sharp pictures counts several times over, as those are the usual kind.
    everyone = [*strangers.values(), *sharp * 5]
    calibration = with_fitted_weights(calibration, genuine, everyone, threshold)
    for name, pairs in {**dict(zip(SETS, genuine, strict=True)), **strangers}.items():
        plain = pairs.share * len(pairs.distances)
        print(f"{name}: {plain:.3%} match, and {pairs.matched(calibration, threshold):.3%} weighed")
    if encoder.calibration.spread:
        return calibration
    return calibration._replace(spread=round(MARGIN * calibration.spread, 4))


def table_of(encoder, samples, fault=None):
    def template(number):
        grey = read_grey(samples[number].image)
        eyes = iriskit.segment_all(grey, threads=1)
        if fault and eyes:
            grey = faults.with_fault(fault, grey, eyes[0], np.random.default_rng(number))
            eyes = iriskit.segment_all(grey, threads=1)
        if len(eyes) != 1:
            return None
        try:
            return iriskit.encode(grey, eyes[0], encoder=encoder.name)
        except iriskit.UnfitImage:
            return None

    made = zip(map_in_threads(template, range(len(samples))), samples, strict=True)
    kept = [(one, f"{sample.set}/{sample.subject}/{sample.eye}") for one, sample in made if one]
    return Table(encoder, *zip(*kept, strict=True))


def store(name, calibration):
    path = ENCODERS / f"{name}.json"
    fields = json.loads(path.read_text()) | {"calibration": calibration._asdict()}
    path.write_text(json.dumps(fields) + "\n")


def main(corpus, name):
    encoder = load_encoder(name)
    samples = [s for s in read_dataset(corpus, []) if s.set in SETS and s.split != "test"]
    one_of_each_eye = list({(s.set, s.subject, s.eye): s for s in samples}.values())
    clean = [table_of(encoder, [s for s in samples if s.set == own]) for own in SETS]
    faulty = {
        title: table_of(encoder, one_of_each_eye, fault)
        for title, fault in faults.CALIBRATED.items()
    }
    store(name, calibrate(encoder, clean, faulty))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
