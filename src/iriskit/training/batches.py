"""The stream of training batches. Batch number `n` depends only on the seed and `n`."""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from iriskit.datasets.lash_alignment import Pens, mean_depth
from iriskit.datasets.sample import Labelled, Sample
from iriskit.errors import InvalidFile
from iriskit.geometry.shapes import Box, Floats, Mask
from iriskit.geometry.view import View, standardise
from iriskit.io.pixels import to_uint8
from iriskit.masks import MASK_NAMES
from iriskit.models.weights import ModelInfo
from iriskit.synthetic.clutter import clutter
from iriskit.synthetic.render import render_eye
from iriskit.training import augment, retouch
from iriskit.training.recipe import Recipe
from iriskit.training.targets import Outline, Targets, make_targets, outline_of

RENDERED, NO_EYE = "rendered-eyes", "no-eye"  # the two sources that are made, not read
_MADE_SHARES = {RENDERED: 0.24, NO_EYE: 0.1}  # relative to all the sets together
RENDER_SIZE = (352, 264)
PENS = (1.6, 3.6)  # the two widths of traced lash labels, in pixels of a rendering
_VISIBLE = 0.25  # of rendered eyes are in visible light
_BLINKS = 0.015  # of real eyes are closed
_FIRST_IDENTITY = 1_000_000  # lower seeds are left to users' and the tests' renderings


class Batch(NamedTuple):
    images: Tensor  # (N, 1, H, W), standardised
    values: Tensor  # (N, planes, H/2, W/2), from 0 to 1, in half precision
    known: Tensor  # the same shape: true where `values` is known


class Batches(Dataset[Batch]):
    """Draws each example from a set, a rendering or a picture without an eye, by its share.

    With `recipe.echoes`, a batch here is only the fresh part of the one that is learnt from.
    """

    def __init__(self, samples: Sequence[Sample], recipe: Recipe) -> None:
        self.recipe = recipe
        self.sets: dict[str, list[Sample]] = {}
        for sample in samples:
            self.sets.setdefault(sample.set, []).append(sample)
        shares = _shares(list(self.sets), recipe.shares)
        self.sets = {name: members for name, members in self.sets.items() if shares[name]}
        self.sources = sorted(shares)
        self.edges = np.cumsum([shares[name] for name in self.sources]) / sum(shares.values())

    def __getitem__(self, number: int) -> Batch:
        rng = np.random.default_rng([self.recipe.seed, number])
        count = math.ceil(self.recipe.batch_size / self.recipe.echoes)
        # Where preparing is the bottleneck, each image that is read or rendered serves two views.
        views = min(self.recipe.echoes, 2)
        images = math.ceil(count / views)
        # Evenly spaced draws give every batch about the same mixture, which batch norm needs.
        draws = (rng.random() + np.arange(images)) / images
        examples = []
        for index in np.searchsorted(self.edges[:-1], draws):
            labelled, is_real = self._labelled(rng, self.sources[index])
            outline = outline_of(labelled)
            examples += [self._example(rng, labelled, outline, is_real) for _ in range(views)]
        return _stack(examples[:count])

    def _example(
        self, rng: np.random.Generator, labelled: Labelled, outline: Outline | None, is_real: bool
    ) -> tuple[Floats, Targets]:
        info, extras = self.recipe.info, self.recipe.extra_augmentations
        view = augment.random_view(
            rng, labelled.image.shape, outline.limbus if outline else None, info, turns=extras
        )
        picture, inside, targets = _seen(labelled, outline, view)
        inside = augment.random_crop(rng, inside)
        limbus = outline.limbus.transformed(view.matrix) if outline and extras else None
        if outline and limbus and is_real:
            picture = retouch.repaint_iris(rng, picture, outline, labelled.pupil, view)
            picture = retouch.draw_noise(rng, picture, targets, outline, view)
        if limbus:
            picture = retouch.draw_spectacles(rng, picture, targets, limbus)
        targets.known &= inside[::2, ::2]
        if inside.mean() < 0.6 and rng.random() < 0.6:  # the rest of a wide frame
            picture = _surround(rng, picture, inside)
            far = ~inside[::2, ::2]
            if outline:  # nearer than this, the eye may well go on past the frame's edge
                half = view.halved()
                far &= outline.limbus.transformed(half.matrix).reach(*Box.of(half.shape).grid()) > 3
            targets.clear(far)
            inside = np.ones(info.input_shape, bool)
            if limbus and rng.random() < 0.5:
                picture = retouch.pair_up(picture, targets, limbus)
        return standardise(augment.random_camera(rng, picture, extras=extras), inside), targets

    def _labelled(self, rng: np.random.Generator, source: str) -> tuple[Labelled, bool]:
        """An image from this source, and whether it is a real one of an open eye."""
        if source in self.sets:
            labelled = self.sets[source][rng.integers(len(self.sets[source]))].load()
            if self.recipe.extra_augmentations and rng.random() < _BLINKS:
                outline = outline_of(labelled)
                if outline and outline.is_whole and len(outline.hull):
                    return retouch.blink(rng, labelled, outline), False
            return labelled, True
        closed = source == NO_EYE
        if closed and rng.random() < 0.8:
            image = clutter(rng, (int(rng.integers(130, 230)), int(rng.integers(150, 290))))
            empty = dict.fromkeys(MASK_NAMES, np.zeros(image.shape, bool))
            return Labelled((image * 255).astype(np.uint8), empty), False
        identity = int(rng.integers(_FIRST_IDENTITY, 2**40))
        style = self.recipe.lash_labels
        eye = render_eye(
            identity,
            size=RENDER_SIZE,
            difficulty=rng.uniform(0.2, 1),
            light="visible" if rng.random() < _VISIBLE else "infrared",
            closed=closed,
            pen=None if style == "exact" else PENS[identity % 2],
        )
        if style in ("thin", "thicken"):
            eye.masks["eyelashes"] = _found_pens().align(eye.masks["eyelashes"], style)
        if closed:
            return Labelled(eye.image, eye.masks, near=eye.limbus), False
        return Labelled(eye.image, eye.masks, eye.pupil, eye.limbus), False


