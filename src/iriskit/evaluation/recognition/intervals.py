"""Confidence intervals, by a bootstrap over people.

Pairs that share a person fail together, so people are drawn again, and not pairs. A pair counts as
often as its person was drawn or, if it is of two people, by the product of both counts.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from iriskit.evaluation.recognition.comparisons import NO_MATCH, Comparisons, Numbers, Trials
from iriskit.geometry.shapes import Floats

MIN_PEOPLE = 5  # drawing from fewer says next to nothing about others
_TAIL = 0.025  # chance beyond each end of a 95% interval
_RESAMPLES = 1000  # the usual number for a 95% interval
_SEED = 0  # the same data gives the same intervals
# Of a large set's pairs, those at each end of the distances are all kept, and the rest are sampled.
_PAIRS_AT_EACH_END = 60_000  # more than a false-match rate of 1e-3 takes of the largest set
_SAMPLED_PAIRS = 40_000  # keeps a resample near a millisecond


class Interval(NamedTuple):
    low: float
    high: float


class VerificationIntervals(NamedTuple):
    eer: Interval
    default_fmr: Interval
    fnmr_at: list[Interval]  # for each false-match rate


class _Pairs(NamedTuple):
    """Pairs of one kind, by rising distance."""

    distance: Floats
    first: Numbers  # person
    second: Numbers  # the other person, or -1 where it is the same one
    stands_for: Floats  # how many of all pairs

    def cumulative_shares(self, draws: Floats) -> Floats:
        """The share of a resample that the first 0, 1, 2... pairs make up. NaN if it has none."""
        draws = np.append(draws, 1)  # for the person -1
        totals = np.zeros(len(self.distance) + 1)
        np.cumsum(self.stands_for * draws[self.first] * draws[self.second], out=totals[1:])
        totals /= totals[-1] or np.nan
        return totals


def rate_interval(trials: Trials) -> Interval | None:
    """The interval of a rate whose trials each belong to one person. None for too few people."""
    events = np.bincount(trials.person, trials.events)
    totals = np.bincount(trials.person, trials.trials)
    events = events[totals > 0]
    totals = totals[totals > 0]
    if len(totals) < MIN_PEOPLE:
        return None
    rates = [(draws * events).sum() / (draws * totals).sum() for draws in _resamples(len(totals))]
    return _interval(rates, len(totals))


def verification_intervals(
    comparisons: Comparisons, false_match_rates: Sequence[float]
) -> VerificationIntervals | None:
    """The intervals of the rates that need impostors. Each resample sets its own thresholds."""
    known_people, people = np.unique(comparisons.images.person, return_inverse=True)
    genuine = _thinned_pairs(comparisons, people, genuine=True)
    with_genuine_pairs = len(np.unique(genuine.first))
    if with_genuine_pairs < MIN_PEOPLE:
        return None
    impostor = _thinned_pairs(comparisons, people, genuine=False)
    # The thresholds worth trying are the genuine distances, after one that accepts nothing.
    thresholds = np.append(-np.inf, genuine.distance[genuine.distance < NO_MATCH])
    impostors_within = np.searchsorted(impostor.distance, thresholds, "right")
    impostors_within_default = np.count_nonzero(impostor.distance <= comparisons.threshold)
    eers = []
    default_fmrs = []
    fnmrs = []
    for draws in _resamples(len(known_people)):
        impostor_shares = impostor.cumulative_shares(draws)
        fmr = impostor_shares[impostors_within]
        fnmr = 1 - genuine.cumulative_shares(draws)[: len(thresholds)]
        laxest = np.searchsorted(fmr, false_match_rates, "right") - 1
        eers.append(np.maximum(fmr, fnmr).min())
        default_fmrs.append(impostor_shares[impostors_within_default])
        fnmrs.append(fnmr[laxest])
    pairs_of_people = len(known_people) * (len(known_people) - 1) // 2
    return VerificationIntervals(
        eer=_interval(eers, with_genuine_pairs),
        default_fmr=_interval(default_fmrs, pairs_of_people),
        fnmr_at=[_interval(rates, with_genuine_pairs) for rates in np.transpose(fnmrs)],
    )


def _resamples(people: int) -> Iterator[Floats]:
    """For each resample, how often each person is drawn."""
    rng = np.random.default_rng(_SEED)
    for _ in range(_RESAMPLES):
        yield np.bincount(rng.integers(people, size=people), minlength=people).astype(float)


def _interval(rates: Sequence[float], independent_trials: int) -> Interval:
    """The middle 95% of the resampled rates.

    No resample holds an error that was never seen. The bound is then Clopper and Pearson's.
    """
    low, high = np.nanquantile(rates, [_TAIL, 1 - _TAIL]).tolist()
    unseen = 1 - _TAIL ** (1 / independent_trials)
    if high == 0:
        return Interval(0.0, unseen)
    if low == 1:
        return Interval(1 - unseen, 1.0)
    return Interval(low, high)


def _thinned_pairs(comparisons: Comparisons, people: Numbers, *, genuine: bool) -> _Pairs:
    """All pairs of one kind in a small set, and enough of them in a large one."""
    everything = comparisons.genuine if genuine else comparisons.impostor
    end = min(_PAIRS_AT_EACH_END, len(everything) - 1)
    low_end = everything[end]
    high_end = everything[-1 - end]
    is_small = len(everything) <= 2 * _PAIRS_AT_EACH_END + _SAMPLED_PAIRS
    chance = 1 if is_small else _SAMPLED_PAIRS / len(everything)
    rng = np.random.default_rng(_SEED)
    kept = []
    for image, others, distances in comparisons.pairs(genuine=genuine):
        is_at_an_end = (distances < low_end) | (distances > high_end)
        is_sampled = rng.random(len(others)) < chance
        kept += [(image, other) for other in others[is_at_an_end | is_sampled].tolist()]
    first_image, second_image = np.transpose(kept)
    distance = comparisons.table[first_image, second_image]
    order = np.argsort(distance, kind="stable")
    first = people[first_image[order]]
    second = people[second_image[order]]
    second[second == first] = -1
    return _Pairs(distance[order], first, second, _pairs_stood_for(distance[order], everything))


def _pairs_stood_for(kept: Floats, everything: Floats) -> Floats:
    """Each kept distance stands for all that lie between it and the one before. Both are sorted."""
    values, ties = np.unique(kept, return_counts=True)
    up_to_value = np.searchsorted(everything, values, "right")
    return np.repeat(np.diff(up_to_value, prepend=0) / ties, ties)
