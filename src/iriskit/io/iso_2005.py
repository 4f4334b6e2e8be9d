"""Read the edition 2005 of ISO/IEC 19794-6: a header, then each eye with its images."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from iriskit.errors import InvalidImage
from iriskit.io import iso_fields
from iriskit.io.iso_fields import FieldReader
from iriskit.io.iso_record import QualityScore, Record, Span
from iriskit.side import Side

VERSION = b"010\0"


class _Header(NamedTuple):
    device_type: int
    eye_count: int
    length: int  # of this header, with the record's start
    properties: int
    iris_diameter: int
    format_code: int
    width: int
    height: int
    bit_depth: int
    transformation: int
    device_serial: bytes


_HEADER = struct.Struct(">HBHHHHHHBB16s")
_EYE = struct.Struct(">BH")  # its side, and how many images it has
_IMAGE = struct.Struct(">HBHHI")  # number, quality, roll, roll's uncertainty, length

_TO_POLAR = 1  # a transformation
_JPEG_LS = (10, 12)  # format codes, for grey and for colour
_BEST_QUALITY = 100  # 254 is "not stated"


def read(reader: FieldReader) -> Iterator[Record]:
    """The images of a record whose start has been read."""
    header = _Header(*reader.unpack(_HEADER, "its header"))
    if header.length != reader.position:
        raise reader.damaged(f"its header's length is {header.length}, not {reader.position}")
    if header.transformation == _TO_POLAR:
        raise reader.polar()
    for _ in range(header.eye_count):
        side_code, image_count = reader.unpack(_EYE, "an eye's header")
        for _ in range(image_count):
            yield _read_image(reader, header, iso_fields.SIDES.get(side_code))


def _read_image(reader: FieldReader, header: _Header, side: Side | None) -> Record:
    _number, quality, roll, uncertainty, length = reader.unpack(_IMAGE, "an image's header")
    data = reader.take(length, "an image")
    image_format = reader.image_format(header.format_code, data)
    if image_format == "jpeg" and header.format_code in _JPEG_LS:  # the two start alike
        raise InvalidImage(
            f"{reader.name} holds JPEG-LS, which iriskit cannot read. Ask for JPEG 2000 or raw."
        )
    diameter = header.iris_diameter or None
    return Record(
        data=data,
        image_format=image_format,
        width=header.width or None,
        height=header.height or None,
        bit_depth=header.bit_depth or None,
        side=side,
        edition=2005,
        is_mirrored=iso_fields.is_mirrored(header.properties),
        is_upside_down=iso_fields.is_upside_down(header.properties),
        is_lossy=True if image_format == "jpeg" else None,
        device_type=header.device_type or None,
        device_serial=header.device_serial.rstrip(b"\0") or None,
        qualities=(QualityScore(quality),) if quality <= _BEST_QUALITY else (),
        roll_degrees=iso_fields.degrees(roll, iso_fields.ROLL_STEP),
        roll_uncertainty_degrees=iso_fields.degrees(uncertainty, iso_fields.ROLL_UNCERTAINTY_STEP),
        iris_diameter=Span(diameter, diameter),
    )
