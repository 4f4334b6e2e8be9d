"""`Record`: one image of an ISO/IEC 19794-6 iris image record, with its header's fields."""

import io
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from iriskit.errors import InvalidImage
from iriskit.io.decoders import (
    decode_deep_colour,
    decoding,
    may_be_deep_colour,
    open_with_pillow,
    pillow_to_grey,
)
from iriskit.io.orientation import Orientation
from iriskit.io.pixels import Grey, to_grey
from iriskit.side import Side

ImageFormat: TypeAlias = Literal["raw", "raw_rgb", "jpeg", "jpeg2000", "png"]
Kind: TypeAlias = Literal["uncropped", "vga", "cropped", "masked"]


class CaptureTime(NamedTuple):
    """In UTC. No `datetime`, since a record may leave any part of it unknown."""

    year: int | None = None
    month: int | None = None
    day: int | None = None
    hour: int | None = None
    minute: int | None = None
    second: int | None = None
    millisecond: int | None = None


class QualityScore(NamedTuple):
    score: int  # 0 to 100, or 255 where the algorithm failed
    vendor: int = 0  # registered numbers; 0 is unknown
    algorithm: int = 0


class Span(NamedTuple):
    """The range that a length or a coordinate lies in, in pixels of the stored image."""

    smallest: int | None = None
    largest: int | None = None


@dataclass(frozen=True, kw_only=True)
class Record:
    """One eye's image, which the standard calls a representation. None is "not stated"."""

    data: bytes = field(repr=False)  # the image as it is stored
    image_format: ImageFormat
    width: int | None
    height: int | None
    bit_depth: int | None
    side: Side | None = None  # the person's own
    edition: int = 2011
    kind: Kind | None = None
    is_mirrored: bool | None = None  # of `data`; `image` has been turned back
    is_upside_down: bool | None = None
    is_lossy: bool | None = None  # whether compression has ever changed the pixels
    captured: CaptureTime = field(default_factory=CaptureTime)
    device_technology: int | None = None  # 1 is CMOS or CCD
    device_vendor: int | None = None
    device_type: int | None = None
    device_serial: bytes | None = None  # only the edition 2005 has it
    qualities: tuple[QualityScore, ...] = ()
    camera_range: int | None = None  # as stored: 1 is "failed", and 65535 "too far"
    roll_degrees: float | None = None
    roll_uncertainty_degrees: float | None = None
    iris_x: Span = field(default_factory=Span)  # of the iris's centre
    iris_y: Span = field(default_factory=Span)
    iris_diameter: Span = field(default_factory=Span)
    name: str = field(default="the record", compare=False)  # what to call it in a message

    @property
    def is_raw(self) -> bool:
        return self.image_format in ("raw", "raw_rgb")

    @property
    def image(self) -> Grey:
        """The picture in grey, upright and not mirrored. It is decoded each time."""
        stored = to_grey(self.raw_samples(), self.name) if self.is_raw else self._decoded_pixels()
        return np.ascontiguousarray(self.orientation.apply(stored))

    @property
    def orientation(self) -> Orientation:
        return Orientation(flip_x=bool(self.is_mirrored), flip_y=bool(self.is_upside_down))

    def _decoded_pixels(self) -> Grey:
        file = io.BytesIO(self.data)
        with decoding(self.name):
            picture = open_with_pillow(file, self.name)
            if may_be_deep_colour(picture):
                return to_grey(decode_deep_colour(file, picture.format), self.name)
            return pillow_to_grey(picture, self.name)

    def raw_samples(self) -> NDArray[np.unsignedinteger]:
        """A raw image as it is stored: (height, width, channels)."""
        shape, sample = self.raw_layout()
        samples = np.frombuffer(self.data, sample).reshape(shape)
        return samples.astype(sample.newbyteorder("="))

    def raw_layout(self) -> tuple[tuple[int, int, int], np.dtype[np.unsignedinteger]]:
        """A raw image's shape and type of sample, which must account for all of `data`."""
        channels = 3 if self.image_format == "raw_rgb" else 1
        height = self.height or 0
        width = self.width or 0
        bits = self.bit_depth or 8
        if bits > 16:  # stated for a whole pixel
            bits //= channels
        sample = np.dtype(">u2" if bits > 8 else "u1")
        needed = height * width * channels * sample.itemsize
        if needed != len(self.data):
            raise InvalidImage(
                f"{self.name} is damaged: a raw image of {width} x {height} pixels at {bits} bits "
                f"takes {needed} bytes, but it has {len(self.data)}."
            )
        return (height, width, channels), sample
