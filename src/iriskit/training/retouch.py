"""Changes to the eye in a picture, with the changes to its targets that follow from them.

The chances and ranges were chosen by trial.
"""

import math

import cv2
import numpy as np

from iriskit.datasets.sample import Labelled
from iriskit.geometry.shapes import Box, Ellipse, Floats, Mask
from iriskit.geometry.view import View
from iriskit.synthetic import hair
from iriskit.synthetic.reflections import (
    GLINT_COVER,
    add_highlights,
    behind_spectacles,
    glints,
    mirrored_room,
)
from iriskit.synthetic.texture import blur, ramp
from iriskit.training.targets import Outline, Targets, as_target

_SUBPIXEL_BITS = 4  # OpenCV takes a polygon's corners in fixed point


def repaint_iris(
    rng: np.random.Generator, picture: Floats, outline: Outline, pupil: Ellipse | None, view: View
) -> Floats:
    """Now and then, give an iris the look that it has under another light."""
    kind = rng.random()
    if kind > 0.17 or not outline.has_area:
        return picture
    visible = np.zeros(view.shape, np.uint8)
    corners = outline.hull @ view.matrix[:, :2].T + view.matrix[:, 2]
    fixed_point = np.rint(2**_SUBPIXEL_BITS * corners).astype(np.int32)
    cv2.fillConvexPoly(visible, fixed_point, (1,), shift=_SUBPIXEL_BITS)
    disc = visible.view(bool)
    if not disc.any():
        return picture
    tone = float(np.median(picture[disc]))
    if kind < 0.04 and pupil:
        return _brighten_pupil(rng, picture, disc, tone, pupil.transformed(view.matrix))
    return _darken_iris(rng, picture, disc, tone, outline.limbus_in(view))


def _brighten_pupil(
    rng: np.random.Generator, picture: Floats, disc: Mask, tone: float, pupil: Ellipse
) -> Floats:
    """A lamp on the lens's axis lights the retina. `tone` is that of the visible `disc`."""
    depth = (1 - pupil.reach(*Box.of(picture.shape).grid())) * pupil.radius
    lit = np.maximum(picture, tone * rng.uniform(0.6, 2))
    return picture + (lit - picture) * ramp(depth + 0.3, 1.5) * disc


def _darken_iris(
    rng: np.random.Generator, picture: Floats, disc: Mask, tone: float, limbus: Ellipse
) -> Floats:
    """In visible light a brown iris is as dark as its pupil, or nearly, and mirrors the room."""
    cover = blur(disc.astype(np.float32), max(0.4, limbus.radius * rng.uniform(0.003, 0.05)))
    cover *= 1 - ramp(picture - (1 + tone) / 2, 0.2)  # glints stay
    brightness = rng.uniform(0.12, 0.7)
    hides_pupil = rng.random() < 0.5
    contrast = 0 if hides_pupil else rng.uniform(0.1, 0.8)
    dark = brightness * (tone + (picture - tone) * contrast)
    dark += rng.uniform(0, 0.008) * rng.standard_normal(picture.shape, np.float32)
    if rng.random() < 0.6:
        dark += tone * mirrored_room(rng, picture.shape, limbus)
    return picture + (dark - picture) * cover


def draw_noise(
    rng: np.random.Generator, picture: Floats, targets: Targets, outline: Outline, view: View
) -> Floats:
    """Now and then, lay glints, lashes or hair over a real eye, and note them in its targets."""
    limbus = outline.limbus_in(view)
    if rng.random() < 0.25:
        spots = glints(rng, view.shape, limbus)
        picture = add_highlights(picture, spots, limbus.radius, rng.uniform(0.8, 1.6))
        targets.cover("reflections", as_target(spots > GLINT_COVER))
    if rng.random() < 0.2:
        lashes = _random_lashes(rng, outline, view)
        picture = picture * (1 - rng.uniform(0.5, 0.9) * blur(lashes, rng.uniform(0.3, 0.8)))
        targets.cover("eyelashes", as_target(lashes > hair.LASH_COVER))
    if rng.random() < 0.04:
        fringe = hair.fringe(rng, view.shape, limbus)
        picture = picture * (1 - rng.uniform(0.5, 0.9) * fringe)
        on_iris = outline.limbus_in(view.halved()).raster(Box.of(targets.shape))
        targets.cover("eyelashes", as_target(fringe > hair.LASH_COVER) * on_iris)
    return picture


