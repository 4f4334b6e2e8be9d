"""An encoder is data: filters, where they sample the sheet, and how strangers' codes compare."""

import functools
import json
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from iriskit.errors import InvalidFile, UnfitImage
from iriskit.geometry.shapes import Ellipse, Floats, Mask
from iriskit.io.pixels import Grey
from iriskit.models.weights import ENCODERS
from iriskit.recognition.sheet import filter_around, relief, unwrap
from iriskit.recognition.template import COLUMNS, FEWEST_BITS, ROWS, Template

DEFAULT_ENCODER = "learnt-1"
FALSE_MATCH_RATE = 1e-5
ROTATIONS = 12  # those searched count as about this many independent tries


@dataclass(frozen=True, eq=False)
class Encoder:
    name: str
    depths: Floats  # of the sheet's rows, two for each row of bits
    filters: Floats  # (filters, height, width); the first also finds the rotation
    fragile: float  # a response under this share of the usual one could go either way
    typical_bits: int  # in common between two templates
    spread: float  # of the distance between strangers at one rotation, fitted to its far tail

    def encode(self, grey: Grey, usable: Mask, pupil: Ellipse, limbus: Ellipse) -> Template:
        """The template of the usable texture between two ellipses. Raises `UnfitImage`."""
        template = self.from_sheet(*unwrap(grey, usable, pupil, limbus, self.depths, COLUMNS))
        if template.usable_bits < FEWEST_BITS:
            raise UnfitImage("next to none of the iris shows: open the eye wider")
        return template

    def from_sheet(self, texture: Floats, cover: Floats) -> Template:
        sheet, planes = relief(texture, cover), []
        for kernel in self.filters:
            reach = np.square(kernel) / np.square(kernel).sum()
            response, seen = (
                filter_around(plane, weights).reshape(ROWS, 2, COLUMNS).mean(axis=1)
                for plane, weights in ((sheet, kernel), (cover, reach))
            )
            strength, mask = np.abs(response), seen > 0.8
            mask &= strength > (self.fragile * strength[mask].mean() if mask.any() else 0) + 1e-3
            planes.append([(response > 0) & mask, mask])
        # From the top on, so that the first half of the columns is the right half of the iris.
        columns = np.roll(np.swapaxes(planes, -1, -2), COLUMNS // 4, axis=-2)
        bits = np.ascontiguousarray(np.packbits(columns, axis=-1, bitorder="little"))
        return Template(self.name, bits.tobytes())

    def threshold(self, false_match_rate: float) -> float:
        """The distance within which strangers fall at most this often."""
        if not 0 < false_match_rate <= 0.1:
            raise ValueError(
                f"A false-match rate lies above 0 and at most at 0.1, unlike {false_match_rate}."
            )
        return NormalDist(0.5, self.spread).inv_cdf(max(false_match_rate / ROTATIONS, 1e-300))


@functools.cache
def load_encoder(name: str) -> Encoder:
    bundled = {path.stem: path for path in ENCODERS.glob("*.json")}
    if name not in bundled:
        raise InvalidFile(
            f"There is no encoder {name!r}; this iriskit has {', '.join(sorted(bundled))}. "
            "If a newer one made the template, upgrade."
        )
    fields = json.loads(bundled[name].read_text())
    return Encoder(
        name, **fields | {key: np.array(fields[key], np.float32) for key in ("depths", "filters")}
    )
