"""The figures of one set, by their keys in `recognition.json`."""

from typing import TypeAlias

import numpy as np

from iriskit.evaluation.metrics.recognition import decidability, equal_error_rate, fnmr_at
from iriskit.evaluation.recognition import searches
from iriskit.evaluation.recognition.comparisons import Comparisons, Trials
from iriskit.evaluation.recognition.intervals import (
    Interval,
    rate_interval,
    verification_intervals,
)

Figures: TypeAlias = dict[str, float]  # a rate's interval has its key, with `_low` and `_high`

_FALSE_MATCH_RATES = {"fnmr_1e-3": 1e-3, "fnmr_1e-4": 1e-4}
# For each key, its title and its format.
_VERIFICATION_TITLES = {
    "genuine_pairs": ("genuine pairs", ",d"),
    "impostor_pairs": ("impostor pairs", ",d"),
    "eer": ("EER", ".2%"),
    "fnmr_1e-3": ("FNMR at FMR 1e-3", ".2%"),
    "fnmr_1e-4": ("FNMR at FMR 1e-4", ".2%"),
    "d_prime": ("d'", ".2f"),
    "default_fnmr": ("FNMR by default", ".2%"),
    "default_false_matches": ("false matches by default", "d"),
    "default_fmr": ("FMR by default", ".2g"),
}
TITLES = {
    "images": ("images", "d"),
    "people": ("people", "d"),
    "eyes": ("eyes", "d"),
    "failure_to_enrol": ("failure to enrol", ".2%"),
    **_VERIFICATION_TITLES,
    "best_fnmr": ("FNMR by default, less the worst tenth", ".2%"),
    "rank_1": ("rank 1", ".2%"),
    "searches_found": ("searches: found", ".2%"),
    "searches_wrong": ("searches: wrong names", "d"),
    "gate_refused": ("refused by the quality gate", ".2%"),
    **{
        f"gated_{key}": (f"gated: {title}", spec)
        for key, (title, spec) in _VERIFICATION_TITLES.items()
    },
}


def summarise(comparisons: Comparisons) -> Figures:
    """A figure that the set has no pairs for is left out."""
    images = comparisons.images
    open_set = searches.open_set(comparisons)
    (rank_1,) = searches.within_ranks(comparisons, 1)
    figures: Figures = {
        "images": len(images.eye),
        "people": len(np.unique(images.person)),
        "eyes": len(np.unique(images.eye)),
    }
    figures |= _rate("failure_to_enrol", Trials.one_each(images.person, ~images.has_template))
    verification = _verification(comparisons)
    figures |= verification
    figures |= _rate("best_fnmr", _without_worst_tenth(comparisons).misses())
    figures |= _rate("rank_1", rank_1)
    figures |= _rate("searches_found", open_set.found)
    figures["searches_wrong"] = open_set.wrong_names
    figures |= _rate("gate_refused", Trials.one_each(images.person, ~images.passes_gate))
    gated = verification if images.passes_gate.all() else _verification(comparisons.gated())
    return figures | {f"gated_{key}": value for key, value in gated.items()}


def _verification(comparisons: Comparisons) -> Figures:
    genuine = comparisons.genuine
    impostor = comparisons.impostor
    figures: Figures = {"genuine_pairs": len(genuine), "impostor_pairs": len(impostor)}
    if not comparisons.has_both_kinds:
        return figures
    rates = list(_FALSE_MATCH_RATES.values())
    fnmrs = fnmr_at(genuine, impostor, np.array(rates)).tolist()
    false_matches = int(np.count_nonzero(impostor <= comparisons.threshold))
    figures["eer"] = equal_error_rate(genuine, impostor)
    figures |= dict(zip(_FALSE_MATCH_RATES, fnmrs, strict=True))
    figures["d_prime"] = decidability(genuine, impostor)
    figures |= _rate("default_fnmr", comparisons.misses())
    figures["default_false_matches"] = false_matches
    figures["default_fmr"] = false_matches / len(impostor)
    if intervals := verification_intervals(comparisons, rates):
        figures |= _ends("eer", intervals.eer)
        for key, interval in zip(_FALSE_MATCH_RATES, intervals.fnmr_at, strict=True):
            figures |= _ends(key, interval)
        figures |= _ends("default_fmr", intervals.default_fmr)
    return figures


def _without_worst_tenth(comparisons: Comparisons) -> Comparisons:
    worst_first = np.argsort(comparisons.images.quality, kind="stable")
    return comparisons.only(worst_first[len(worst_first) // 10 :])


def _rate(key: str, trials: Trials) -> Figures:
    if not trials.trials.any():
        return {}
    figures = {key: trials.rate}
    if interval := rate_interval(trials):
        figures |= _ends(key, interval)
    return figures


def _ends(key: str, interval: Interval) -> Figures:
    return {f"{key}_low": interval.low, f"{key}_high": interval.high}
