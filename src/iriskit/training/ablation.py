"""The ablation of Lazarski et al.: every variant trained alike, and scored on the same images."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

import numpy as np

from iriskit.datasets.names import spelled_as
from iriskit.datasets.sample import Sample
from iriskit.errors import InvalidFile
from iriskit.evaluation.metrics.masks import Counts, class_scores
from iriskit.evaluation.run import evaluate, summarise
from iriskit.io.atomic import replacing
from iriskit.segmentation.segmenter import Segmenter
from iriskit.synthetic.render import render_eye
from iriskit.training import loop
from iriskit.training.batches import PENS, RENDER_SIZE
from iriskit.training.hardware import Hardware
from iriskit.training.model_files import load_trained
from iriskit.training.recipe import PRESETS, Recipe

Scores = dict[str, dict[str, float]]  # by set, then by measure
TRACED, EXACT = "rendered, wide pen", "rendered, exact"  # the lash scores stand beside the sets'
_LASH_IMAGES = 60

_SMALL = PRESETS["small"]
_PAPER_LIKE = replace(
    _SMALL,
    loss=("D",),
    noise_loss=("D",),
    noise_weight=3.0,
    extra_augmentations=False,
    lash_labels="thicken",
)
_BEST = replace(_PAPER_LIKE, loss=("D", "B"))  # the paper's best geometry, on which Table 2 builds
TRAININGS: dict[str, Recipe] = {
    "D": _PAPER_LIKE,
    "D seed 1": replace(_PAPER_LIKE, seed=1),
    "D seed 2": replace(_PAPER_LIKE, seed=2),
    "Db": replace(_PAPER_LIKE, loss=("Db",)),
    "D+B": _BEST,
    "D+S": replace(_PAPER_LIKE, loss=("D", "S")),
    "D+B+S": replace(_PAPER_LIKE, loss=("D", "B", "S")),
    "C": replace(_PAPER_LIKE, convex="all"),
    "C+NE": replace(_PAPER_LIKE, convex=True),
    "noise Db": replace(_BEST, noise_loss=("Db",)),
    "noise D+S": replace(_BEST, noise_loss=("D", "S")),
    "noise Db+S": replace(_BEST, noise_loss=("Db", "S")),
    "one head": replace(_BEST, architecture=replace(_SMALL.architecture, noise=())),
    "as drawn": replace(_BEST, lash_labels="drawn"),
    "thinned": replace(_BEST, lash_labels="thin"),
}
# A column is a training and the prior that it is run with.
COLUMNS: dict[str, tuple[str, bool | Literal["all"]]] = {
    **{name: (name, recipe.convex) for name, recipe in TRAININGS.items()},
    "D+P": ("D", "all"),
    "D+P+NE": ("D", True),
}


@dataclass(frozen=True)
class Plan:
    """The choices that are the same for every column."""

    steps: int
    base_steps: int
    leave_out: tuple[str, ...] = ()  # sets that no run trains on
    hold_out: tuple[tuple[str, str], ...] = ()  # people (set, subject) who are moved to `test`
    start: str | None = None  # a model of the preset `small`, in place of training the base

    def apply(self, samples: Sequence[Sample]) -> list[Sample]:
        subjects: dict[str, set[str]] = {}
        for sample in samples:
            subjects.setdefault(sample.set, set()).add(sample.subject)
        left_out = {spelled_as(name, subjects) for name in self.leave_out}
        unknown = sorted(left_out.difference(subjects))
        held_out = set()
        for typed_set, typed_subject in self.hold_out:
            name = spelled_as(typed_set, subjects)
            subject = spelled_as(typed_subject, subjects.get(name, ()))
            if subject not in subjects.get(name, ()):
                unknown.append(f"{typed_set}:{typed_subject}")
            held_out.add((name, subject))
        if unknown:
            raise InvalidFile(f"The data has no labelled image of {', '.join(unknown)}.")
        moved = [replace(s, split="test") if (s.set, s.subject) in held_out else s for s in samples]
        return [s for s in moved if s.split == "test" or s.set not in left_out]


def run_ablation(
    samples: Sequence[Sample],
    out: Path,
    plan: Plan,
    hardware: Hardware,
    announce: Callable[[str], None],
) -> Iterator[tuple[str, Scores]]:
    """Yield each column's scores. What `out` already holds is not done again.

    One base model is trained first. Every variant starts from its encoder, with new decoders, so
    that none inherits what another loss has taught.
    """
    samples = plan.apply(samples)
    tests = [sample for sample in samples if sample.split == "test"]
    if not tests:
        raise InvalidFile("The data has no test image to score on. Name a person with --hold-out.")
    if plan.start and load_trained(plan.start).architecture != _SMALL.architecture:
        raise InvalidFile(f"{plan.start} is not a model of the preset small.")
    _pin(out / "plan.json", {**vars(plan), "images": len(samples)})
    if plan.start is None and not (out / "base" / "model.onnx").exists():
        announce("Training the base")
        loop.train(samples, out / "base", replace(_SMALL, steps=plan.base_steps), hardware=hardware)
    base = load_trained(plan.start or out / "base")
    encoder = {name: tensor for name, tensor in base.weights.items() if name.startswith("encoder.")}
    for column, (training, convex) in COLUMNS.items():
        folder, record = out / "runs" / training, out / "scores" / f"{column}.json"
        if not record.exists():
            announce(f"Running {column}")
            if not (folder / "model.onnx").exists():
                recipe = replace(TRAININGS[training], steps=plan.steps)
                loop.train(samples, folder, recipe, start=encoder, hardware=hardware)
            segmenter = Segmenter(model=folder, convex=convex, threads=1)
            _write(record, summarise(evaluate(segmenter, tests)) | lash_scores(segmenter))
        yield column, json.loads(record.read_text())


def lash_scores(segmenter: Segmenter) -> Scores:
    """The measures of the paper's Table 2, on rendered eyes of identities that no run has seen."""
    rows: dict[str, list[dict[str, float]]] = {TRACED: [], EXACT: []}
    for identity in range(_LASH_IMAGES):
        exact, traced = (
            render_eye(identity, size=RENDER_SIZE, difficulty=0.6, pen=pen)
            for pen in (None, max(PENS))
        )
        seen = segmenter.surest(exact.image)
        found = seen.masks.eyelashes if seen else None
        for name, eye in ((TRACED, traced), (EXACT, exact)):
            truth = eye.masks["eyelashes"]
            guess = np.zeros_like(truth) if found is None else found
            scores = class_scores([guess], [truth]) | {"eyelashes_iou": Counts.of(guess, truth).iou}
            rows[name].append(dict.fromkeys(scores, 0.0) if found is None else scores)
    return {
        name: {"images": len(found), **{key: fmean(row[key] for row in found) for key in found[0]}}
        for name, found in rows.items()
    }


def _pin(path: Path, plan: dict[str, Any]) -> None:
    if path.exists() and json.loads(path.read_text()) != json.loads(json.dumps(plan)):
        raise InvalidFile(
            f"{path.parent} holds an ablation with other options or data. Choose another."
        )
    _write(path, plan)


def _write(path: Path, value: object) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(value, indent=1) + "\n")
