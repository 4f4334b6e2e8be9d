"""The scores of one image, from whichever labels it has."""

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
    """Every score that the labels allow. Without an eye, each takes its worst value."""
    nothing = np.zeros(truth.image.shape, bool)
    names = {*truth.masks, "iris", "pupil"}
    found = {name: getattr(eye.masks, name) if eye else nothing for name in names}
    if truth.iris_is_disc:
        found["iris"] = found["iris"] | found["pupil"]
    counts = {name: Counts.of(found[name], mask) for name, mask in truth.masks.items()}
    scores = {f"{name}_iou": counts[name].iou for name in MASK_NAMES if name in counts}
    if (main := main_mask(truth)) in ("usable", "iris"):
        scores |= class_scores(*_classes(found, truth, main))
        scores |= {"e1": counts[main].e1, "e2": counts[main].e2}
    scores["icrate"] = convexity_rate(found["iris"] | found["pupil"])
    if outlines := [name for name in ("pupil", "limbus") if getattr(truth, name)]:
        pairs = ((getattr(eye, name), getattr(truth, name)) for name in outlines)
        scores["dr"] = difference_rate(*pairs) if eye else 1
    if eye:
        return scores
    if truth.limbus or truth.pupil or any(mask.any() for mask in truth.masks.values()):
        return {name: float(name in _ERRORS) for name in scores}
    return {name: value for name, value in scores.items() if name != "icrate"}  # rightly no eye


def _classes(found: dict[str, Mask], truth: Labelled, main: str) -> tuple[list[Mask], list[Mask]]:
    """As many of the paper's classes as the labels tell apart."""
    labels = dict(truth.masks)
    if "iris" not in labels:
        return [found[main]], [labels[main]]
    if "pupil" not in labels and truth.pupil and labels["iris"].any():
        # The visible pupil is the part of its ellipse that the iris ring spans.
        disc = truth.pupil.raster(Box.of(truth.image.shape))
        labels["pupil"] = disc & filled_hull(labels["iris"])

    def exclusive(masks: dict[str, Mask]) -> list[Mask]:
        classes = [masks["iris"]]
        if "pupil" in labels:
            classes.append(masks["pupil"] & ~masks["iris"])
            if "eyeball" in labels:
                classes.append(masks["eyeball"] & ~masks["iris"] & ~masks["pupil"])
        return classes

    return exclusive(found), exclusive(labels)
