"""What the two editions of ISO/IEC 19794-6 share: their codes, and a reader that checks lengths.

We have not seen the standard. The edition 2011 follows the source of NIST's libbiomeval and MOSIP's
bio-utils, and the edition 2005 that of JMRTD. All numbers are big-endian.
"""

import os
import struct
from typing import Any, BinaryIO

from iriskit.errors import InvalidImage
from iriskit.io.iso_record import ImageFormat
from iriskit.io.sources import BYTES_LIMIT, MAX_BYTES
from iriskit.side import Side

SIGNATURE = b"IIR\0"
START = struct.Struct(">4s4sI")  # the signature, the version, and the length of the whole record

SIDES: dict[int, Side] = {1: "right", 2: "left"}
IS_FLIPPED = {1: False, 2: True}  # by the two bits of an orientation
_RAW_FORMATS: dict[int, ImageFormat] = {2: "raw", 4: "raw_rgb"}
# The editions give the other formats different codes (14 is JPEG 2000 or PNG), so content decides.
_SIGNATURES: dict[bytes, ImageFormat] = {
    b"\x89PNG": "png",
    b"\0\0\0\x0cjP  ": "jpeg2000",
    b"\xff\x4f\xff\x51": "jpeg2000",  # a bare codestream
    b"\xff\xd8\xff": "jpeg",
}
SIGNATURE_BYTES = max(map(len, _SIGNATURES))

# An angle is stored in steps of 1/65536 of its range.
ROLL_STEP = 360 / 65536  # degrees
ROLL_UNCERTAINTY_STEP = 180 / 65536
NO_ANGLE = 0xFFFF


class FieldReader:
    """Takes a record's fields in turn, and never asks for more bytes than the file has left."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        self.name = name
        self._file = file
        self.size = file.seek(0, os.SEEK_END)
        file.seek(0)
        if self.size > MAX_BYTES:
            raise InvalidImage(f"{name} is too large for an iris record; {BYTES_LIMIT}")

    @property
    def position(self) -> int:
        return self._file.tell()

    def take(self, count: int, what: str) -> bytes:
        left = self.size - self.position
        content = self._file.read(min(count, left))
        if len(content) < count:
            raise self.damaged(f"{what} takes {count} bytes, but only {len(content)} are left")
        return content

    def unpack(self, fields: struct.Struct, what: str) -> tuple[Any, ...]:
        return fields.unpack(self.take(fields.size, what))

    def damaged(self, cause: str) -> InvalidImage:
        return InvalidImage(
            f"{self.name} is a truncated or damaged iris record: {cause}. Get a whole copy."
        )

    def polar(self) -> InvalidImage:
        return InvalidImage(
            f"{self.name} holds a polar image: an iris that is unwrapped already, and no picture "
            "of an eye. Ask for a rectilinear record."
        )

    def image_format(self, code: int, data: bytes) -> ImageFormat:
        found = _RAW_FORMATS.get(code) or format_by_content(data)
        if found is None:
            raise self.damaged("an image in it is not raw, JPEG, JPEG 2000 or PNG")
        return found


def format_by_content(data: bytes) -> ImageFormat | None:
    return next((name for start, name in _SIGNATURES.items() if data.startswith(start)), None)


def is_mirrored(properties: int) -> bool | None:
    return IS_FLIPPED.get(properties & 0b11)


def is_upside_down(properties: int) -> bool | None:
    return IS_FLIPPED.get(properties >> 2 & 0b11)


def degrees(steps: int, step: float) -> float | None:
    return None if steps == NO_ANGLE else steps * step
