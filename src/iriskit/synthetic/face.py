"""A face with both its eyes labelled, from a part of it up to head and shoulders in a room."""

import copy
import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from iriskit.eye import Side
from iriskit.geometry.shapes import Box, Ellipse, Floats, Mask
from iriskit.synthetic.anatomy import Anatomy
from iriskit.synthetic.attire import spectacles
from iriskit.synthetic.canvas import Canvas
from iriskit.synthetic.head import Head, paint_head
from iriskit.synthetic.iris import STOCK_PATTERNS
from iriskit.synthetic.painter import Style, paint_eye
from iriskit.synthetic.rendering import photograph
from iriskit.synthetic.texture import bump, ramp
from iriskit.synthetic.tones import Tones

_MASK_NAMES = ("eyeball", "iris", "pupil", "eyelashes", "reflections", "usable")
_WINK_SHARE = 0.05
_MAX_ROLL = math.radians(30)
_MIN_PAINTED_RADIUS = 7  # pixels; a smaller iris is painted larger, and shrunk
_LENS_RADIUS = 90  # pixels: a face is as sharp and as evenly lit as a close-up of such an iris
_EYE_PATCH = (3.9, 2.6)  # half the width and height of the skin painted with an eye, in iris radii


@dataclass(frozen=True)
class FaceEye:
    """One eye of a face, in the picture's pixels. The fields are as in `Rendering`."""

    pupil: Ellipse
    limbus: Ellipse
    side: Side
    is_shut: bool
    seam: Ellipse | None
    pupil_shows: bool
    limbus_shows: bool


@dataclass(frozen=True, eq=False)
class FaceRendering:
    image: NDArray[np.uint8]
    eyes: tuple[FaceEye, ...]  # those whose centres lie in the frame, from the picture's left
    masks: dict[str, Mask]
    roll: float  # of the line between the eyes, in radians from +x toward +y


def render_face(
    seed: int,
    size: tuple[int, int] = (256, 192),
    *,
    iris_radius: float,
    closed: bool = False,
    eyes: bool = True,
) -> FaceRendering:
    """Render a face in grey, with irises of `iris_radius` pixels, in a (width, height) frame.

    An open-eyed face winks now and then. Without `eyes`, the frame shows only what is below them.
    """
    rng = np.random.default_rng([seed, 5])
    tones = Tones.draw_varied(rng, "visible", 0)
    head = Head(
        half_gap=rng.uniform(9.5, 12) / 2,
        half_width=rng.uniform(11.6, 13.2),
        nose=rng.uniform(5.8, 8.4),
        yaw=rng.triangular(-0.4, 0, 0.4),
        skin=tones.skin,
        hair=0.03 + 0.6 * rng.random() ** 3,
    )
    canvas = _frame(rng, size, float(iris_radius), head, eyes)
    picture = paint_head(rng, canvas, head)
    masks = {name: np.zeros(canvas.shape, bool) for name in _MASK_NAMES}

    winking = rng.choice([-1, 1]) if rng.random() < _WINK_SHARE else 0
    style = Style("visible", 0.3, varied=True, pupil_shows=rng.random() < 0.65, has_brow=False)
    twin = np.random.default_rng([seed, 6])
    gaze = (float(np.clip(rng.normal(0, 0.35), -1, 1)), rng.normal(0, 0.08))
    found = []
    for nose in (1, -1):
        # Copies of one generator make the two eyes alike.
        is_shut = closed or nose == winking
        eye = _add_eye(
            copy.deepcopy(twin), canvas, head, picture, masks, tones, style, nose, gaze, is_shut
        )
        if eye:
            found.append(eye)
    if rng.random() < 0.2:
        picture = spectacles(rng, canvas, picture, head.half_gap)
    return FaceRendering(photograph(rng, picture, _LENS_RADIUS), tuple(found), masks, canvas.roll)


