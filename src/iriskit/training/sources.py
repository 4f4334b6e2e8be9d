"""Where training images come from: the sets, the renderer, and pictures without an eye."""

import functools
from collections.abc import Mapping, Sequence

import numpy as np

from iriskit.datasets.lash_alignment import Pens, mean_depth
from iriskit.datasets.sample import Sample
from iriskit.errors import InvalidFile
from iriskit.synthetic.clutter import clutter
from iriskit.synthetic.lidless import render_lidless
from iriskit.synthetic.render import render_eye
from iriskit.synthetic.rendering import Rendering
from iriskit.synthetic.rodent import render_rodent
from iriskit.synthetic.texture import blur
from iriskit.training import retouch
from iriskit.training.recipe import LashLabels, Recipe
from iriskit.training.reshape import reshaped
from iriskit.training.selection import by_set
from iriskit.training.source_image import SourceImage
from iriskit.training.teacher import Answer

# The names of the sources that are made, not read.
RENDERED = "rendered-eyes"
NO_EYE = "no-eye"
FACES = "rendered-faces"
MADE_SOURCES = (RENDERED, NO_EYE, FACES)
RENDER_SIZE = (352, 264)  # width and height in pixels: an iris about as large as in a close look
PENS = (1.6, 3.6)  # the two widths of traced lash labels, in pixels of a rendering
_FIRST_IDENTITY = 1_000_000  # lower seeds are left to users' and the tests' renderings

# These shares were chosen by trial.
_MADE_SHARES = {RENDERED: 0.24, NO_EYE: 0.1, FACES: 0.15}  # relative to all the sets together
_VISIBLE_SHARE = 0.25  # of rendered eyes are in visible light
_BLINK_SHARE = 0.015  # of real eyes are closed by retouching
_CLUTTER_SHARE = 0.8  # of pictures without an eye; the rest are closed, rendered eyes
_BLANK_SHARE = 0.15  # of clutter
_RODENT_SHARE = 0.33  # of rendered eyes, for a network with sightings
_LIDLESS_SHARE = 0.1  # the same


class Sources:
    """Draws images from each source by its share."""

    def __init__(
        self, samples: Sequence[Sample], recipe: Recipe, answers: Mapping[Sample, Answer]
    ) -> None:
        self._recipe = recipe
        self._answers = answers
        # The other networks could not say what such eyes lack.
        self._is_varied = recipe.info.has_sightings
        sets = by_set(samples)
        shares = _shares(list(sets), recipe.shares, with_faces=self._is_varied)
        self.sets = {name: members for name, members in sets.items() if shares[name]}
        self._names = sorted(shares)
        self._cumulative = np.cumsum([shares[name] for name in self._names]) / sum(shares.values())

    def choose(self, rng: np.random.Generator, count: int) -> list[str]:
        """The source of each of `count` images."""
        # Evenly spaced draws give every batch about the same mixture, which batch norm needs.
        draws = (rng.random() + np.arange(count)) / count
        return [self._names[index] for index in np.searchsorted(self._cumulative[:-1], draws)]

    def draw(self, rng: np.random.Generator, source: str) -> SourceImage:
        """An image of any source but `FACES`, which are made to fit their view."""
        if source in self.sets:
            image = self._from_set(rng, self.sets[source])
        elif source == NO_EYE and rng.random() < _CLUTTER_SHARE:
            return _clutter(rng)
        elif source == RENDERED and self._is_varied:
            image = SourceImage.of_rendering(_any_rendering(rng))
        else:
            eye = _rendered_eye(
                rng, self._recipe.lash_labels, closed=source == NO_EYE, varied=self._is_varied
            )
            image = SourceImage.of_rendering(eye)
        return reshaped(rng, image) if self._is_varied else image

    def _from_set(self, rng: np.random.Generator, members: list[Sample]) -> SourceImage:
        sample = members[rng.integers(len(members))]
        image = SourceImage.of_sample(sample, self._answers.get(sample))
        may_blink = self._recipe.extra_augmentations and image.is_real_open_eye
        if may_blink and not self._is_varied and rng.random() < _BLINK_SHARE:
            outline = image.outline
            if outline and outline.is_whole and len(outline.hull):
                return SourceImage(retouch.blink(rng, image.labelled, outline))
        return image


def _clutter(rng: np.random.Generator) -> SourceImage:
    height = int(rng.integers(130, 230))
    width = int(rng.integers(150, 290))
    image = clutter(rng, (height, width)) * 255
    if rng.random() < _BLANK_SHARE:  # as a covered camera gives: smooth, and of few grey levels
        image = blur(image, rng.uniform(2, 20)) * rng.uniform(0, 0.15) + rng.uniform(0, 210)
        image = np.clip(image + rng.normal(0, rng.uniform(0, 2), image.shape), 0, 255)
    return SourceImage.without_eye(image.astype(np.uint8))


def random_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(_FIRST_IDENTITY, 2**40))


def _any_rendering(rng: np.random.Generator) -> Rendering:
    kind = rng.random()
    if kind < _RODENT_SHARE:
        return render_rodent(random_seed(rng), RENDER_SIZE)
    if kind < _RODENT_SHARE + _LIDLESS_SHARE:
        return render_lidless(random_seed(rng), RENDER_SIZE)
    return render_eye(
        random_seed(rng),
        size=RENDER_SIZE,
        difficulty=rng.uniform(0.2, 1),
        light="visible" if rng.random() < 1.5 * _VISIBLE_SHARE else "infrared",
        closed=rng.random() < 0.08,
        varied=rng.random() < 0.7,
        dilation=rng.uniform(0.1, 0.9) if rng.random() < 0.35 else None,
        pupil_shows=rng.random() > 0.1,
    )


def _rendered_eye(
    rng: np.random.Generator, lash_labels: LashLabels, *, closed: bool, varied: bool
) -> Rendering:
    identity = random_seed(rng)
    eye = render_eye(
        identity,
        size=RENDER_SIZE,
        difficulty=rng.uniform(0.2, 1),
        light="visible" if rng.random() < _VISIBLE_SHARE else "infrared",
        closed=closed,
        pen=None if lash_labels == "exact" else PENS[identity % 2],
        varied=varied,
    )
    if lash_labels in ("thin", "thicken"):
        eye.masks["eyelashes"] = _measured_pens().align(eye.masks["eyelashes"], lash_labels)
    return eye


@functools.cache
def _measured_pens() -> Pens:
    """The pens, as the depth histogram of some traced labels shows them."""
    depths = []
    for number in range(24):
        eye = render_eye(_FIRST_IDENTITY + number, size=RENDER_SIZE, pen=PENS[number % 2])
        if depth := mean_depth(eye.masks["eyelashes"]):
            depths.append(depth)
    return Pens.of(depths)


def _shares(sets: list[str], given: Mapping[str, float], *, with_faces: bool) -> dict[str, float]:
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
    if not with_faces:
        del of_made[FACES]
    shares = of_made | of_sets
    if not any(shares.values()):
        raise InvalidFile("Every share is zero, which leaves nothing to train on.")
    return shares
