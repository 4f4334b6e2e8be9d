"""A 3D eye before a pinhole camera: where it looks, given where its pupil is seen.

The eye turns about a fixed centre (Swirski and Dodgson, 2013), and its cornea refracts (Dierkes,
Kassner and Bulling, 2018). Points of the picture are complex numbers, x + iy, counted from its
middle. Each field may be an array, with a value for each of many frames.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from iriskit.tracking import cornea

Values: TypeAlias = Any  # a number or an array of them, real or complex
Complexes: TypeAlias = NDArray[np.complexfloating[Any, Any]]

_NEAREST = 3.0  # millimetres from the camera to the iris; it keeps a wild fit's numbers finite


class EyeModel(NamedTuple):
    centre: Values  # where the centre of rotation is seen
    scale: Values  # pixels to a millimetre, at its distance
    focal_length: Values  # pixels


class Prediction(NamedTuple):
    """What follows from the place of a pupil's centre."""

    gaze: Values  # radians from the line to the camera, times the unit direction in the picture
    slant: Values  # radians between the optical axis and the pupil's own line to the camera
    ovalness: Values  # of a round pupil, as `Ellipse.ovalness`
    limbus_scale: Values  # pixels to a millimetre of the limbus's long axis
    size_factor: Values  # brings the pupil's long axis to what it is when it faces the camera
    is_on_eye: Values


def predict(model: EyeModel, pupil: Values) -> Prediction:
    # Rays are taken in stereographic projection, which keeps shapes, and in which turning the
    # camera toward the eye is one division.
    pupil_ray, pupil_cosine = _ray(pupil, model.focal_length)
    centre_ray, centre_cosine = _ray(model.centre, model.focal_length)
    turn = 1 + np.conj(centre_ray) * pupil_ray
    turned_ray = (pupil_ray - centre_ray) / turn
    parallax = 2 * np.arctan(np.abs(turned_ray))

    distance = model.focal_length / model.scale
    seen = cornea.appearance(distance * np.sin(parallax))
    # The long axis lies across the line from the centre. A flat sensor stretches what lies far out.
    foreshortening = -seen.ovalness * _unit(turned_ray * turn**2) ** 2
    stretch = -np.log(pupil_cosine) * _unit(pupil) ** 2

    def pixels_per_mm(height: float) -> Values:
        away = distance * np.cos(parallax) - height * np.cos(seen.slant)
        return model.focal_length / (np.maximum(away, _NEAREST) * pupil_cosine)

    frontal_distance = np.maximum(distance - cornea.PUPIL_HEIGHT, _NEAREST)
    frontal_scale = model.focal_length / (frontal_distance * centre_cosine)
    return Prediction(
        gaze=(seen.slant - parallax) * _unit(turned_ray),
        slant=seen.slant,
        ovalness=foreshortening + stretch,
        limbus_scale=pixels_per_mm(cornea.LIMBUS_HEIGHT),
        size_factor=frontal_scale / (pixels_per_mm(cornea.PUPIL_HEIGHT) * seen.magnification),
        is_on_eye=seen.offset < cornea.LARGEST_OFFSET,
    )


def _ray(point: Values, focal_length: Values) -> tuple[Values, Values]:
    """A point's ray in stereographic projection, and the cosine of its angle to the lens's axis."""
    length = np.hypot(focal_length, np.abs(point))
    return point / (focal_length + length), focal_length / length


def _unit(number: Values) -> Values:
    return number / (np.abs(number) + 1e-30)
