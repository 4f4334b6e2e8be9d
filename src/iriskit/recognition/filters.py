"""The bits of an encoder of linear filters: each is the sign of a filter's response (Daugman)."""

import cv2
import numpy as np

from iriskit.geometry.shapes import Floats, Mask
from iriskit.recognition.rubber_sheet import Sheet

# These values were chosen by trial. They are part of the released encoders, and so never change.
_CLEAR = 0.9  # the share of a cell that must be usable
_SLOW_SIGMA = 6  # columns; slower changes are lighting
_STRENGTH_SIGMA = 10  # columns, over which the texture's strength is evened out
_STRONGEST = 2.5  # times the usual strength
_LEAST_COVER = 0.8  # the share of a filter's energy that must fall on usable iris
_FRAGILE = 0.35  # a response under this share of the usual one could go either way
_FLAT = 1e-3  # a response under this is rounding


def filter_bits(sheet: Sheet, filters: Floats) -> tuple[Mask, Mask]:
    """The code and its mask, each of (planes, rows, columns)."""
    texture = _relief(sheet)
    codes = []
    masks = []
    for kernel in filters:
        energy = np.square(kernel) / np.square(kernel).sum()
        response = _filtered(texture, kernel)
        mask = _filtered(sheet.cover, energy) > _LEAST_COVER
        strength = np.abs(response)
        fragile_below = _FRAGILE * strength[mask].mean() if mask.any() else 0
        codes.append(response > 0)
        masks.append(mask & (strength > fragile_below + _FLAT))
    return np.array(codes), np.array(masks)


def _filtered(plane: Floats, kernel: Floats) -> Floats:
    """Correlate, and average each two rows. The columns close on themselves; the rows mirror."""
    half = kernel.shape[1] // 2
    wrapped = np.concatenate([plane[:, -half:], plane, plane[:, :half]], axis=1)
    response = cv2.filter2D(wrapped, -1, kernel, borderType=cv2.BORDER_REFLECT)[:, half:-half]
    return response.reshape(-1, 2, plane.shape[1]).mean(axis=1)


def _relief(sheet: Sheet) -> Floats:
    """The texture less its slow changes, at unit strength everywhere, and zero where hidden."""
    clear = (sheet.cover > _CLEAR).astype(np.float32)

    def local_mean(values: Floats, sigma: float) -> Floats:
        half = round(3 * sigma)
        pair = np.pad(np.dstack([values * clear, clear]), ((0, 0), (half, half), (0, 0)), "wrap")
        sums = cv2.GaussianBlur(pair, (0, 0), sigma, sigmaY=sigma / 3)[:, half:-half]
        return sums[..., 0] / (sums[..., 1] + 1e-4)

    texture = sheet.texture - np.float32(np.average(sheet.texture, weights=clear + 1e-9))
    detail = (texture - local_mean(texture, _SLOW_SIGMA)) * clear
    strength = local_mean(np.abs(detail), _STRENGTH_SIGMA)
    floor = 0.3 * strength.mean()  # a smooth patch is not blown up
    return np.clip(detail / (strength + floor + np.float32(1e-30)), -_STRONGEST, _STRONGEST)
