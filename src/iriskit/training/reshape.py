"""Real eyes in states that the sets lack: other pupil sizes, lowered lids and tight crops.

The chances and ranges were chosen by trial.
"""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from iriskit.datasets.sample import Labelled
from iriskit.geometry.shapes import Box, Ellipse, Floats
from iriskit.geometry.view import View
from iriskit.io.pixels import to_uint8
from iriskit.masks import IRIS, LASH, PUPIL, REFLECTION, classes_of
from iriskit.synthetic.texture import blur, ramp
from iriskit.training.augment import shows_whole_eye
from iriskit.training.marks import NO_SIDE, state_of
from iriskit.training.source_image import SourceImage
from iriskit.training.teacher import Guess

_DILATED_SHARE = 0.24
_LOWERED_SHARE = 0.14
_CROPPED_SHARE = 0.07


def reshaped(rng: np.random.Generator, source: SourceImage) -> SourceImage:
    """Now and then, change an image of one open eye whose pupil and limbus are known."""
    if len(source.marks) != 1:
        return source
    (mark,) = source.marks
    if mark.state != "open" or not mark.has_limbus or mark.pupil is None:
        return source
    if source.guess and rng.random() < _DILATED_SHARE:
        is_wide = rng.random() < 0.85
        source = dilated(
            rng, source, rng.uniform(0.65, 0.92) if is_wide else rng.uniform(0.09, 0.2)
        )
    kind = rng.random()
    if kind < _CROPPED_SHARE:
        return cropped(rng, source)
    if source.guess and kind < _CROPPED_SHARE + _LOWERED_SHARE:
        # Without its corners, a shut eye would be no more than a dark line.
        most = 1.5 if shows_whole_eye(source.labelled.image.shape, mark.place) else 0.6
        return lid_lowered(rng, source, min(rng.uniform(0.15, most), 1))
    return source


def dilated(rng: np.random.Generator, source: SourceImage, share: float) -> SourceImage:
    """The eye with a pupil of this share of the iris. Its texture gives way as a rubber sheet."""
    (mark,) = source.marks
    assert source.guess is not None
    assert mark.pupil is not None
    limbus = mark.place
    old = mark.pupil
    # A wide pupil has less room to lie off centre.
    room = min((1 - share) / max(1 - old.radius / limbus.radius, 0.1), 1) * rng.random()
    x, y = np.add(limbus.centre, room * np.subtract(old.centre, limbus.centre))
    new = Ellipse(x, y, share * limbus.a, share * limbus.b * rng.uniform(0.96, 1), limbus.angle)

    image = to_uint8(source.labelled.image).copy()
    labels = source.guess.labels.copy()
    box = limbus.bounds.within(Box.of(image.shape))
    part = image[box.slices].astype(np.float32)
    part_labels = labels[box.slices]
    if not ((part_labels == PUPIL).any() and (part_labels == IRIS).any()):
        return source
    grid = box.grid()
    painted = part
    if share < old.radius / limbus.radius or rng.random() < 0.6:
        painted = _stretched_iris(part, part_labels, box, old, new, limbus)
    dark = np.median(part[part_labels == PUPIL])
    dark = dark + rng.uniform(0.3, 2.5) * rng.standard_normal(part.shape, np.float32)
    softness = max(limbus.radius * rng.uniform(0.008, 0.05), 1)
    painted = painted + (dark - painted) * ramp((1 - new.reach(*grid)) * new.radius, softness)

    on_disc = classes_of(part_labels) >= IRIS
    kept = REFLECTION | LASH if rng.random() < 0.5 else REFLECTION
    is_painted = on_disc & (part_labels & kept == 0)
    cover = blur(is_painted.astype(np.float32), max(0.01 * limbus.radius, 0.5))
    painted = np.where(part_labels == IRIS + LASH, np.minimum(painted, part), painted)
    image[box.slices] = np.clip(part + (painted - part) * cover + 0.5, 0, 255)
    flags = part_labels - classes_of(part_labels)
    np.copyto(part_labels, flags + np.uint8(IRIS) + new.raster(box), where=on_disc)
    return replace(
        source,
        labelled=Labelled(image, {}, new, limbus),
        marks=(replace(mark, pupil=new),),
        guess=Guess(labels, new, limbus),
    )


def _stretched_iris(
    part: Floats, labels: NDArray[np.uint8], box: Box, old: Ellipse, new: Ellipse, limbus: Ellipse
) -> Floats:
    """The iris around the pupil `new`. Where its texture was hidden, it has its median tone."""
    x, y = box.grid()
    dx = x - new.x
    dy = y - new.y
    distance = np.hypot(dx, dy) + 1e-3
    past_pupil = distance * (1 - 1 / (new.reach(x, y) + 1e-6))
    to_limbus = np.maximum(1 - limbus.reach(x, y), 0) * limbus.radius
    outward = np.clip(past_pupil / np.maximum(past_pupil + to_limbus, 1e-3), 0, 1)
    # A point moves as far as the pupil's edge has, the less the nearer it lies to the limbus.
    old_edge = 1.04 / (old.reach(old.x + dx / distance, old.y + dy / distance) + 1e-6)
    growth = (old_edge - (distance - past_pupil)) / distance
    source_x = x - box.left + (1 - outward) * (old.x - new.x + growth * dx)
    source_y = y - box.top + (1 - outward) * (old.y - new.y + growth * dy)
    is_hidden = (labels != IRIS) & (limbus.reach(x, y) < 0.92)
    texture = np.where(is_hidden, np.median(part[labels == IRIS]), part)
    return _remapped(texture.astype(np.float32), source_x, source_y, cv2.INTER_LINEAR)


