"""From a labelled image to one example: the network's input, and its targets."""

from typing import NamedTuple

import cv2
import numpy as np

from iriskit.datasets.sample import Labelled
from iriskit.geometry.shapes import Box, Floats, Mask
from iriskit.geometry.view import View, standardise
from iriskit.io.pixels import to_uint8
from iriskit.models.weights import ModelInfo
from iriskit.synthetic.clutter import clutter
from iriskit.training import augment, retouch
from iriskit.training.recipe import Recipe
from iriskit.training.sources import SourceImage
from iriskit.training.targets import Outline, Targets, make_targets, outline_of

# A view of which the image fills less than this share may get surroundings; chosen by trial.
_SPARSE_VIEW = 0.6
_EYE_REACH = 3  # iris radii; nearer than this, the eye may well go on past the frame's edge


class Example(NamedTuple):
    image: Floats  # standardised
    targets: Targets


def close_look(labelled: Labelled, info: ModelInfo) -> Example:
    """The image as the engine's last look would show it, without augmentation."""
    outline = outline_of(labelled)
    if outline:
        scale = info.iris_radius / outline.limbus.radius
        view = View.on(outline.limbus.centre, scale, info.input_shape)
    else:
        view = View.fitting(Box.of(labelled.image.shape), info.input_shape)
    picture, targets = _cut(labelled, outline, view)
    inside = view.inside(labelled.image.shape)
    targets.keep_only(inside[::2, ::2])
    return Example(standardise(picture, inside), targets)


def random_example(
    rng: np.random.Generator, source: SourceImage, outline: Outline | None, recipe: Recipe
) -> Example:
    """The image in a random view, retouched, and seen through a random camera."""
    labelled = source.labelled
    extras = recipe.extra_augmentations
    limbus = outline.limbus if outline else None
    view = augment.random_view(rng, labelled.image.shape, limbus, recipe.info, extras=extras)
    picture, targets = _cut(labelled, outline, view)
    inside = augment.random_crop(rng, view.inside(labelled.image.shape))

    if outline and extras:
        if source.is_real_open_eye:
            picture = retouch.repaint_iris(rng, picture, outline, labelled.pupil, view)
            picture = retouch.draw_noise(rng, picture, targets, outline, view)
        picture = retouch.draw_spectacles(rng, picture, targets, outline.limbus_in(view))
    targets.keep_only(inside[::2, ::2])

    if inside.mean() < _SPARSE_VIEW and rng.random() < 0.6:  # make up the rest of a wide frame
        picture = _surround(rng, picture, inside)
        targets.clear(_without_eye(inside, outline, view))
        inside = np.ones(view.shape, bool)
        if outline and extras and rng.random() < 0.5:
            picture = retouch.add_second_eye(picture, targets, outline.limbus_in(view))

    picture = augment.random_camera(rng, picture, extras=extras)
    return Example(standardise(picture, inside), targets)


def _cut(labelled: Labelled, outline: Outline | None, view: View) -> tuple[Floats, Targets]:
    """A view's picture (0 to 1) and its targets."""
    picture: Floats = view.cut(to_uint8(labelled.image)) / 255
    return picture, make_targets(labelled, outline, view, picture)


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
