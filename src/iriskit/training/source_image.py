"""One image to learn from, with all that is known of it."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from iriskit.datasets.sample import CLOSED, NO_EYE, Labelled, Sample
from iriskit.eye import ShutEye
from iriskit.geometry.shapes import Box, Ellipse, Mask
from iriskit.io.pixels import Grey
from iriskit.masks import MASK_NAMES
from iriskit.synthetic.face import FaceEye
from iriskit.synthetic.rendering import Rendering
from iriskit.training.marks import Mark, State, leftness_of, state_of
from iriskit.training.targets import Outline, outline_of
from iriskit.training.teacher import Answer, Guess, PackedGuess

_LEFTNESS_OF_LABEL = {"l": 1.0, "r": 0.0}
_IRIS_TO_PUPIL = 2.6  # the usual ratio of their radii, where only a pupil is labelled
_SHUT_EYE_SPAN = 6.0  # iris radii across a crop of one shut eye; by looking at such crops


@dataclass(frozen=True, eq=False)
class SourceImage:
    labelled: Labelled
    marks: tuple[Mark, ...] = ()  # one for each eye
    guess: Guess | None = None
    is_real_open_eye: bool = False  # only such an eye is repainted and drawn over
    is_tight: bool = False  # it shows so little that it would be no eye amid other things

    @cached_property
    def outline(self) -> Outline | None:
        return outline_of(self.labelled, self.guess)

    @classmethod
    def without_eye(cls, image: Grey) -> Self:
        return cls(Labelled(image, dict.fromkeys(MASK_NAMES, np.zeros(image.shape, bool))))

    @classmethod
    def of_sample(cls, sample: Sample, answer: Answer | None = None) -> Self:
        """A set's image, perhaps with a teacher's answer."""
        labelled = sample.load()
        leftness = _LEFTNESS_OF_LABEL.get(sample.eye)
        if sample.state == NO_EYE:
            return cls.without_eye(labelled.image)
        if sample.state == CLOSED:
            place = answer.place if isinstance(answer, ShutEye) else _seam_of(labelled.image)
            nothing = cls.without_eye(labelled.image).labelled.masks
            masks = {name: nothing[name] for name in ("eyeball", "iris", "pupil", "usable")}
            mark = Mark(place, "shut", leftness)
            return cls(Labelled(labelled.image, masks, near=place), (mark,))

        guess = answer.unpacked() if isinstance(answer, PackedGuess) else None
        pupil = labelled.pupil or (guess and guess.pupil) or _disc_of_pupil(labelled)
        if pupil and not outline_of(labelled, guess):
            radius = _IRIS_TO_PUPIL * pupil.radius
            labelled = replace(labelled, near=Ellipse(pupil.x, pupil.y, radius, radius))
        outline = outline_of(labelled, guess)
        if outline is None:
            return cls(labelled, _marks_without_iris(labelled))
        has_limbus = True if outline.is_whole else None
        # The middle of a sliver of iris, or of two irises, is not that of an eye.
        state: State = "unsure" if outline.has_area and not outline.is_whole else "open"
        mark = Mark(outline.limbus, state, leftness, pupil, has_limbus, outline.is_whole)
        return cls(labelled, (mark,), guess, is_real_open_eye=True)

    @classmethod
    def of_rendering(cls, eye: Rendering) -> Self:
        mark = mark_of_rendered(eye, eye.masks)
        if eye.is_shut:
            return cls(Labelled(eye.image, eye.masks, near=mark.place), (mark,))
        if not eye.limbus_shows:
            return cls(Labelled(eye.image, eye.masks, eye.pupil, near=eye.limbus), (mark,))
        return cls(Labelled(eye.image, eye.masks, eye.pupil, eye.limbus), (mark,))


def mark_of_rendered(eye: Rendering | FaceEye, masks: dict[str, Mask]) -> Mark:
    leftness = leftness_of(eye.side)
    if eye.seam:
        return Mark(eye.seam, "shut", leftness)
    opening = masks["eyeball"]
    box = eye.limbus.bounds.within(Box.of(opening.shape))
    visible = int(np.count_nonzero(opening[box.slices] & eye.limbus.raster(box)))
    state: State = "open" if state_of(eye.limbus, visible) == "open" else "unsure"
    return Mark(eye.limbus, state, leftness, eye.pupil, has_limbus=eye.limbus_shows)


def _marks_without_iris(labelled: Labelled) -> tuple[Mark, ...]:
    """No iris or pupil is drawn, yet there may be a shut eye anywhere, or an unlabelled one."""
    height, width = labelled.image.shape
    radius = math.hypot(width, height) / 2
    return (Mark(Ellipse(width / 2, height / 2, radius, radius), "unsure", has_limbus=None),)


def _disc_of_pupil(labelled: Labelled) -> Ellipse | None:
    """A circle of the pupil mask's area, at its centroid."""
    mask = labelled.masks.get("pupil")
    if mask is None or not mask.any():
        return None
    y, x = np.nonzero(mask)
    radius = math.sqrt(len(x) / math.pi)
    return Ellipse(x.mean(), y.mean(), radius, radius)


def _seam_of(image: Grey) -> Ellipse:
    """In a crop of one shut eye, the darkest line near or below the middle: that of the lashes."""
    side = 32  # pixels, at which lashes merge into one line
    small = cv2.resize(np.asarray(image, np.float32), (side, side), interpolation=cv2.INTER_AREA)
    darkness = cv2.morphologyEx(small, cv2.MORPH_BLACKHAT, np.ones((11, 1), np.uint8))
    by_row = darkness[:, side // 4 : -side // 4].mean(axis=1)
    heights = (np.arange(side) + 0.5) / side
    prior = np.exp(-0.5 * np.square((heights - 0.66) / 0.15))  # brows lie higher
    height, width = image.shape
    radius = width / _SHUT_EYE_SPAN
    return Ellipse(width / 2, heights[np.argmax(by_row * prior)] * height, radius, radius)