def _frame(
    rng: np.random.Generator, size: tuple[int, int], radius: float, head: Head, eyes: bool
) -> Canvas:
    """Place the face so that both eyes show, or now and then one, or else none."""
    width, height = size
    roll = float(np.clip(rng.normal(0, 0.2), -_MAX_ROLL, _MAX_ROLL))
    to_eye = head.half_gap * radius * np.array([math.cos(roll), math.sin(roll)])
    middle = np.array(size) / 2
    if not eyes:
        half_extent = (width * abs(math.sin(roll)) + height * math.cos(roll)) / 2
        distance = half_extent + radius * rng.triangular(2, 2.5, 10)
        down = np.array([-math.sin(roll), math.cos(roll)])
        origin = middle - distance * down + rng.normal(0, 0.7) * to_eye
    elif rng.random() < 0.15:  # one eye is anywhere in the frame, and the other may not be
        origin = rng.uniform(0.1, 0.9, 2) * size + rng.choice([-1, 1]) * to_eye
    else:
        room = np.maximum(middle - np.abs(to_eye) - 2.5 * radius, 0)
        origin = middle + room * rng.uniform((-0.8, -0.85), (0.8, 0.4))
    x, y = origin.tolist()
    return Canvas((height, width), (x, y), radius, roll)


def _add_eye(
    rng: np.random.Generator,
    canvas: Canvas,
    head: Head,
    picture: Floats,
    masks: dict[str, Mask],
    tones: Tones,
    style: Style,
    nose: int,
    gaze: tuple[float, float],
    is_shut: bool,
) -> FaceEye | None:
    """Paint one eye into the picture and the masks. Return it if its centre is in the frame."""
    patch = canvas.ellipse(-nose * head.half_gap, 0, *_EYE_PATCH)
    box = patch.bounds.within(Box.of(canvas.shape))
    if box.is_empty:
        return None
    scale = math.ceil(_MIN_PAINTED_RADIUS / canvas.radius)
    shift = (scale - 1) / 2 - scale * np.array([box.left, box.top])
    enlarge = np.column_stack([scale * np.eye(2), shift])
    eye = Anatomy.draw_varied(
        rng,
        rng,
        patch.transformed(enlarge).centre,
        scale * canvas.radius,
        tilt=canvas.roll + nose * rng.uniform(-0.03, 0.16),
        nose=nose,
        gaze=gaze,
        squash=(1 - 0.4 * max(0, -nose * head.yaw), 1),  # the far eye is narrower
        closed=is_shut,
    )
    fine_shape = (scale * box.shape[0], scale * box.shape[1])
    pattern = int(rng.integers(STOCK_PATTERNS))
    painted, fine_masks = paint_eye(rng, rng, fine_shape, eye, pattern, style, tones)

    def shrunk(fine: Floats) -> Floats:
        return np.asarray(cv2.resize(fine, box.shape[::-1], interpolation=cv2.INTER_AREA))

    reach = patch.reach(*box.grid())
    under_brow = 1 - 0.6 * rng.random() ** 2 * bump(reach, 0.55)
    # As a factor on the skin, the eye takes the light that falls on its place in the face.
    feather = ramp(0.82 - reach, 0.36)
    picture[box.slices] *= 1 + (shrunk(painted) * under_brow / tones.skin - 1) * feather
    for name, mask in fine_masks.items():
        masks[name][box.slices] |= shrunk(mask.astype(np.float32)) > 0.5

    limbus = eye.limbus.to_full_size(enlarge)
    seam = eye.seam.to_full_size(enlarge) if is_shut else None
    x, y = (seam or limbus).centre
    height, width = canvas.shape
    if not (0 <= x <= width - 1 and 0 <= y <= height - 1):
        return None
    pupil = eye.pupil.to_full_size(enlarge)
    pupil_shows = style.pupil_shows and not is_shut
    return FaceEye(pupil, limbus, eye.side, is_shut, seam, pupil_shows, limbus_shows=not is_shut)
