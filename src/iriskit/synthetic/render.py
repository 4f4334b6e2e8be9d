"""Paint an eye, and label it from the same numbers.

The ranges of the random draws, here and in the modules for each part, were chosen by trial. Their
order is part of the result: a draw that is added or moved changes the picture of every seed.
"""

import numpy as np

from iriskit.geometry.shapes import Box, Floats
from iriskit.synthetic.anatomy import Anatomy
from iriskit.synthetic.iris import STOCK_PATTERNS
from iriskit.synthetic.painter import Style, paint_eye
from iriskit.synthetic.rendering import Rendering, photograph
from iriskit.synthetic.texture import blur, clouds, ramp
from iriskit.synthetic.tones import Light, Tones

__all__ = ["Rendering", "render_eye"]

_TRACKER_SHARE = 0.35  # of the varied infrared pictures


def render_eye(
    identity: int = 0,
    shot: int = 0,
    *,
    size: tuple[int, int] = (640, 480),
    difficulty: float = 0.3,
    light: Light = "infrared",
    closed: bool = False,
    pen: float | None = None,
    varied: bool = False,
    dilation: float | None = None,
    pupil_shows: bool = True,
) -> Rendering:
    """Render one eye in grey, under near-infrared or visible light, in a (width, height) frame.

    The seed `identity` fixes the iris pattern and the build of the eye; the seed `shot` the gaze,
    dilation, lashes and light. `difficulty` runs from 0 (wide open, facing the camera) to 1
    (squints, side glances, drooping lashes, poor contrast). With a `pen`, the lash mask is not
    exact but traced in strokes so many pixels wide.

    `dilation` is the pupil's share of the iris's radius, from 0.1 to 0.9. Without `pupil_shows`,
    the iris is one dark or clouded disc. `varied` is for training a segmenter: it adds eye
    trackers' frames, make-up and half-shut lids, and identities share their iris patterns.
    """
    if dilation is not None and not 0.1 <= dilation <= 0.9:
        raise ValueError(f"The dilation is {dilation}; give a share of the iris from 0.1 to 0.9.")
    width, height = size
    shape = (height, width)
    person = np.random.default_rng([identity, 0])
    rng = np.random.default_rng([identity, 2, shot])
    is_tracker = varied and light == "infrared" and rng.random() < _TRACKER_SHARE
    if varied:
        eye = _varied_anatomy(person, rng, shape, difficulty, closed, is_tracker)
        tones = Tones.draw_varied(rng, light, difficulty)
        pattern = identity % STOCK_PATTERNS
    else:
        eye = Anatomy.draw(person, rng, shape, difficulty=difficulty, closed=closed)
        tones = None
        pattern = identity
    if dilation is not None:
        eye = eye.dilated(dilation)

    style = Style(light, difficulty, varied, pupil_shows, pen=pen)
    picture, masks = paint_eye(person, rng, shape, eye, pattern, style, tones)
    if is_tracker:
        picture = _washed_out(rng, picture, eye)
    elif varied and light == "visible":
        picture = _side_lit(rng, picture, eye)
    return Rendering(
        photograph(rng, picture, eye.radius),
        eye.pupil,
        eye.limbus,
        masks,
        side=eye.side,
        pupil_shows=pupil_shows and not closed,
        limbus_shows=not closed,
        is_shut=closed,
        seam=eye.seam if closed else None,
    )


def _varied_anatomy(
    person: np.random.Generator,
    rng: np.random.Generator,
    shape: tuple[int, int],
    difficulty: float,
    closed: bool,
    is_tracker: bool,
) -> Anatomy:
    height, width = shape
    radius = min(height / 4.6, width / 6.1) * rng.uniform(0.7, 1.1)
    shift_x, shift_y = rng.normal(0, 0.16 * radius, 2).tolist()
    centre = (width / 2 + shift_x, height / 2 + 0.2 * radius + shift_y)
    nose = int(person.choice([-1, 1]))
    tilt = rng.normal(0.05 * nose, 0.1)  # the outer corner lies a little higher
    squash = (1.0, 1.0)
    if is_tracker:  # the camera sits below the eye, or beside it
        difficulty = 1
        tilt += rng.normal(0, 0.15)
        squash = (1.0, rng.uniform(0.55, 1)) if rng.random() < 0.7 else (rng.uniform(0.6, 1), 1.0)
    gaze_u = float(np.clip(rng.normal(0, 0.15 + 0.5 * difficulty**2), -1.2, 1.2))
    gaze = (gaze_u, rng.normal(0, 0.05 + 0.2 * difficulty))
    return Anatomy.draw_varied(
        person, rng, centre, radius, tilt=tilt, nose=nose, gaze=gaze, squash=squash, closed=closed
    )


def _washed_out(rng: np.random.Generator, picture: Floats, eye: Anatomy) -> Floats:
    """An eye tracker's frame: soft, veiled by glare, and burnt out on the cheek by its lamp."""
    _, y = Box.of(picture.shape).grid()
    cheek = ramp((y - eye.centre[1]) / eye.radius - eye.lower - 0.4, rng.uniform(0.6, 4))
    picture = picture * (rng.uniform(0.9, 1.5) + rng.uniform(0, 0.8) * cheek)
    picture = np.tanh(1.3 * picture)  # the sensor saturates gently
    black = rng.uniform(0.05, 0.5)
    white = rng.triangular(black + 0.35, 1.05, 1.15)
    return blur(black + (white - black) * picture, eye.radius * rng.uniform(0.008, 0.035))


def _side_lit(rng: np.random.Generator, picture: Floats, eye: Anatomy) -> Floats:
    """Daylight from one side, which the brow and the nose break into patches."""
    x, _ = Box.of(picture.shape).grid()
    patches = rng.uniform(0, 0.2) * clouds(rng, picture.shape, 2.5 * eye.radius)
    return picture * np.exp(patches + rng.normal(0, 0.09) * (x - eye.centre[0]) / eye.radius)
