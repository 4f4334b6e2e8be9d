"""The experiment of Li, Sun and Tan: how well each method places the circles, and what lids add."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from iriskit.datasets.sample import Labelled, Sample
from iriskit.evaluation.metrics.boundaries import accuracy_rate
from iriskit.evaluation.metrics.masks import Counts
from iriskit.evaluation.scoring import main_mask, score
from iriskit.eye import Eye
from iriskit.geometry.shapes import Box
from iriskit.io.atomic import replacing
from iriskit.parallel.threads import map_in_threads
from iriskit.segmentation.segmenter import Segmenter
from iriskit.visualization import plots

METHODS: dict[str, dict[str, Any]] = {
    "Pulling and Pushing": {"engine": "pushpull"},
    "unweighted Hough": {"engine": "boundary", "weighted": False, "polish": False},
    "weighted Hough": {"engine": "boundary", "polish": False},
    "weighted Hough, polished": {"engine": "boundary"},
    "the network": {"engine": "neural"},
}
REPORT = ("tables.md", "accuracy.png")
_TABLED, _CHARTED = (0.05, 0.1, 0.2), np.linspace(0, 0.3, 61).tolist()  # thresholds of DR


class Measured(NamedTuple):
    set: str
    method: str
    scores: dict[str, float]  # of "dr", "without lids" and "with lids", those that are labelled


def measure(samples: Iterable[Sample]) -> Iterator[list[Measured]]:
    """Every method's scores on each sample."""
    segmenters = {name: Segmenter(threads=1, **options) for name, options in METHODS.items()}

    def run(sample: Sample) -> list[Measured]:
        truth = sample.load()
        return [
            Measured(sample.set, name, _scores(segmenter.surest(truth.image), truth))
            for name, segmenter in segmenters.items()
        ]

    return map_in_threads(run, samples)


def _scores(eye: Eye | None, truth: Labelled) -> dict[str, float]:
    outlines = score(eye, Labelled(truth.image, {}, truth.pupil, truth.limbus))
    scores = {"dr": outlines["dr"]} if "dr" in outlines else {}
    if (name := main_mask(truth)) not in ("iris", "usable"):
        return scores
    if eye is None:
        return scores | {"without lids": 0, "with lids": 0}
    frame = Box.of(truth.image.shape)
    ring = eye.limbus.raster(frame) & ~eye.pupil.raster(frame)
    masks = {"without lids": ring, "with lids": eye.masks.iris}
    return scores | {key: Counts.of(mask, truth.masks[name]).iou for key, mask in masks.items()}


def write_report(out: Path, results: Sequence[Measured]) -> str:
    """Write the tables and the chart of AR against the DR threshold. Returns the tables."""
    values: dict[str, dict[str, dict[str, list[float]]]] = {}  # by measure, set and method
    for name, method, scores in results:
        for key, value in scores.items():
            values.setdefault(key, {}).setdefault(name, {}).setdefault(method, []).append(value)
    rates = values.get("dr", {})
    accuracy = {
        f"{name}: AR at {at}": {method: accuracy_rate(found, at) for method, found in own.items()}
        for name, own in rates.items()
        for at in _TABLED
    }
    masks = {
        f"{name}: IoU {key}": {method: fmean(found) for method, found in values[key][name].items()}
        for name in values.get("with lids", {})
        for key in ("without lids", "with lids")
    }
    text = "\n".join(_table(rows) for rows in (accuracy, masks) if rows)
    with replacing(out / REPORT[0]) as draft:
        draft.write_text(text, encoding="utf-8")
    if rates:
        panels = {
            name: {
                method: (_CHARTED, [accuracy_rate(found, at) for at in _CHARTED])
                for method, found in own.items()
            }
            for name, own in rates.items()
        }
        plots.lines(out / REPORT[1], panels, xlabel="DR threshold", ylabel="AR")
    return text


def _table(rows: dict[str, dict[str, float]]) -> str:
    lines = [f"| | {' | '.join(METHODS)} |", f"| --- |{' ---: |' * len(METHODS)}"]
    lines += [
        f"| {title} | {' | '.join(f'{row[method]:.3f}' for method in METHODS)} |"
        for title, row in rows.items()
    ]
    return "\n".join(lines) + "\n"