def _random_lashes(rng: np.random.Generator, outline: Outline, view: View) -> Floats:
    """Lashes along a parabola that stands in for a lid, at the top or the bottom of the iris."""
    limbus = outline.limbus
    visible = outline.hull if len(outline.hull) else limbus.points()
    is_upper = rng.random() < 0.75
    if is_upper:
        vertex_y = visible[:, 1].min()
        curvature = 0.2
    else:
        vertex_y = visible[:, 1].max() + 0.12 * limbus.radius
        curvature = -0.1
    across = np.linspace(-1.9, 1.9, 200) * limbus.radius
    sag = across**2 / limbus.radius * curvature
    lid = np.stack([limbus.x + across, vertex_y + sag, np.ones_like(sag)], axis=1)
    down = math.atan2(view.matrix[1, 1], view.matrix[0, 1])
    are_raised = is_upper and rng.random() < 0.45
    return hair.lashes(
        rng,
        view.shape,
        lid @ view.matrix.T,
        outline.limbus_in(view).radius,
        heading=down + math.pi if are_raised else down,
        count=int(rng.integers(8, 60)),
        length=rng.uniform(0.3, 0.85),
    )


def draw_spectacles(
    rng: np.random.Generator, picture: Floats, targets: Targets, limbus: Ellipse
) -> Floats:
    """Now and then, put a lens before the eye whose limbus lies there in the picture."""
    if rng.random() > 0.12:
        return picture
    picture, glare = behind_spectacles(rng, picture, limbus)
    targets.cover("reflections", as_target(glare))
    return picture


def add_second_eye(picture: Floats, targets: Targets, limbus: Ellipse) -> Floats:
    """Mirror a small eye onto the other half of the picture, as a dual-eye scanner shows two."""
    middle = (picture.shape[1] - 1) / 2
    if abs(limbus.x - middle) < 3 * limbus.radius:
        return picture
    paired = picture.copy()
    for array in (paired, targets.values, targets.known):
        eye_on_left = array if limbus.x < middle else array[..., ::-1]  # the same memory
        half = array.shape[-1] // 2
        eye_on_left[..., half:] = eye_on_left[..., :half][..., ::-1]
    return paired


def blink(rng: np.random.Generator, labelled: Labelled, outline: Outline) -> Labelled:
    """A real eye, closed: the upper lid is stretched down until it meets the lower one."""
    limbus = outline.limbus
    top = outline.hull[:, 1].min()
    bottom = outline.hull[:, 1].max()
    x, y = Box.of(labelled.image.shape).grid()
    half_width = rng.uniform(2.6, 3.4) * limbus.radius
    arch = np.maximum(1 - np.square((x - limbus.x) / half_width), 0)
    corner_y = top + 0.6 * (bottom - top)
    upper = corner_y + (top - 0.06 * limbus.radius - corner_y) * arch
    lower = corner_y + (bottom + 0.05 * limbus.radius - corner_y) * arch
    seam = lower - (lower - upper) * rng.uniform(0, 0.3)
    give = limbus.radius * rng.uniform(1.5, 3.5)  # how far from the seam the skin is stretched
    seam_to_lid = np.where(y < seam, upper - seam, lower - seam)
    source_y = y + seam_to_lid * np.exp(-np.abs(y - seam) / give)
    image = cv2.remap(
        labelled.image,
        np.broadcast_to(x, source_y.shape).astype(np.float32),
        source_y.astype(np.float32),
        cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_REPLICATE,
    )
    nothing = np.zeros(image.shape, bool)
    # A sliver of sclera may be left, so `eyeball` is not known.
    return Labelled(image, dict.fromkeys(("iris", "pupil", "usable"), nothing), near=limbus)