def lid_lowered(rng: np.random.Generator, source: SourceImage, share: float) -> SourceImage:
    """The upper lid, stretched down over this share of the opening. The iris stays in its place."""
    (mark,) = source.marks
    assert source.guess is not None
    limbus = mark.place
    labels = source.guess.labels
    opening = classes_of(labels) > 0
    if opening[0].any() or opening[-1].any() or not opening.any():  # a lid is out of the frame
        return source
    upper, lower = _lids(opening, limbus.radius)
    x, y = Box.of(labels.shape).grid()
    if share == 1:  # the lids overlap a little, so that no sliver of the eye is left
        overlap = 0.07 * np.minimum(lower - upper, limbus.radius)
        upper = upper - overlap
        lower = lower + overlap
    edge = upper + share * (lower - upper)
    give = limbus.radius * rng.uniform(1.2, 3)  # how far from its edge the skin is stretched
    source_y = y - (edge - upper) * np.exp(-np.maximum(edge - y, 0) / give)
    image = to_uint8(source.labelled.image).astype(np.float32)
    lid = _remapped(image, x, source_y, cv2.INTER_LINEAR)
    lid_labels = _remapped(labels, x, source_y, cv2.INTER_NEAREST)
    is_lid = y < edge
    hangs = (lid_labels & LASH > 0) & ~is_lid  # the lashes that the lid brings along
    cover = ramp(edge - y, max(limbus.radius * rng.uniform(0.03, 0.12), 1))
    below = np.where(hangs, np.minimum(image, lid), image) if rng.random() < 0.6 else image
    labels = np.where(
        is_lid, lid_labels & LASH, labels | (hangs & (below < image)) * np.uint8(LASH)
    )
    image = (below + (lid - below) * cover).astype(np.uint8)

    state = state_of(limbus, int(np.count_nonzero(classes_of(labels) >= IRIS)))
    if state == "shut":
        middle = np.clip(round(float(np.flatnonzero(opening.any(axis=0)).mean())), 0, len(edge) - 1)
        seam = Ellipse(middle, edge[middle], limbus.radius, limbus.radius)
        masks = dict.fromkeys(("iris", "pupil", "usable"), np.zeros(image.shape, bool))
        shut = replace(mark, place=seam, state=state, pupil=None)
        return SourceImage(Labelled(image, masks, near=seam), (shut,))
    return replace(
        source,
        labelled=Labelled(image, {}, mark.pupil, limbus),
        marks=(replace(mark, state=state),),
        guess=Guess(labels, mark.pupil, limbus),
    )


def _lids(opening: NDArray[np.bool_], radius: float) -> tuple[Floats, Floats]:
    """The smoothed y of both lids in each column. Past the corners the two are one."""
    columns = np.flatnonzero(opening.any(axis=0))
    top = opening.argmax(axis=0)[columns] - 0.5
    bottom = len(opening) - 0.5 - opening[::-1].argmax(axis=0)[columns]
    everywhere = np.arange(opening.shape[1])
    has_opening = opening.any(axis=0)
    lower = np.interp(everywhere, columns, bottom)
    upper = np.where(has_opening, np.interp(everywhere, columns, top), lower)
    upper, lower = (blur(lid[None].astype(np.float32), 0.1 * radius)[0] for lid in (upper, lower))
    return upper, lower


def cropped(rng: np.random.Generator, source: SourceImage) -> SourceImage:
    """A crop around the pupil, which mostly leaves out the limbus."""
    (mark,) = source.marks
    assert mark.pupil is not None
    pupil = mark.pupil
    least = max(1.1 * pupil.a, 0.3 * mark.place.radius)
    most = mark.place.radius * (0.72 if rng.random() < 0.8 else 1.1)
    if least > most or least < 10:  # pixels; less would show no more than a dark dot
        return source
    half_height = rng.uniform(least, most)
    half_width = half_height * rng.choice([1, 1, 1.33])
    x, y = pupil.centre + rng.normal(0, 0.4, 2) * (half_height - pupil.a)
    box = Box.spanning(x - half_width, y - half_height, x + half_width, y + half_height)
    box = box.within(Box.of(source.labelled.image.shape))
    if min(box.shape) < least:
        return source

    view = View(np.array([[1.0, 0, -box.left], [0, 1, -box.top]]), box.shape)
    mark = replace(mark.seen_in(view), leftness=NO_SIDE)
    masks = {name: mask[box.slices].copy() for name, mask in source.labelled.masks.items()}
    return replace(
        source,
        labelled=Labelled(source.labelled.image[box.slices], masks, mark.pupil, mark.place),
        marks=(mark,),
        guess=source.guess and Guess(source.guess.labels[box.slices], mark.pupil, mark.place),
        is_tight=True,
    )


def _remapped(picture: NDArray[Any], x: Floats, y: Floats, interpolation: int) -> NDArray[Any]:
    map_x, map_y = (np.ascontiguousarray(part, np.float32) for part in np.broadcast_arrays(x, y))
    return cv2.remap(picture, map_x, map_y, interpolation, borderMode=cv2.BORDER_REPLICATE)
