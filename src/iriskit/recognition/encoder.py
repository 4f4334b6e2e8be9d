"""An encoder is data: its filters, where they sample the rubber sheet, and its code's shape."""

import functools
import json
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from iriskit.errors import InvalidFile
from iriskit.geometry.shapes import Ellipse, Floats, Mask
from iriskit.io.pixels import Grey
from iriskit.models.weights import ENCODERS
from iriskit.recognition.rubber_sheet import filter_around, relief, unwrap

DEFAULT_ENCODER = "learnt-1"
ROWS = 16  # of an iris code, from the pupil outward: the bits of the word that holds a column
_LEAST_COVER = 0.8  # the share of a filter's energy that must fall on usable iris
_FLAT = 1e-3  # a response under this is rounding, in a sheet whose texture has a strength of 1


class CodeShape(NamedTuple):
    """An iris code has `planes` of `ROWS` by `columns` bits, each plane with a mask."""

    planes: int
    columns: int

    @property
    def words(self) -> tuple[int, int, int]:
        """The shape of a template's 16-bit words: for each plane, its code and then its mask."""
        return self.planes, 2, self.columns

    @property
    def size(self) -> int:
        """Of a template, in bytes."""
        return self.planes * 2 * self.columns * ROWS // 8


@dataclass(frozen=True, eq=False)
class Encoder:
    name: str
    depths: Floats  # of the sheet's rows, two for each row of bits
    columns: int
    filters: Floats  # (planes, height, width); the first also finds the rotation
    fragile: float  # a response under this share of the usual one could go either way
    typical_bits: int  # in common between two templates
    spread: float  # of the distance between strangers at one rotation, fitted to its far tail

    @property
    def shape(self) -> CodeShape:
        return CodeShape(len(self.filters), self.columns)

    def iris_code(self, grey: Grey, usable: Mask, pupil: Ellipse, limbus: Ellipse) -> bytes:
        """The bits for the usable texture between two ellipses."""
        texture, cover = unwrap(grey, usable, pupil, limbus, self.depths, self.columns)
        return self.code_of_sheet(texture, cover)

    def code_of_sheet(self, texture: Floats, cover: Floats) -> bytes:
        sheet = relief(texture, cover)
        planes = []
        for kernel in self.filters:
            energy = np.square(kernel) / np.square(kernel).sum()
            response = self._filtered(sheet, kernel)
            mask = self._filtered(cover, energy) > _LEAST_COVER
            strength = np.abs(response)
            fragile_below = self.fragile * strength[mask].mean() if mask.any() else 0
            mask &= strength > fragile_below + _FLAT
            planes.append([(response > 0) & mask, mask])
        return _packed(np.array(planes))

    def _filtered(self, sheet: Floats, kernel: Floats) -> Floats:
        return filter_around(sheet, kernel).reshape(ROWS, 2, self.columns).mean(axis=1)


def _packed(planes: NDArray[np.bool_]) -> bytes:
    """Bits of shape (planes, 2, rows, columns), as a template stores them."""
    columns = np.swapaxes(planes, -1, -2)
    # From the top on, so that the first half of the columns is the right half of the iris.
    columns = np.roll(columns, planes.shape[-1] // 4, axis=-2)
    return np.packbits(columns, axis=-1, bitorder="little").tobytes()


@functools.cache
def encoder_names() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in ENCODERS.glob("*.json")))


@functools.cache
def load_encoder(name: str) -> Encoder:
    if name not in encoder_names():
        raise InvalidFile(
            f"There is no encoder {name!r}; this iriskit has {', '.join(encoder_names())}. "
            "If a newer one made the template, upgrade."
        )
    fields = json.loads((ENCODERS / f"{name}.json").read_text())
    arrays = {key: np.array(fields[key], np.float32) for key in ("depths", "filters")}
    return Encoder(name, **fields | arrays)
