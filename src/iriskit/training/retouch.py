"""Changes to the eye in a picture, with the changes to its targets that follow from them."""

import math

import cv2
import numpy as np

from iriskit.datasets.sample import Labelled
from iriskit.geometry.shapes import Box, Ellipse, Floats
from iriskit.geometry.view import View
from iriskit.synthetic import strokes
from iriskit.synthetic.texture import blur, ramp
from iriskit.training.targets import Outline, Targets, halve


def repaint_iris(
    rng: np.random.Generator, picture: Floats, outline: Outline, pupil: Ellipse | None, view: View
) -> Floats:
    """Now and then, give an iris the look that it has under another light.

    In visible light a brown iris is nearly as dark as its pupil, and mirrors the room. A lamp on
    the lens's axis makes the pupil bright.
    """
    kind, limbus = rng.random(), outline.limbus.transformed(view.matrix)
    if kind > 0.14 or len(outline.hull) < 3:
        return picture
    disc = np.zeros(view.shape, np.uint8)
    corners = outline.hull @ view.matrix[:, :2].T + view.matrix[:, 2]
    cv2.fillConvexPoly(disc, np.rint(16 * corners).astype(np.int32), (1,), shift=4)
    if not disc.any():
        return picture
    tone = float(np.median(picture[disc.view(bool)]))
    if kind < 0.04 and pupil:
        hole = pupil.transformed(view.matrix)
        depth = (1 - hole.reach(*Box.of(view.shape).grid())) * hole.radius
        lit = np.maximum(picture, tone * rng.uniform(0.6, 2))
        return picture + (lit - picture) * ramp(depth + 0.3, 1.5) * disc
    cover = blur(disc.astype(np.float32), max(0.4, limbus.radius * rng.uniform(0.015, 0.05)))
    cover *= 1 - ramp(picture - (1 + tone) / 2, 0.2)  # glints stay
    dark = rng.uniform(0.12, 0.55) * (tone + (picture - tone) * rng.uniform(0.1, 0.8))
    dark += tone * strokes.mirrored_room(rng, view.shape, limbus)
    return picture + (dark - picture) * cover


def draw_noise(
    rng: np.random.Generator, picture: Floats, targets: Targets, outline: Outline, view: View
) -> Floats:
    """Lay glints and lashes over a real eye, and note them in its targets."""
    limbus = outline.limbus.transformed(view.matrix)
    if rng.random() < 0.25:
        glints = strokes.glints(rng, view.shape, limbus)
        picture = strokes.shine(picture, glints, limbus.radius, rng.uniform(0.8, 1.6))
        targets.cover("reflections", halve((glints > strokes.GLINT_COVER).astype(np.float32)))
    if rng.random() < 0.2:
        upper = rng.random() < 0.75
        across = np.linspace(-1.9, 1.9, 200) * outline.limbus.radius
        sag = across**2 / outline.limbus.radius * (0.2 if upper else -0.1)
        rows = (outline.hull if len(outline.hull) else outline.limbus.points())[:, 1]
        edge = rows.min() if upper else rows.max() + 0.12 * outline.limbus.radius
        lid = np.stack([outline.limbus.x + across, edge + sag, np.ones_like(sag)], 1)
        down = math.atan2(view.matrix[1, 1], view.matrix[0, 1])
        lashes = strokes.lashes(
            rng,
            view.shape,
            lid @ view.matrix.T,
            limbus.radius,
            heading=down + math.pi * (upper and rng.random() < 0.45),
            count=int(rng.integers(8, 60)),
            length=rng.uniform(0.3, 0.85),
        )
        picture = picture * (1 - rng.uniform(0.5, 0.9) * blur(lashes, rng.uniform(0.3, 0.8)))
        targets.cover("eyelashes", halve((lashes > strokes.LASH_COVER).astype(np.float32)))
    if rng.random() < 0.04:
        hair = strokes.fringe(rng, view.shape, limbus)
        picture = picture * (1 - rng.uniform(0.5, 0.9) * hair)
        on_iris = outline.limbus.transformed(view.halved().matrix).raster(Box.of(targets.shape))
        targets.cover("eyelashes", halve((hair > strokes.LASH_COVER).astype(np.float32)) * on_iris)
    return picture


def draw_spectacles(
    rng: np.random.Generator, picture: Floats, targets: Targets, limbus: Ellipse
) -> Floats:
    """Now and then, put a lens before the eye whose limbus lies there in the picture."""
    if rng.random() > 0.12:
        return picture
    picture, glare = strokes.behind_spectacles(rng, picture, limbus)
    targets.cover("reflections", halve(glare.astype(np.float32)))
    return picture


def pair_up(picture: Floats, targets: Targets, limbus: Ellipse) -> Floats:
    """Mirror a small eye onto the other half of the picture, as a dual-eye scanner shows two."""
    middle = (picture.shape[1] - 1) / 2
    if abs(limbus.x - middle) < 3 * limbus.radius:
        return picture
    paired = picture.copy()
    for plane in (paired, targets.values, targets.known):
        rows = plane if limbus.x < middle else plane[..., ::-1]
        half = rows.shape[-1] // 2
        rows[..., half:] = rows[..., :half][..., ::-1]
    return paired


def blink(rng: np.random.Generator, labelled: Labelled, outline: Outline) -> Labelled:
    """A real eye, closed: the upper lid is stretched down until it meets the lower one."""
    limbus, (_, top), (_, bottom) = outline.limbus, outline.hull.min(0), outline.hull.max(0)
    x, y = Box.of(labelled.image.shape).grid()
    arch = np.maximum(1 - np.square((x - limbus.x) / (rng.uniform(2.6, 3.4) * limbus.radius)), 0)
    corners = top + 0.6 * (bottom - top)
    upper = corners + (top - 0.06 * limbus.radius - corners) * arch
    lower = corners + (bottom + 0.05 * limbus.radius - corners) * arch
    seam = lower - (lower - upper) * rng.uniform(0, 0.3)
    give = limbus.radius * rng.uniform(1.5, 3.5)  # how far from the seam the skin is stretched
    rows = y + np.where(y < seam, upper - seam, lower - seam) * np.exp(-np.abs(y - seam) / give)
    image = cv2.remap(
        labelled.image,
        np.broadcast_to(x, rows.shape).astype(np.float32),
        rows.astype(np.float32),
        cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_REPLICATE,
    )
    nothing = np.zeros(image.shape, bool)
    # A sliver of sclera may be left, so `eyeball` is not known.
    return Labelled(image, dict.fromkeys(("iris", "pupil", "usable"), nothing), near=limbus)
