"""The experiment of Li, Sun and Tan: how well each method places the circles, and what lids add."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple, TypeAlias

import numpy as np

from iriskit.datasets.sample import Labelled, Sample
from iriskit.evaluation.metrics.boundaries import AR_THRESHOLDS, accuracy_rate
from iriskit.evaluation.metrics.masks import Counts
from iriskit.evaluation.scoring import found_mask, main_mask, outline_error
from iriskit.eye import Eye
from iriskit.geometry.shapes import Box
from iriskit.io.atomic import replacing
from iriskit.parallel.threads import map_in_threads
from iriskit.segmentation.options import SegmenterOptions
from iriskit.segmentation.segmenter import Segmenter
from iriskit.visualization import plots

# The columns of the tables.
METHODS: dict[str, SegmenterOptions] = {
    "Pulling and Pushing": {"engine": "pushpull"},
    "unweighted Hough": {"engine": "boundary", "weighted": False, "polish": False},
    "weighted Hough": {"engine": "boundary", "polish": False},
    "weighted Hough, polished": {"engine": "boundary"},
    "the network": {"engine": "neural"},
}
_TABLES = "tables.md"
_CHART = "accuracy.png"
REPORT = (_TABLES, _CHART)
_CHART_THRESHOLDS = np.linspace(0, 0.3, 61).tolist()  # of DR, in steps of 0.005

_ByMethod: TypeAlias = dict[str, list[float]]  # one measure's values in one set
_Rows: TypeAlias = dict[str, dict[str, float]]  # of a table: by title, and then by method


class Measured(NamedTuple):
    """One method's scores on one image."""

    set: str
    method: str
    scores: dict[str, float]  # of "dr", "without lids" and "with lids", those that are labelled


def measure(samples: Iterable[Sample]) -> Iterator[list[Measured]]:
    """Every method's scores on each sample."""
    segmenters = {
        method: Segmenter(**options | SegmenterOptions(threads=1))
        for method, options in METHODS.items()
    }

    def measure_sample(sample: Sample) -> list[Measured]:
        truth = sample.load()
        return [
            Measured(sample.set, method, _scores(segmenter.surest(truth.image), truth))
            for method, segmenter in segmenters.items()
        ]

    return map_in_threads(measure_sample, samples)


def _scores(eye: Eye | None, truth: Labelled) -> dict[str, float]:
    scores = {}
    if truth.pupil or truth.limbus:
        scores["dr"] = outline_error(eye, truth)
    mask_name = main_mask(truth)
    if mask_name not in ("iris", "usable"):
        return scores
    if eye is None or eye.limbus is None:
        return scores | {"without lids": 0, "with lids": 0}
    true_mask = truth.masks[mask_name]
    frame = Box.of(truth.image.shape)
    ring = eye.limbus.raster(frame)
    if eye.pupil:
        ring &= ~eye.pupil.raster(frame)
    scores["without lids"] = Counts.of(ring, true_mask).iou
    scores["with lids"] = Counts.of(found_mask(eye, "iris", truth), true_mask).iou
    return scores


def write_report(out: Path, results: Sequence[Measured]) -> str:
    """Write the tables and the chart of AR against the DR threshold. Returns the tables."""
    difference_rates = _values_by_set(results, "dr")
    tables = [_accuracy_rows(difference_rates), _mask_rows(results)]
    text = "\n".join(_markdown(rows) for rows in tables if rows)
    with replacing(out / _TABLES) as draft:
        draft.write_text(text, encoding="utf-8")
    if difference_rates:
        _draw_chart(out / _CHART, difference_rates)
    return text


def _values_by_set(results: Sequence[Measured], measure: str) -> dict[str, _ByMethod]:
    sets: dict[str, _ByMethod] = {}
    for result in results:
        if measure in result.scores:
            by_method = sets.setdefault(result.set, {})
            by_method.setdefault(result.method, []).append(result.scores[measure])
    return sets


def _accuracy_rows(difference_rates: dict[str, _ByMethod]) -> _Rows:
    rows = {}
    for set_name, by_method in difference_rates.items():
        for threshold in AR_THRESHOLDS:
            rows[f"{set_name}: AR at {threshold}"] = {
                method: accuracy_rate(rates, threshold) for method, rates in by_method.items()
            }
    return rows


def _mask_rows(results: Sequence[Measured]) -> _Rows:
    without_lids = _values_by_set(results, "without lids")
    with_lids = _values_by_set(results, "with lids")
    rows = {}
    for set_name in with_lids:
        rows[f"{set_name}: IoU without lids"] = _means(without_lids[set_name])
        rows[f"{set_name}: IoU with lids"] = _means(with_lids[set_name])
    return rows


def _means(by_method: _ByMethod) -> dict[str, float]:
    return {method: fmean(values) for method, values in by_method.items()}


def _markdown(rows: _Rows) -> str:
    lines = [f"| | {' | '.join(METHODS)} |", f"| --- |{' ---: |' * len(METHODS)}"]
    for title, row in rows.items():
        cells = " | ".join(f"{row[method]:.3f}" for method in METHODS)
        lines.append(f"| {title} | {cells} |")
    return "\n".join(lines) + "\n"


def _draw_chart(path: Path, difference_rates: dict[str, _ByMethod]) -> None:
    """A panel for each set, with a curve for each method."""
    panels = {}
    for set_name, by_method in difference_rates.items():
        panels[set_name] = {method: _accuracy_curve(rates) for method, rates in by_method.items()}
    plots.lines(path, panels, xlabel="DR threshold", ylabel="AR")


def _accuracy_curve(rates: list[float]) -> tuple[list[float], list[float]]:
    return _CHART_THRESHOLDS, [accuracy_rate(rates, threshold) for threshold in _CHART_THRESHOLDS]
