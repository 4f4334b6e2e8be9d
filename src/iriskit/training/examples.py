"""From a labelled image to one example: the network's input, and its targets."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from iriskit.datasets.sample import Labelled
from iriskit.geometry.shapes import Box, Floats, Mask
from iriskit.geometry.view import View, standardise
from iriskit.io.pixels import to_uint8
from iriskit.models.weights import ModelInfo
from iriskit.synthetic.clutter import clutter
from iriskit.training import augment, retouch
from iriskit.training.marks import Mark, set_sightings
from iriskit.training.recipe import Recipe
from iriskit.training.source_image import SourceImage
from iriskit.training.targets import Outline, Targets, make_targets

# A view of which the image fills less than this share may get surroundings; chosen by trial.
_SPARSE_VIEW = 0.6
_EYE_REACH = 3  # iris radii; nearer than this, the eye may well go on past the frame's edge
_MIN_RETOUCHED_RADIUS = 9  # pixels of a view; a blur or a drawn lash would wipe out a smaller iris
_COARSE_RADII = (3.2, 14)  # pixels of a camera: the irises of a webcam's face


class Example(NamedTuple):
    image: Floats  # standardised
    targets: Targets


class Staged(NamedTuple):
    """A view of an image before the camera has seen it. The marks are in its pixels."""

    picture: Floats  # 0 to 1
    targets: Targets
    marks: tuple[Mark, ...]
    inside: Mask  # the pixels that show anything


def close_look(labelled: Labelled, info: ModelInfo) -> Example:
    """The image as the engine's last look would show it, without augmentation."""
    source = SourceImage(labelled)
    if outline := source.outline:
        scale = info.iris_radius / outline.limbus.radius
        view = View.on(outline.limbus.centre, scale, info.input_shape)
    else:
        view = View.fitting(Box.of(labelled.image.shape), info.input_shape)
    picture, targets, _, inside = stage(source, view)
    targets.keep_only(inside[::2, ::2])
    return Example(standardise(picture, inside), targets)


def random_example(
    rng: np.random.Generator, source: SourceImage, recipe: Recipe, *, is_far: bool = False
) -> Example:
    """The image in a random view, retouched, and seen through a random camera."""
    extras = recipe.extra_augmentations
    outline = source.outline
    limbus = outline.limbus if outline else None
    shape = source.labelled.image.shape
    view = augment.random_view(rng, shape, limbus, recipe.info, extras=extras, is_far=is_far)
    picture, targets, marks, inside = stage(source, view)
    inside = augment.random_crop(rng, inside)

    is_tiny = bool(outline and outline.limbus_in(view).radius < _MIN_RETOUCHED_RADIUS)
    if outline and extras and not is_tiny:
        if source.is_real_open_eye:
            picture = retouch.repaint_iris(rng, picture, outline, source.marks[0].pupil, view)
            picture = retouch.draw_noise(rng, picture, targets, outline, view)
        picture = retouch.draw_spectacles(rng, picture, targets, outline.limbus_in(view))
    targets.keep_only(inside[::2, ::2])

    is_sparse = inside.mean() < _SPARSE_VIEW and not source.is_tight
    if is_sparse and rng.random() < 0.6:  # make up the rest of a wide frame
        picture = _surround(rng, picture, inside)
        targets.clear(_without_eye(inside, outline, view))
        inside = np.ones(view.shape, bool)
        # A network with sightings learns pairs from faces.
        if outline and extras and not recipe.info.has_sightings and rng.random() < 0.5:
            picture = retouch.add_second_eye(picture, targets, outline.limbus_in(view))
    return photographed(rng, Staged(picture, targets, marks, inside), recipe, is_far=is_far)


def stage(source: SourceImage, view: View) -> Staged:
    """A view's picture and its targets, as they are."""
    image = source.labelled.image
    picture: Floats = view.cut(to_uint8(image)) / 255
    targets = make_targets(source.labelled, source.outline, source.guess, view, picture)
    marks = tuple(mark.seen_in(view) for mark in source.marks)
    return Staged(picture, targets, marks, view.inside(image.shape))


def photographed(
    rng: np.random.Generator, staged: Staged, recipe: Recipe, *, is_far: bool
) -> Example:
    """A staged view through a random camera, with the sightings that the result allows."""
    picture, targets, marks, inside = staged
    radius = marks[0].place.radius if marks else recipe.info.far_radius
    is_small = is_far and radius < _MIN_RETOUCHED_RADIUS
    # A far look is mostly an enlargement of an iris of few pixels.
    is_enlarged = is_far and not is_small and radius < 2 * recipe.info.far_radius
    is_enlarged = is_enlarged and rng.random() < 0.5
    if is_enlarged:
        true_radius = math.exp(rng.uniform(*np.log(_COARSE_RADII)))
        picture = augment.coarse_sensor(rng, picture, min(true_radius / radius, 1))
    picture = augment.random_camera(
        rng, picture, extras=recipe.extra_augmentations, may_blur=not (is_small or is_enlarged)
    )
    image = standardise(picture, inside)
    if recipe.info.has_sightings:
        set_sightings(targets, marks, image, inside)
    return Example(image, targets)


def mosaic(quarters: Sequence[Example]) -> Example:
    """Four far views as one example, which costs the network no more than a close one."""

    def tiled(parts: list[NDArray[Any]]) -> NDArray[Any]:
        return np.block([parts[:2], parts[2:]])

    image = tiled([quarter.image for quarter in quarters])
    targets = Targets((image.shape[0] // 2, image.shape[1] // 2))
    targets.values = tiled([quarter.targets.values for quarter in quarters])
    targets.known = tiled([quarter.targets.known for quarter in quarters])
    return Example(image, targets)


def _surround(rng: np.random.Generator, picture: Floats, inside: Mask) -> Floats:
    """Fade a picture's edge into clutter of about its own brightness."""
    height, width = picture.shape
    scene = clutter(rng, (height, width))
    scene = picture.mean() + (scene - scene.mean()) * rng.uniform(0.1, 1)
    past_edge = cv2.distanceTransform((~inside).view(np.uint8), cv2.DIST_L2, 3)
    fade = np.minimum(past_edge / rng.uniform(2, 40), 1)
    return np.asarray(picture + (scene - picture) * fade)


def _without_eye(inside: Mask, outline: Outline | None, view: View) -> Mask:
    """The pixels of the targets at which the made-up surroundings surely hold no eye."""
    outside = ~inside[::2, ::2]
    if outline is None:
        return outside
    half = view.halved()
    reach = outline.limbus_in(half).reach(*Box.of(half.shape).grid())
    return outside & (reach > _EYE_REACH)
