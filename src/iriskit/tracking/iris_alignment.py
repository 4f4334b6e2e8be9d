"""The angle by which one picture of an iris is turned against another.

Both are unwrapped. Correlation around the ring finds the angle to a degree. Lucas-Kanade steps then
refine it together with the errors of the outlines, which would otherwise pass for a turn wherever
the lids leave only a part of the ring.
"""

import itertools
import math
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from iriskit.eye import Eye
from iriskit.geometry import polar
from iriskit.geometry.shapes import Ellipse, Floats
from iriskit.geometry.view import View
from iriskit.io.pixels import Grey
from iriskit.recognition import outlines

_RADIUS = 80  # pixels: the iris is first brought to one size, without aliasing
_SIDE = 200  # pixels of the view that holds it
_SMOOTHING = 0.65  # pixels, against noise and against aliasing between the rows
_MARGIN = 3  # pixels: the side of a square that must be usable, as masks are not exact
_COLUMNS = 360
_DEPTHS = np.linspace(0.06, 0.86, 28)  # from 0 at the pupil to 1 at the limbus
_ANGLES = np.arange(_COLUMNS) * (2 * math.pi / _COLUMNS)
_SHADING = 7.0  # columns; what changes more slowly around the ring is light, not texture
_NEIGHBOURHOOD = 12.0  # columns over which contrast is evened out, so that no lash dominates
_PAD = 48  # columns that are repeated at each end, to close the ring

# By trial, on real irises and recordings.
_LEAST_RADIUS = 20  # pixels of the limbus; a smaller one shows no texture
_LEAST_RING = 0.15  # the ring's width over the limbus's radius
_LEAST_OVERLAP = 0.2  # of the ring, usable in both pictures
_LEAST_COARSE_CORRELATION = 0.15
_LEAST_CORRELATION = 0.5
_LARGEST_DOUBT_DEGREES = 0.3
_CELLS_PER_FEATURE = 12  # neighbouring cells share their errors
_ROW_SHIFTS = (0, -2, 2, -4, 4)  # tried in the coarse search, for a limbus that is misplaced
_OUTLINE_SPREAD = 0.05  # limbus radii: the prior of each of the outlines' errors
_MAX_STEPS = 8
_SETTLED = 0.02  # cells


@dataclass(frozen=True, eq=False)
class IrisTexture:
    """An unwrapped iris, of 80 kB. It identifies a person: never write it to a file."""

    texture: Floats = field(repr=False)  # rows run outward, and columns from +x toward +y
    usable: Floats = field(repr=False)  # 1 or 0
    pupil_ratio: float  # the pupil's radius over the limbus's

    @property
    def usable_share(self) -> float:
        return float(self.usable.mean())


class Alignment(NamedTuple):
    degrees: float  # from +x toward +y
    correlation: float


def iris_texture(grey: Grey, eye: Eye) -> IrisTexture | None:
    """The iris as it would be head on. None if too little of it shows."""
    pupil = eye.pupil
    limbus = eye.limbus
    if pupil is None or limbus is None or limbus.radius < _LEAST_RADIUS:
        return None
    usable = eye.masks.usable
    pupil_ratio = pupil.radius / limbus.radius
    if usable is None or pupil_ratio > 1 - _LEAST_RING:
        return None

    view = View.on(limbus.centre, _RADIUS / limbus.radius, (_SIDE, _SIDE))
    foreshortening = outlines.foreshortening(pupil, limbus)
    to_frontal = outlines.stretch(-foreshortening)
    to_view = outlines.stretch(foreshortening)[:, :2]

    def points_on(outline: Ellipse) -> Floats:
        frontal = outline.transformed(view.matrix).transformed(to_frontal)
        return polar.rays(frontal, _COLUMNS)[0] @ to_view.T

    inner = points_on(pupil)
    places = inner + (points_on(limbus) - inner) * _DEPTHS[:, None, None]
    sheet = polar.sample(cv2.GaussianBlur(view.cut(grey), (0, 0), _SMOOTHING), places)
    cover = view.cut(usable.view(np.uint8)) * view.inside(usable.shape)
    cover = np.asarray(cv2.erode(cover, np.ones((_MARGIN, _MARGIN), np.uint8)), np.float32)
    is_usable = (polar.sample(cover, places) > 0.5).astype(np.float32)
    if is_usable.mean() < _LEAST_OVERLAP:
        return None

    detail = (sheet - _local_mean(sheet, is_usable, _SHADING)) * is_usable
    power = np.square(detail)
    usual_power = float(np.median(power[is_usable > 0]))
    if usual_power <= (1e-5 * float(np.abs(sheet).max())) ** 2:  # flat, but for rounding
        return None
    contrast = np.sqrt(_local_mean(power, is_usable, _NEIGHBOURHOOD) + usual_power)
    return IrisTexture(detail / contrast, is_usable, pupil_ratio)


def _closed(sheet: Floats) -> Floats:
    return np.concatenate([sheet[:, -_PAD:], sheet, sheet[:, :_PAD]], axis=1)


