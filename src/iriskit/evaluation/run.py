"""Score many images, sum them up by set, and show the worst."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

import numpy as np

from iriskit.datasets.sample import Labelled, Sample
from iriskit.evaluation.metrics.boundaries import accuracy_rate
from iriskit.evaluation.scoring import main_mask, score
from iriskit.io.atomic import replacing
from iriskit.io.image_writer import write_picture
from iriskit.io.table_writer import write_table
from iriskit.io.tables import read_table
from iriskit.masks import MASK_NAMES
from iriskit.parallel.threads import map_in_threads
from iriskit.segmentation.segmenter import Segmenter
from iriskit.visualization.overlay import errors, overlay

AR_THRESHOLDS = (0.05, 0.1, 0.2)
# Each measure's key in the JSON, its title and its format.
TITLES = {
    "images": ("images", "d"),
    "failed": ("no eye found", "d"),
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
REPORT = ("summary.json", "scores.csv", "worst")
TRAINED_ON = "trained-on.csv"  # in a run's folder
Summary = dict[str, dict[str, float]]


@dataclass(frozen=True)
class Scored:
    sample: Sample
    found: bool
    scores: dict[str, float]
    confidence: float | None = None

    @property
    def quality(self) -> float:
        """What "worst" is ranked by: the IoU of the iris, or else whatever was labelled."""
        names = ["usable_iou", "iris_iou", *(name for name in self.scores if name.endswith("_iou"))]
        fallback = 1 - self.scores.get("dr", not self.found)
        return next((self.scores[name] for name in names if name in self.scores), fallback)


def evaluate(segmenter: Segmenter, samples: Iterable[Sample]) -> Iterator[Scored]:
    """Score each sample, in order and on every core."""

    def run(sample: Sample) -> Scored:
        truth = _load(sample, segmenter)
        eye = segmenter.surest(truth.image)
        return Scored(sample, eye is not None, score(eye, truth), eye.confidence if eye else None)

    return map_in_threads(run, samples)


def note_training(out: Path, samples: Iterable[Sample]) -> None:
    """List a run's training images beside its model, for `trained_on`."""
    write_table(out / TRAINED_ON, ["file"], ({"file": _listed(s)} for s in samples))


def trained_on(model: Path | None, samples: Iterable[Sample]) -> list[Sample]:
    """The samples that the run's folder around a model lists as its training images."""
    if not model or not (table := model.with_name(TRAINED_ON)).is_file():
        return []
    seen = {row["file"] for _, row in read_table(table, "file")}
    return [sample for sample in samples if _listed(sample) in seen]


def _listed(sample: Sample) -> str:
    """An image's path as a table holds it, with any bytes that are no UTF-8 escaped."""
    return str(sample.image.resolve()).encode(errors="backslashreplace").decode()


def by_set(results: Iterable[Scored]) -> dict[str, list[Scored]]:
    sets: dict[str, list[Scored]] = {}
    for result in results:
        sets.setdefault(result.sample.set, []).append(result)
    return sets


def summarise(results: Iterable[Scored]) -> Summary:
    """For each set, every score's mean over the images that have its labels."""
    summary: Summary = {}
    for name, members in by_set(results).items():
        values: dict[str, list[float]] = {}
        for member in members:
            for measure, value in member.scores.items():
                values.setdefault(measure, []).append(value)
        summary[name] = {"images": len(members), "failed": sum(not m.found for m in members)}
        summary[name] |= {measure: fmean(found) for measure, found in values.items()}
        if "dr" in values:
            summary[name] |= {f"ar_{at}": accuracy_rate(values["dr"], at) for at in AR_THRESHOLDS}
    return summary


def write_report(out: Path, results: Sequence[Scored], segmenter: Segmenter, *, worst: int) -> None:
    """Write `summary.json`, `scores.csv`, and pictures of each set's worst images."""
    with replacing(out / "summary.json") as draft:
        draft.write_text(json.dumps(summarise(results), indent=2) + "\n")
    rows = [
        {"file": str(r.sample.image), "set": r.sample.set, "found": int(r.found)}
        | {**r.scores, "confidence": r.confidence}
        for r in results
    ]
    write_table(out / "scores.csv", list({name: None for row in rows for name in row}), rows)
    for earlier in (out / "worst").glob("*-rank[0-9][0-9]*.jpg"):
        earlier.unlink()
    for name, members in by_set(results).items():
        for rank, result in enumerate(sorted(members, key=lambda r: r.quality)[:worst], start=1):
            write_comparison(out / "worst", f"{name[:40]}-rank{rank:02}", segmenter, result.sample)


def _load(sample: Sample, segmenter: Segmenter) -> Labelled:
    """An image with its labels, less the masks that the engine does not estimate."""
    truth = sample.load()
    return replace(truth, masks={n: m for n, m in truth.masks.items() if n in segmenter.mask_names})


def write_comparison(folder: Path, title: str, segmenter: Segmenter, sample: Sample) -> None:
    """Write the overlay, beside where it differs from the labels."""
    truth = _load(sample, segmenter)
    eye, name = segmenter.surest(truth.image), main_mask(truth)
    nothing = np.zeros(truth.image.shape, bool)
    found = getattr(eye.masks, name) if eye and name else nothing
    ellipses = [ellipse for ellipse in (truth.pupil, truth.limbus) if ellipse]
    differences = errors(truth.image, found, truth.masks[name] if name else nothing, ellipses)
    picture = np.hstack([overlay(truth.image, eye), differences]) if eye else differences
    stem = re.sub(r"[^\w-]", "_", f"{title}-{sample.image.stem[:40]}", flags=re.ASCII)
    write_picture(folder / f"{stem}.jpg", picture)
