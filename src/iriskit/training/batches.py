"""The stream of training batches. Batch number `n` depends only on the seed and `n`."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from iriskit.datasets.sample import Labelled, Sample
from iriskit.masks import MASK_NAMES
from iriskit.geometry.shapes import Box, Floats, Mask
from iriskit.geometry.view import View, standardise
from iriskit.image import to_uint8
from iriskit.synthetic.clutter import clutter
from iriskit.synthetic.render import render_eye
from iriskit.training import augment
from iriskit.training.targets import Targets, make_targets, outline_of
from iriskit.weights import ModelInfo

RENDERED, NO_EYE = "rendered", "no-eye"  # the two sources that are made, not read
_RENDER_SIZE = (352, 264)
_FIRST_IDENTITY = 1_000_000  # lower seeds are left to users' and the tests' renderings


class Batch(NamedTuple):
    images: Tensor  # (N, 1, H, W), standardised
    values: Tensor  # (N, planes, H/2, W/2), from 0 to 1
    known: Tensor  # the same shape: 1 where `values` is known


class Batches(Dataset[Batch]):
    """Draws each example from a set, a rendering or a picture without an eye, by `shares`."""

    def __init__(
        self,
        sets: Mapping[str, Sequence[Sample]],
        shares: Mapping[str, float],
        info: ModelInfo,
        *,
        size: int,
        seed: int,
    ) -> None:
        self.sets, self.info, self.size, self.seed = sets, info, size, seed
        self.sources = sorted(shares)
        self.edges = np.cumsum([shares[name] for name in self.sources]) / sum(shares.values())

    def __getitem__(self, number: int) -> Batch:
        rng = np.random.default_rng([self.seed, number])
        # Evenly spaced draws give every batch about the same mixture, which batch norm needs.
        draws = (rng.random() + np.arange(self.size)) / self.size
        sources = [self.sources[index] for index in np.searchsorted(self.edges[:-1], draws)]
        return _stack([self._example(rng, source) for source in sources])

    def _example(self, rng: np.random.Generator, source: str) -> tuple[Floats, Targets]:
        shape = self.info.input_shape
        labelled = self._labelled(rng, source)
        outline = outline_of(labelled)
        view = augment.random_view(rng, labelled.image.shape, outline and outline.limbus, self.info)
        picture = view.cut(to_uint8(labelled.image)) / 255
        inside = augment.random_crop(rng, view.inside(labelled.image.shape))
        targets = make_targets(labelled, outline, view, picture)
        if source in self.sets and outline:
            picture = augment.draw_noise(rng, picture, targets, outline, view)
        targets.known &= inside[::2, ::2]
        if inside.mean() < 0.6 and rng.random() < 0.7:  # the rest of a wide frame
            picture = _surround(rng, picture, inside)
            far = ~inside[::2, ::2]
            if outline:  # nearer than this, the eye may well go on past the frame's edge
                half = view.halved()
                far &= outline.limbus.transformed(half.matrix).reach(*Box.of(half.shape).grid()) > 3
            targets.clear(far)
            inside = np.ones(shape, bool)
        return standardise(augment.random_camera(rng, picture), inside), targets

    def _labelled(self, rng: np.random.Generator, source: str) -> Labelled:
        if source in self.sets:
            return self.sets[source][rng.integers(len(self.sets[source]))].load()
        closed = source == NO_EYE
        if closed and rng.random() < 0.75:
            image = clutter(rng, (int(rng.integers(130, 210)), int(rng.integers(150, 260))))
            empty = dict.fromkeys(MASK_NAMES, np.zeros(image.shape, bool))
            return Labelled((image * 255).astype(np.uint8), empty)
        identity = int(rng.integers(_FIRST_IDENTITY, 2**40))
        eye = render_eye(identity, size=_RENDER_SIZE, difficulty=rng.uniform(0.2, 1), closed=closed)
        return Labelled(eye.image, eye.masks, *(() if closed else (eye.pupil, eye.limbus)))


def close_looks(samples: Sequence[Sample], info: ModelInfo) -> Batch:
    """The samples as the engine's last look would show them, without augmentation."""
    examples = []
    for sample in samples:
        labelled = sample.load()
        view = View.fitting(Box.of(labelled.image.shape), info.input_shape)
        if outline := outline_of(labelled):
            scale = info.iris_radius / outline.limbus.radius
            view = View.on(outline.limbus.centre, scale, info.input_shape)
        picture, inside = (
            view.cut(to_uint8(labelled.image)) / 255,
            view.inside(labelled.image.shape),
        )
        targets = make_targets(labelled, outline, view, picture)
        targets.known &= inside[::2, ::2]
        examples.append((standardise(picture, inside), targets))
    return _stack(examples)


def _surround(rng: np.random.Generator, picture: Floats, inside: Mask) -> Floats:
    """Fade a picture's edge into clutter of about its own brightness."""
    scene = clutter(rng, (picture.shape[0], picture.shape[1]))
    scene = picture.mean() + (scene - scene.mean()) * rng.uniform(0.1, 1)
    outward = cv2.distanceTransform((~inside).view(np.uint8), cv2.DIST_L2, 3)
    return np.asarray(picture + (scene - picture) * np.minimum(outward / rng.uniform(2, 40), 1))


def _stack(examples: Sequence[tuple[Floats, Targets]]) -> Batch:
    return Batch(
        torch.from_numpy(np.stack([image[None] for image, _ in examples])),
        torch.from_numpy(np.stack([targets.values for _, targets in examples])),
        torch.from_numpy(np.stack([targets.known for _, targets in examples], dtype=np.float32)),
    )