@functools.cache
def _found_pens() -> Pens:
    """The pens, as the depth histogram of some traced labels shows them."""
    eyes = (render_eye(_FIRST_IDENTITY + n, size=RENDER_SIZE, pen=PENS[n % 2]) for n in range(24))
    return Pens.of([depth for eye in eyes if (depth := mean_depth(eye.masks["eyelashes"]))])


def _shares(sets: list[str], given: Mapping[str, float]) -> dict[str, float]:
    if taken := _MADE_SHARES.keys() & sets:
        raise InvalidFile(
            f"A set cannot be called {min(taken)!r}: training makes that one. Rename it."
        )
    if unknown := given.keys() - {*sets, *_MADE_SHARES}:
        known = ", ".join([*sets, *_MADE_SHARES])
        raise InvalidFile(f"There is no set {min(unknown)!r} to train on. There are: {known}.")
    shares = {name: given.get(name, 1.0) for name in sets}
    total = sum(shares.values()) or 1.0
    shares = {name: part * total for name, part in _MADE_SHARES.items()} | shares | dict(given)
    if not any(shares.values()):
        raise InvalidFile("Every share is zero, which leaves nothing to train on.")
    return shares


def close_looks(samples: Sequence[Sample], info: ModelInfo) -> Batch:
    """The samples as the engine's last look would show them, without augmentation."""
    examples = []
    for sample in samples:
        labelled = sample.load()
        view = View.fitting(Box.of(labelled.image.shape), info.input_shape)
        if outline := outline_of(labelled):
            scale = info.iris_radius / outline.limbus.radius
            view = View.on(outline.limbus.centre, scale, info.input_shape)
        picture, inside, targets = _seen(labelled, outline, view)
        targets.known &= inside[::2, ::2]
        examples.append((standardise(picture, inside), targets))
    return _stack(examples)


def _seen(labelled: Labelled, outline: Outline | None, view: View) -> tuple[Floats, Mask, Targets]:
    """A view's picture (0 to 1), the pixels of it that fall on the image, and its targets."""
    picture: Floats = view.cut(to_uint8(labelled.image)) / 255
    inside = view.inside(labelled.image.shape)
    return picture, inside, make_targets(labelled, outline, view, picture)


def _surround(rng: np.random.Generator, picture: Floats, inside: Mask) -> Floats:
    """Fade a picture's edge into clutter of about its own brightness."""
    scene = clutter(rng, (picture.shape[0], picture.shape[1]))
    scene = picture.mean() + (scene - scene.mean()) * rng.uniform(0.1, 1)
    outward = cv2.distanceTransform((~inside).view(np.uint8), cv2.DIST_L2, 3)
    return np.asarray(picture + (scene - picture) * np.minimum(outward / rng.uniform(2, 40), 1))


def _stack(examples: Sequence[tuple[Floats, Targets]]) -> Batch:
    return Batch(
        torch.from_numpy(np.stack([image[None] for image, _ in examples], dtype=np.float32)),
        torch.from_numpy(np.stack([targets.values for _, targets in examples])).half(),
        torch.from_numpy(np.stack([targets.known for _, targets in examples])),
    )
