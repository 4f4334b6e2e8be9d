"""The ablation of Lazarski et al.: every variant trained alike, and scored on the same images."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from iriskit.datasets.names import spelled_as
from iriskit.datasets.sample import Sample
from iriskit.errors import InvalidFile
from iriskit.evaluation.metrics.masks import Counts, class_scores
from iriskit.evaluation.run import evaluate, summarise
from iriskit.geometry.shapes import Mask
from iriskit.io.atomic import replacing
from iriskit.segmentation.segmenter import Segmenter
from iriskit.synthetic.render import render_eye
from iriskit.training import loop
from iriskit.training.hardware import Hardware
from iriskit.training.model_files import load_trained
from iriskit.training.recipe import PRESETS, Recipe
from iriskit.training.sources import PENS, RENDER_SIZE

Scores: TypeAlias = dict[str, dict[str, float]]  # by set, then by measure
# The names under which the lash scores stand beside the sets'.
TRACED = "rendered, wide pen"
EXACT = "rendered, exact"
_LASH_IMAGES = 60  # rendered eyes on which lashes are scored, for each column

_SMALL = PRESETS["small"]  # the cheapest preset, as there are many runs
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
    "one head": replace(_BEST, architecture=_SMALL.architecture.with_one_head()),
    "as drawn": replace(_BEST, lash_labels="drawn"),
    "thinned": replace(_BEST, lash_labels="thin"),
}


class Column(NamedTuple):
    """One of `TRAININGS`, and the convex prior that it is run with."""

    training: str
    convex: bool | Literal["all"]


COLUMNS = {
    **{name: Column(name, recipe.convex) for name, recipe in TRAININGS.items()},
    "D+P": Column("D", convex="all"),
    "D+P+NE": Column("D", convex=True),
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
        """The samples without the sets left out, and with the people held out in `test`."""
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
        kept = []
        for sample in samples:
            if (sample.set, sample.subject) in held_out:
                kept.append(replace(sample, split="test"))
            elif sample.split == "test" or sample.set not in left_out:
                kept.append(sample)
        return kept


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
    _pin(out / "plan.json", {**asdict(plan), "images": len(samples)})
    if plan.start is None and not (out / "base" / "model.onnx").exists():
        announce("Training the base")
        loop.train(samples, out / "base", replace(_SMALL, steps=plan.base_steps), hardware=hardware)
    base = load_trained(plan.start or out / "base")
    encoder = {name: tensor for name, tensor in base.weights.items() if name.startswith("encoder.")}
    for name, column in COLUMNS.items():
        record = out / "scores" / f"{name}.json"
        if not record.exists():
            announce(f"Running {name}")
            folder = out / "runs" / column.training
            if not (folder / "model.onnx").exists():
                recipe = replace(TRAININGS[column.training], steps=plan.steps)
                loop.train(samples, folder, recipe, start=encoder, hardware=hardware)
            segmenter = Segmenter(model=folder, convex=column.convex, threads=1)
            _write_json(record, summarise(evaluate(segmenter, tests)) | lash_scores(segmenter))
        yield name, json.loads(record.read_text())


def lash_scores(segmenter: Segmenter) -> Scores:
    """The measures of the paper's Table 2, on rendered eyes of identities that no run has seen."""
    against_traced = []
    against_exact = []
    for identity in range(_LASH_IMAGES):
        exact = render_eye(identity, size=RENDER_SIZE, difficulty=0.6)
        traced = render_eye(identity, size=RENDER_SIZE, difficulty=0.6, pen=max(PENS))
        eye = segmenter.surest(exact.image)
        found = eye.masks.eyelashes if eye else None
        against_traced.append(_score_lashes(found, traced.masks["eyelashes"]))
        against_exact.append(_score_lashes(found, exact.masks["eyelashes"]))
    return {TRACED: _means(against_traced), EXACT: _means(against_exact)}


def _score_lashes(found: Mask | None, truth: Mask) -> dict[str, float]:
    """Where no eye was found, every measure is zero."""
    if found is None:
        return dict.fromkeys(_score_lashes(np.zeros_like(truth), truth), 0.0)
    return class_scores([found], [truth]) | {"eyelashes_iou": Counts.of(found, truth).iou}


def _means(rows: Sequence[Mapping[str, float]]) -> dict[str, float]:
    means = {measure: fmean(row[measure] for row in rows) for measure in rows[0]}
    return {"images": len(rows), **means}


def _pin(path: Path, plan: Mapping[str, object]) -> None:
    """Store the plan, and refuse to carry on with another."""
    as_stored = json.loads(json.dumps(plan))  # with lists for its tuples
    if path.exists() and json.loads(path.read_text()) != as_stored:
        raise InvalidFile(
            f"{path.parent} holds an ablation with other options or data. Choose another."
        )
    _write_json(path, plan)


def _write_json(path: Path, value: object) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(value, indent=1) + "\n")