def _local_mean(sheet: Floats, usable: Floats, sigma: float) -> Floats:
    """Along each row only, so that rings, which look the same at any angle, are taken away."""

    def blurred(plane: Floats) -> Floats:
        smooth = cv2.GaussianBlur(_closed(plane), (0, 1), sigma)
        return np.asarray(smooth[:, _PAD:-_PAD], np.float32)

    return blurred(sheet * usable) / (blurred(usable) + 1e-12)


def align(reference: IrisTexture, iris: IrisTexture) -> Alignment | None:
    """How far `iris` is turned from `reference`. None unless their textures clearly match."""
    coarse = _coarse_shift(reference, iris)
    return _refined(reference, iris, *coarse) if coarse else None


def _coarse_shift(reference: IrisTexture, iris: IrisTexture) -> tuple[int, int] | None:
    """The rows and columns by which the iris's sheet is best shifted."""
    ours = np.conj(np.fft.rfft(reference.texture))
    theirs = np.fft.rfft(iris.texture)
    spectra = [(ours * np.roll(theirs, -rows, axis=0)).sum(axis=0) for rows in _ROW_SHIFTS]
    products = np.fft.irfft(spectra, _COLUMNS)
    index, columns = np.unravel_index(np.argmax(products), products.shape)
    powers = [np.square(each.texture).sum() / each.usable.sum() for each in (reference, iris)]
    overlap = np.sum(reference.usable * np.roll(iris.usable, -columns, axis=1))
    if products[index, columns] <= _LEAST_COARSE_CORRELATION * overlap * math.sqrt(
        math.prod(powers)
    ):
        return None
    return _ROW_SHIFTS[index], int(columns)


def _motions(rows: Floats, columns: Floats, pupil_ratio: float) -> tuple[Floats, Floats]:
    """The rows and the columns by which each of the unknowns moves these cells.

    The first unknown is the turn in radians. The others are in limbus radii: a change in size of
    the whole, of the pupil and of the middle of the ring; a shift of the pupil and of the limbus;
    and a stretch of each. None of those turns the iris.
    """
    row_depth = float(_DEPTHS[1] - _DEPTHS[0])
    column_angle = float(_ANGLES[1])
    depth = float(_DEPTHS[0]) + rows * row_depth
    radius = pupil_ratio + (1 - pupil_ratio) * depth
    angle = columns * column_angle
    zero = np.zeros_like(depth)
    outward = [zero, zero + 1, 1 - depth, 4 * depth * (1 - depth)]
    around = [radius, zero, zero, zero]
    for harmonic, share in itertools.product((1, 2), (1 - depth, depth)):
        cos = share * np.cos(harmonic * angle)
        sin = share * np.sin(harmonic * angle)
        outward += [cos, sin]
        around += [-sin, cos]
    row_height = (1 - pupil_ratio) * row_depth
    return np.array(outward) / row_height, np.array(around) / (radius * column_angle)


def _refined(
    reference: IrisTexture, iris: IrisTexture, row_shift: int, column_shift: int
) -> Alignment | None:
    is_inside = cv2.erode(reference.usable, np.ones((3, 3), np.uint8)) > 0
    rows, columns = (index.astype(np.float32) for index in np.nonzero(is_inside))
    if not len(rows):
        return None
    target = reference.texture[is_inside]
    down, across = _motions(rows, columns, reference.pupil_ratio)
    slope_down, slope_across = np.array(np.gradient(reference.texture))[:, is_inside]
    design = down * slope_down + across * slope_across
    texture = _closed(np.roll(iris.texture, -column_shift, axis=1))
    usable = _closed(np.roll(iris.usable, -column_shift, axis=1))

    unknowns = np.zeros(len(design), np.float32)
    unknowns[1] = row_shift / down[1, 0]
    prior = np.diag([1e-6] + [_OUTLINE_SPREAD**-2] * (len(design) - 1))
    for _ in range(_MAX_STEPS):
        x = (columns + _PAD + unknowns @ across)[None]
        y = (rows + unknowns @ down)[None]
        shared = cv2.remap(usable, x, y, cv2.INTER_LINEAR)[0] > 0.99
        if shared.sum() < _LEAST_OVERLAP * reference.usable.size:
            return None
        seen = cv2.remap(texture, x, y, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE)[0] * shared
        powers = float(seen @ seen) * float(np.square(target) @ shared)
        correlation = float(seen @ target) / math.sqrt(powers + 1e-12)
        errors = (seen - target) * shared
        variance = float(errors @ errors) / int(shared.sum()) + 1e-6
        weighted = design * (shared / (1 + np.square(errors) / (4 * variance)))  # Cauchy's loss
        # Only the share of the slopes that both pictures have tells of the motion.
        precision = 1 / (variance * _CELLS_PER_FEATURE)
        information = weighted @ design.T * (precision * max(correlation, _LEAST_CORRELATION))
        covariance = np.linalg.inv(information + prior)
        step = -covariance @ (weighted @ errors * precision + prior @ unknowns)
        unknowns += step
        if np.abs(step @ across).mean() + np.abs(step @ down).mean() < _SETTLED:
            break
    doubt = math.degrees(math.sqrt(covariance[0, 0]))
    if correlation < _LEAST_CORRELATION or doubt > _LARGEST_DOUBT_DEGREES:
        return None
    turn = math.remainder(_ANGLES[column_shift] + float(unknowns[0]), math.tau)
    return Alignment(math.degrees(turn), correlation)
