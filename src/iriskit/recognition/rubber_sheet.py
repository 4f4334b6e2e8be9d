"""Daugman's rubber sheet: the iris ring, unwrapped into rows from the pupil to the limbus."""

import cv2
import numpy as np

from iriskit.geometry import polar
from iriskit.geometry.shapes import Ellipse, Floats, Mask
from iriskit.geometry.view import View
from iriskit.io.pixels import Grey

RADIUS, _SIDE = 96, 240  # the iris is first brought to one size, without aliasing
_OVERSAMPLING = 2


def unwrap(
    grey: Grey,
    usable: Mask,
    pupil: Ellipse,
    limbus: Ellipse,
    depths: Floats,
    columns: int,
    zoom: int = 1,
) -> tuple[Floats, Floats]:
    """The texture, and how much of each cell is usable.

    A row lies at each of `depths`, from 0 at the pupil to 1 at the limbus. Columns run from +x
    toward +y. `zoom` keeps that many times more detail than the encoders use.
    """
    view = View.on(limbus.centre, zoom * RADIUS / limbus.radius, (zoom * _SIDE, zoom * _SIDE))
    inner, outer = (
        polar.rays(ellipse.transformed(view.matrix), columns * _OVERSAMPLING)[0]
        for ellipse in (pupil, limbus)
    )
    places = inner + (outer - inner) * depths[:, None, None]
    picture = cv2.GaussianBlur(view.cut(grey), (0, 0), 0.6)
    texture, cover = (
        polar.sample(plane, places).reshape(len(depths), columns, _OVERSAMPLING).mean(axis=2)
        for plane in (picture, view.cut(usable.view(np.uint8)) * view.inside(grey.shape))
    )
    return texture, cover


def filter_around(sheet: Floats, kernel: Floats) -> Floats:
    """Correlate a sheet with a kernel. Its columns close on themselves; its rows are mirrored."""
    half = kernel.shape[1] // 2
    wrapped = np.concatenate([sheet[:, -half:], sheet, sheet[:, :half]], axis=1)
    return cv2.filter2D(wrapped, -1, kernel, borderType=cv2.BORDER_REFLECT)[:, half:-half]  # type: ignore[return-value]


def relief(texture: Floats, cover: Floats) -> Floats:
    """The texture less its slow changes, at unit strength everywhere, and zero where hidden."""
    clear = (cover > 0.9).astype(np.float32)

    def local_mean(values: Floats, sigma: float) -> Floats:
        half = round(3 * sigma)
        pair = np.pad(np.dstack([values * clear, clear]), ((0, 0), (half, half), (0, 0)), "wrap")
        sums = cv2.GaussianBlur(pair, (0, 0), sigma, sigmaY=sigma / 3)[:, half:-half]
        return sums[..., 0] / (sums[..., 1] + 1e-4)

    texture = texture - np.float32(np.average(texture, weights=clear + 1e-9))
    detail = (texture - local_mean(texture, 6)) * clear
    strength = local_mean(np.abs(detail), 10)
    return np.clip(detail / (strength + 0.3 * strength.mean() + np.float32(1e-30)), -2.5, 2.5)
