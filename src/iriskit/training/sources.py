"""Where training images come from: the sets, the renderer, and pictures without an eye."""

import functools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from iriskit.datasets.lash_alignment import Pens, mean_depth
from iriskit.datasets.sample import Labelled, Sample
from iriskit.errors import InvalidFile
from iriskit.masks import MASK_NAMES
from iriskit.synthetic.clutter import clutter
from iriskit.synthetic.render import render_eye
from iriskit.training import retouch
from iriskit.training.recipe import LashLabels, Recipe
from iriskit.training.selection import by_set
from iriskit.training.targets import outline_of

# The names of the two sources that are made, not read.
RENDERED = "rendered-eyes"
NO_EYE = "no-eye"
RENDER_SIZE = (352, 264)  # width and height in pixels: an iris about as large as in a close look
PENS = (1.6, 3.6)  # the two widths of traced lash labels, in pixels of a rendering
_FIRST_IDENTITY = 1_000_000  # lower seeds are left to users' and the tests' renderings

# These shares were chosen by trial.
_MADE_SHARES = {RENDERED: 0.24, NO_EYE: 0.1}  # relative to all the sets together
_VISIBLE_SHARE = 0.25  # of rendered eyes are in visible light
_BLINK_SHARE = 0.015  # of real eyes are closed by retouching
_CLUTTER_SHARE = 0.8  # of pictures without an eye; the rest are closed, rendered eyes


class SourceImage(NamedTuple):
    labelled: Labelled
    is_real_open_eye: bool = False  # only such an eye is repainted and drawn over


class Sources:
    """Draws images from each source by its share."""

    def __init__(self, samples: Sequence[Sample], recipe: Recipe) -> None:
        self._recipe = recipe
        sets = by_set(samples)
        shares = _shares(list(sets), recipe.shares)
        self.sets = {name: members for name, members in sets.items() if shares[name]}
        self._names = sorted(shares)
        self._cumulative = np.cumsum([shares[name] for name in self._names]) / sum(shares.values())

    def choose(self, rng: np.random.Generator, count: int) -> list[str]:
        """The source of each of `count` images."""
        # Evenly spaced draws give every batch about the same mixture, which batch norm needs.
        draws = (rng.random() + np.arange(count)) / count
        return [self._names[index] for index in np.searchsorted(self._cumulative[:-1], draws)]

    def draw(self, rng: np.random.Generator, source: str) -> SourceImage:
        if source in self.sets:
            return self._real_eye(rng, self.sets[source])
        if source == NO_EYE and rng.random() < _CLUTTER_SHARE:
            return SourceImage(_clutter(rng))
        return SourceImage(_rendered_eye(rng, self._recipe.lash_labels, closed=source == NO_EYE))

    def _real_eye(self, rng: np.random.Generator, members: list[Sample]) -> SourceImage:
        labelled = members[rng.integers(len(members))].load()
        if self._recipe.extra_augmentations and rng.random() < _BLINK_SHARE:
            outline = outline_of(labelled)
            if outline and outline.is_whole and len(outline.hull):
                return SourceImage(retouch.blink(rng, labelled, outline))
        return SourceImage(labelled, is_real_open_eye=True)


def _clutter(rng: np.random.Generator) -> Labelled:
    height = int(rng.integers(130, 230))
    width = int(rng.integers(150, 290))
    image = clutter(rng, (height, width))
    empty = dict.fromkeys(MASK_NAMES, np.zeros(image.shape, bool))
    return Labelled((image * 255).astype(np.uint8), empty)


def _rendered_eye(rng: np.random.Generator, lash_labels: LashLabels, *, closed: bool) -> Labelled:
    identity = int(rng.integers(_FIRST_IDENTITY, 2**40))
    eye = render_eye(
        identity,
        size=RENDER_SIZE,
        difficulty=rng.uniform(0.2, 1),
        light="visible" if rng.random() < _VISIBLE_SHARE else "infrared",
        closed=closed,
        pen=None if lash_labels == "exact" else PENS[identity % 2],
    )
    if lash_labels in ("thin", "thicken"):
        eye.masks["eyelashes"] = _measured_pens().align(eye.masks["eyelashes"], lash_labels)
    if closed:
        return Labelled(eye.image, eye.masks, near=eye.limbus)
    return Labelled(eye.image, eye.masks, eye.pupil, eye.limbus)


@functools.cache
def _measured_pens() -> Pens:
    """The pens, as the depth histogram of some traced labels shows them."""
    depths = []
    for number in range(24):
        eye = render_eye(_FIRST_IDENTITY + number, size=RENDER_SIZE, pen=PENS[number % 2])
        if depth := mean_depth(eye.masks["eyelashes"]):
            depths.append(depth)
    return Pens.of(depths)


def _shares(sets: list[str], given: Mapping[str, float]) -> dict[str, float]:
    """The share of every source: as given, or else its default."""
    if taken := _MADE_SHARES.keys() & sets:
        raise InvalidFile(
            f"A set cannot be called {min(taken)!r}: training makes that one. Rename it."
        )
    if unknown := given.keys() - {*sets, *_MADE_SHARES}:
        known = ", ".join([*sets, *_MADE_SHARES])
        raise InvalidFile(f"There is no set {min(unknown)!r} to train on. There are: {known}.")
    of_sets = {name: given.get(name, 1.0) for name in sets}
    total = sum(of_sets.values()) or 1.0
    of_made = {name: given.get(name, part * total) for name, part in _MADE_SHARES.items()}
    shares = of_made | of_sets
    if not any(shares.values()):
        raise InvalidFile("Every share is zero, which leaves nothing to train on.")
    return shares
