"""An encoder is data: how it turns a rubber sheet into bits, and how strangers' bits compare."""

import functools
import json
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from iriskit.errors import InvalidFile
from iriskit.geometry.shapes import Floats
from iriskit.models.weights import ENCODERS

DEFAULT_ENCODER = "learnt-2"
ROWS = 16  # of an iris code, from the pupil outward: the bits of the word that holds a column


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


class Calibration(NamedTuple):
    """How an encoder's templates compare, as `tools/encoder/calibrate.py` measures it.

    A z-score is the agreement of two codes, in standard deviations of independent bits.
    """

    spread: float  # of the distance between strangers at one rotation, fitted to its far tail
    typical_bits: int  # in common between two templates
    min_common_bits: int  # in common; with fewer, the distance is 1
    first_plane_spread: float  # of that plane's z-score between strangers
    # `chance.Signs` defines four signs that a pair agrees by chance. Their sum with these weights,
    # less the allowance that sharp pictures need, divides the pair's agreement.
    symmetry_weight: float
    spread_weight: float
    peak_weight: float
    scarcity_weight: float
    allowance: float
    inner_weight: float  # 0 to 1: how much a match needs the inner ring, which a lens leaves clear


@dataclass(frozen=True, eq=False)
class Encoder:
    """It has either `filters` or a `network`. The first plane also finds the rotation."""

    name: str
    shape: CodeShape
    depths: Floats  # of the sheet's rows, two for each row of bits
    corrects_sheet: bool  # for hidden outlines, the gaze and the camera's pattern
    calibration: Calibration
    filters: Floats | None = None  # (planes, height, width)
    network: Path | None = None  # an ONNX file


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
    path = ENCODERS / f"{name}.json"
    fields = json.loads(path.read_text())
    has_filters = "filters" in fields
    return Encoder(
        name,
        CodeShape(fields["planes"], fields["columns"]),
        np.array(fields["depths"], np.float32),
        fields["corrects_sheet"],
        Calibration(**fields["calibration"]),
        filters=np.array(fields["filters"], np.float32) if has_filters else None,
        network=None if has_filters else path.with_suffix(".onnx"),
    )
