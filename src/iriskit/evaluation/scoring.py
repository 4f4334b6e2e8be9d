"""The scores of one image, from whichever labels it has."""

from collections.abc import Container

import numpy as np

from iriskit.datasets.sample import Labelled
from iriskit.evaluation.metrics.boundaries import difference_rate
from iriskit.evaluation.metrics.masks import Counts, class_scores, convexity_rate
from iriskit.eye import Eye
from iriskit.geometry.pieces import filled_hull
from iriskit.geometry.shapes import Box, Mask
from iriskit.masks import MASK_NAMES

_ERRORS = ("e1", "e2", "dr")  # for these, 1 is the worst; for all others, 0


def main_mask(truth: Labelled) -> str | None:
    """The labelled mask that says most about the iris."""
    order = ("usable", "iris", *MASK_NAMES)
    return next((name for name in order if name in truth.masks), None)


def score(eye: Eye | None, truth: Labelled) -> dict[str, float]:
    """Every score that the labels allow. Without an eye, each takes its worst value.

    A part that the eye lacks is wrong wherever it is labelled.
    """
    found = _found_masks(eye, truth)
    counts = {name: Counts.of(found[name], mask) for name, mask in truth.masks.items()}
    scores = {f"{name}_iou": counts[name].iou for name in MASK_NAMES if name in counts}
    main = main_mask(truth)
    if main in ("usable", "iris"):
        found_classes, true_classes = _classes(found, truth, main)
        scores |= class_scores(found_classes, true_classes)
        scores["e1"] = counts[main].e1
        scores["e2"] = counts[main].e2
    scores["icrate"] = convexity_rate(found["iris"] | found["pupil"])
    if truth.pupil or truth.limbus:
        scores["dr"] = outline_error(eye, truth)
    if eye:
        return scores
    if _shows_an_eye(truth):
        return {name: 1.0 if name in _ERRORS else 0.0 for name in scores}
    del scores["icrate"]  # finding no eye was right, and leaves no shape to judge
    return scores


def outline_error(eye: Eye | None, truth: Labelled) -> float:
    """The DR of the outlines that are labelled, of which there must be one."""
    if eye is None:
        return 1.0
    pairs = []
    for found, labelled in ((eye.pupil, truth.pupil), (eye.limbus, truth.limbus)):
        if labelled is None:
            continue
        if found is None:
            return 1.0
        pairs.append((found, labelled))
    return difference_rate(*pairs)


def found_mask(eye: Eye | None, name: str, truth: Labelled) -> Mask:
    """One of an eye's masks. It is empty where the eye, or that part of it, was not seen."""
    mask: Mask | None = getattr(eye.masks, name) if eye else None
    return np.zeros(truth.image.shape, bool) if mask is None else mask


def _shows_an_eye(truth: Labelled) -> bool:
    return bool(truth.limbus or truth.pupil) or any(mask.any() for mask in truth.masks.values())


def _found_masks(eye: Eye | None, truth: Labelled) -> dict[str, Mask]:
    """The masks that are scored, drawn as the labels are."""
    names = {*truth.masks, "iris", "pupil"}
    found = {name: found_mask(eye, name, truth) for name in names}
    if eye and eye.limbus and truth.iris_is_disc:
        found["iris"] = found["iris"] | found["pupil"]
    return found


def _classes(found: dict[str, Mask], truth: Labelled, main: str) -> tuple[list[Mask], list[Mask]]:
    """As many of the paper's classes as the labels tell apart: those found, and the true ones."""
    labels = dict(truth.masks)
    if "iris" not in labels:
        return [found[main]], [labels[main]]
    if "pupil" not in labels and truth.pupil and labels["iris"].any():
        # The visible pupil is the part of its ellipse that the iris ring spans.
        disc = truth.pupil.raster(Box.of(truth.image.shape))
        labels["pupil"] = disc & filled_hull(labels["iris"])
    return _exclusive_classes(found, labels), _exclusive_classes(labels, labels)


def _exclusive_classes(masks: dict[str, Mask], labelled: Container[str]) -> list[Mask]:
    """The iris, the pupil and the sclera, as far as they are labelled."""
    classes = [masks["iris"]]
    if "pupil" in labelled:
        classes.append(masks["pupil"] & ~masks["iris"])
        if "eyeball" in labelled:
            classes.append(masks["eyeball"] & ~masks["iris"] & ~masks["pupil"])
    return classes
