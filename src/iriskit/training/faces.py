"""Faces to learn from: rendered ones, most with real eyes set into them.

The chances and ranges were chosen by trial.
"""

import math

import numpy as np

from iriskit.geometry.shapes import Box, Ellipse, Floats, Mask
from iriskit.geometry.view import View
from iriskit.synthetic.face import render_face
from iriskit.synthetic.texture import blur, ramp
from iriskit.training.augment import shows_whole_eye
from iriskit.training.examples import Example, Staged, photographed, stage
from iriskit.training.marks import Mark
from iriskit.training.recipe import Recipe
from iriskit.training.source_image import SourceImage, mark_of_rendered
from iriskit.training.sources import Sources, random_seed
from iriskit.training.targets import targets_of_masks

_RADII = (1.9, 9.0)  # of the irises, in pixels of a far view
_REAL_SHARE = 0.7
_DRAWS = 4  # to find an image that can be set into a face
_PATCH = (4.8, 3.6)  # the half width and height of what is set in, in iris radii


def face_example(rng: np.random.Generator, sources: Sources, recipe: Recipe) -> Example:
    """A far view of a face, or of the parts of one that get taken for eyes."""
    height, width = recipe.info.input_shape
    shape = height // 2, width // 2
    has_eyes = rng.random() < 0.7
    # Without eyes, it is mostly a far look at a nostril or a mouth that was a candidate.
    largest = _RADII[1] if has_eyes else recipe.info.far_radius
    radius = math.exp(rng.uniform(math.log(_RADII[0]), math.log(largest)))
    closed = rng.random() < 0.12
    face = render_face(
        random_seed(rng), shape[::-1], iris_radius=radius, closed=closed, eyes=has_eyes
    )
    marks = tuple(mark_of_rendered(eye, face.masks) for eye in face.eyes)
    targets = targets_of_masks(face.masks, View(np.eye(2, 3), shape))
    staged = Staged(face.image / np.float32(255), targets, marks, np.ones(shape, bool))
    if marks and rng.random() < _REAL_SHARE and (donor := _donor(rng, sources)):
        set_in = tuple(_set_in(staged, donor, mark, face.roll) for mark in marks)
        staged = staged._replace(marks=set_in)
    return photographed(rng, staged, recipe, is_far=True)


def _donor(rng: np.random.Generator, sources: Sources) -> SourceImage | None:
    """A set's image of one whole eye, open or shut."""
    for name in rng.permutation(sources.choose(rng, _DRAWS)):
        if name not in sources.sets:
            continue
        image = sources.draw(rng, name)
        if len(image.marks) != 1 or image.marks[0].state == "unsure":
            continue
        (mark,) = image.marks
        if mark.is_sized and shows_whole_eye(image.labelled.image.shape, mark.place):
            return image
    return None


def _set_in(face: Staged, donor: SourceImage, eye: Mark, roll: float) -> Mark:
    """Blend the donor's eye over one of the face's, in place. Returns its mark there."""
    (mark,) = donor.marks
    is_mirrored = (eye.leftness == 1) != (mark.leftness != 0)
    scale = eye.place.radius / mark.place.radius
    cos, sin = math.cos(roll), math.sin(roll)
    linear = scale * np.array([[cos, -sin], [sin, cos]]) * (-1 if is_mirrored else 1, 1)
    shift = eye.place.centre - linear @ mark.place.centre
    shape = face.picture.shape[0], face.picture.shape[1]
    patch = stage(donor, View(np.column_stack([linear, shift]), shape))

    half_width, half_height = np.multiply(_PATCH, eye.place.radius)
    reach = Ellipse(*eye.place.centre, half_width, half_height, roll).reach(*Box.of(shape).grid())
    is_rim = (reach > 0.7) & (reach < 1)
    gain = _tone(face.picture, is_rim) / _tone(patch.picture, is_rim)
    on_donor = ramp(blur(patch.inside.astype(np.float32), 0.4 * eye.place.radius) - 0.6, 0.7)
    cover = ramp(0.85 - reach, 0.3) * np.maximum(on_donor, reach < 0.6)
    face.picture[:] += (np.minimum(gain * patch.picture, 1) - face.picture) * cover
    is_donor = cover[::2, ::2] > 0.5
    np.copyto(face.targets.values, patch.targets.values, where=is_donor)
    np.copyto(face.targets.known, patch.targets.known, where=is_donor)
    return patch.marks[0]


def _tone(picture: Floats, where: Mask) -> float:
    return max(float(np.median(picture[where])), 0.02)
