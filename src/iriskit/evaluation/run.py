"""Score many images, sum them up by set, and show where one went wrong."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import TypeAlias

import numpy as np

from iriskit.datasets.sample import Labelled, Sample
from iriskit.errors import InvalidFile
from iriskit.evaluation.metrics.boundaries import AR_THRESHOLDS, accuracy_rate
from iriskit.evaluation.scoring import found_mask, main_mask, score
from iriskit.io.image_writer import write_picture
from iriskit.io.table_writer import write_table
from iriskit.io.tables import read_table
from iriskit.masks import MASK_NAMES
from iriskit.parallel.threads import map_in_threads
from iriskit.segmentation.segmenter import Segmenter
from iriskit.visualization.overlay import errors, overlay

# Each measure's key in the JSON, its title and its format.
TITLES = {
    "images": ("images", "d"),
    "failed": ("no eye found", "d"),
    "without_pupil": ("eyes without a pupil", ".1%"),
    "without_limbus": ("eyes without a limbus", ".1%"),
    **{f"{name}_iou": (f"{name} IoU", ".4f") for name in MASK_NAMES},
    "accuracy": ("accuracy", ".4f"),
    "precision": ("precision", ".4f"),
    "recall": ("recall", ".4f"),
    "miou": ("mIoU", ".4f"),
    "icrate": ("ICRate", ".4f"),
    "e1": ("E1", ".3%"),
    "e2": ("E2", ".3%"),
    "dr": ("mean DR", ".4f"),
    **{f"ar_{at}": (f"AR at DR {at}", ".4f") for at in AR_THRESHOLDS},
}
TRAINED_ON = "trained-on.csv"  # in a run's folder
_LONGEST_STEM = 40  # characters of an image's name in its picture's, since file systems limit that

Summary: TypeAlias = dict[str, dict[str, float]]  # by set, and then by a key of `TITLES`


@dataclass(frozen=True)
class Scored:
    """One image's scores."""

    sample: Sample
    found: bool
    scores: dict[str, float]
    confidence: float | None = None

    @property
    def quality(self) -> float:
        """What "worst" is ranked by: the IoU of the iris, or else whatever was labelled."""
        ious = [name for name in self.scores if name.endswith("_iou")]
        for name in ("usable_iou", "iris_iou", *ious):
            if name in self.scores:
                return self.scores[name]
        if "dr" in self.scores:
            return 1 - self.scores["dr"]
        return float(self.found)


def evaluate(segmenter: Segmenter, samples: Iterable[Sample]) -> Iterator[Scored]:
    """Score each sample, in order and on every core."""

    def score_sample(sample: Sample) -> Scored:
        truth = _load(sample, segmenter)
        eye = segmenter.surest(truth.image)
        scores = score(eye, truth)
        if eye is None:
            return Scored(sample, False, scores)
        scores["without_pupil"] = int(eye.pupil is None)
        scores["without_limbus"] = int(eye.limbus is None)
        return Scored(sample, True, scores, eye.confidence)

    return map_in_threads(score_sample, samples)


def _load(sample: Sample, segmenter: Segmenter) -> Labelled:
    """An image with its labels, less the masks that the engine does not estimate."""
    truth = sample.load()
    masks = {name: mask for name, mask in truth.masks.items() if name in segmenter.mask_names}
    return replace(truth, masks=masks)


def by_set(results: Iterable[Scored]) -> dict[str, list[Scored]]:
    sets: dict[str, list[Scored]] = {}
    for result in results:
        sets.setdefault(result.sample.set, []).append(result)
    return sets


def summarise(results: Iterable[Scored]) -> Summary:
    """For each set, every score's mean over the images that have its labels."""
    return {name: _summarise_set(members) for name, members in by_set(results).items()}


def _summarise_set(results: list[Scored]) -> dict[str, float]:
    values_by_measure: dict[str, list[float]] = {}
    for result in results:
        for measure, value in result.scores.items():
            values_by_measure.setdefault(measure, []).append(value)
    failed = sum(not result.found for result in results)
    summary: dict[str, float] = {"images": len(results), "failed": failed}
    for measure, values in values_by_measure.items():
        summary[measure] = fmean(values)
    if difference_rates := values_by_measure.get("dr"):
        for threshold in AR_THRESHOLDS:
            summary[f"ar_{threshold}"] = accuracy_rate(difference_rates, threshold)
    return summary


def write_comparison(folder: Path, title: str, segmenter: Segmenter, sample: Sample) -> None:
    """Write the overlay, beside where it differs from the labels."""
    truth = _load(sample, segmenter)
    eye = segmenter.surest(truth.image)
    mask_name = main_mask(truth)
    nothing = np.zeros(truth.image.shape, bool)
    true_mask = truth.masks[mask_name] if mask_name else nothing
    found = found_mask(eye, mask_name, truth) if mask_name else nothing
    ellipses = [ellipse for ellipse in (truth.pupil, truth.limbus) if ellipse]
    picture = errors(truth.image, found, true_mask, ellipses)
    if eye:
        picture = np.hstack([overlay(truth.image, eye), picture])
    stem = f"{title}-{sample.image.stem[:_LONGEST_STEM]}"
    safe_stem = re.sub(r"[^\w-]", "_", stem, flags=re.ASCII)
    write_picture(folder / f"{safe_stem}.jpg", picture)


def note_training(out: Path, samples: Iterable[Sample]) -> None:
    """List a run's training images beside its model, for `trained_on`."""
    rows = ({"file": _path_in_table(sample)} for sample in samples)
    write_table(out / TRAINED_ON, ["file"], rows)


def trained_on(model: Path | None, samples: Iterable[Sample]) -> list[Sample]:
    """The samples that the run's folder around a model lists as its training images."""
    if model is None:
        return []
    table = model.with_name(TRAINED_ON)
    if not table.is_file():
        return []
    seen = {row["file"] for _, row in read_table(table, "file")}
    return [sample for sample in samples if _path_in_table(sample) in seen]


def require_held_out(model: Path | None, samples: Iterable[Sample]) -> None:
    """Refuse to pass off a model's own training images as unseen ones."""
    if seen := trained_on(model, samples):
        raise InvalidFile(
            f"The model was trained on {len(seen)} of these images, such as {seen[0].image}. Split "
            "the data as for training (--subject), or score it with --split all."
        )


def _path_in_table(sample: Sample) -> str:
    """An image's path as a table holds it, with any bytes that are no UTF-8 escaped."""
    return str(sample.image.resolve()).encode(errors="backslashreplace").decode()
