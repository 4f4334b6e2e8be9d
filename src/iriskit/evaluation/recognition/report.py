"""What `--out` gets: the figures, the scores, and the charts."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from iriskit.evaluation.metrics.recognition import fnmr_at
from iriskit.evaluation.recognition.comparisons import NO_MATCH, Comparisons
from iriskit.evaluation.recognition.score_files import write_score_files
from iriskit.evaluation.recognition.searches import within_ranks
from iriskit.evaluation.recognition.summary import Figures
from iriskit.io.atomic import write_whole
from iriskit.visualization import plots

_FIGURES = "recognition.json"
_SCORES = "scores"
_DET = "det.png"
_CMC = "cmc.png"
_DISTANCES = "distances.png"
REPORT = (_FIGURES, _SCORES, _DET, _CMC, _DISTANCES)
_RANKS = 10  # of the CMC curve
_DET_POINTS = 200  # enough to look smooth
_HIGHEST_FMR = 0.5  # of the DET curve


def write_report(
    out: Path, sets: Mapping[str, Comparisons], figures: Mapping[str, Figures]
) -> None:
    write_whole(out / _FIGURES, (json.dumps(figures, indent=2) + "\n").encode())
    write_score_files(out / _SCORES, sets)
    plots.det_curves(out / _DET, {name: _det_curves(one) for name, one in sets.items()})
    plots.cmc_curves(out / _CMC, {name: _cmc_curve(one) for name, one in sets.items()})
    plots.distance_histograms(
        out / _DISTANCES, {name: _measured(one) for name, one in sets.items()}
    )


def _det_curves(comparisons: Comparisons) -> plots.DetCurves:
    gated = comparisons.gated()
    has_gated_curve = gated is not comparisons and gated.has_both_kinds
    return plots.DetCurves(_det_curve(comparisons), _det_curve(gated) if has_gated_curve else None)


def _det_curve(comparisons: Comparisons) -> plots.Curve:
    """It starts at one false match, since the set says nothing of lower rates."""
    rates = np.geomspace(1 / len(comparisons.impostor), _HIGHEST_FMR, _DET_POINTS)
    return rates.tolist(), fnmr_at(comparisons.genuine, comparisons.impostor, rates).tolist()


def _cmc_curve(comparisons: Comparisons) -> plots.Curve:
    return range(1, _RANKS + 1), [trials.rate for trials in within_ranks(comparisons, _RANKS)]


def _measured(comparisons: Comparisons) -> plots.Distances:
    """Without the pairs that could not be compared, whose distance is no measurement."""
    genuine = comparisons.genuine
    impostor = comparisons.impostor
    return plots.Distances(
        genuine=genuine[: np.count_nonzero(genuine < NO_MATCH)],
        impostor=impostor[: np.count_nonzero(impostor < NO_MATCH)],
        threshold=comparisons.threshold,
    )
