"""Read and write the edition 2011 of ISO/IEC 19794-6: a header, then each representation."""

import struct
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from iriskit.io import iso_fields
from iriskit.io.iso_fields import IS_FLIPPED, SIDES, FieldReader
from iriskit.io.iso_record import CaptureTime, ImageFormat, Kind, QualityScore, Record, Span

VERSION = b"020\0"
FORMAT_CODES: dict[ImageFormat, int] = {"raw": 2, "jpeg2000": 10, "png": 14}  # all that it allows
LARGEST_NUMBER = 0xFFFF  # that a width, a coordinate or the count of images can be


class _ImageHeader(NamedTuple):
    """The end of a representation's header."""

    number: int
    side: int
    kind: int
    format_code: int
    properties: int  # from the lowest, two bits each: mirrored, upside down, unused, compression
    width: int
    height: int
    bit_depth: int
    camera_range: int
    roll: int
    roll_uncertainty: int
    smallest_x: int
    largest_x: int
    smallest_y: int
    largest_y: int
    smallest_diameter: int
    largest_diameter: int
    length: int  # of the image


_HEADER = struct.Struct(">HBB")  # how many representations, a certification flag, how many eyes
# A representation is these five, with a `_QUALITY` for each score, and then its image.
_LENGTH = struct.Struct(">I")  # of the whole representation
_TIME = struct.Struct(">HBBBBBH")
_DEVICE = struct.Struct(">BHHB")  # technology, vendor, type, and how many scores follow
_QUALITY = struct.Struct(">BHH")
_IMAGE_HEADER = struct.Struct(">HBBBBHHBHHHHHHHHHI")

_UNKNOWN_TIME = _TIME.unpack(b"\xff" * _TIME.size)
_KINDS: dict[int, Kind] = {1: "uncropped", 2: "vga", 3: "cropped", 7: "masked"}
_POLAR_KINDS = (16, 48)  # of this edition's drafts, as NIST's BiomDI has them
_IS_LOSSY = {1: False, 2: True}
_NOT_CERTIFIED = 0  # the only flag that MOSIP's validator accepts

Meaning = TypeVar("Meaning")


def read(reader: FieldReader) -> Iterator[Record]:
    """The images of a record whose start has been read."""
    count, _certification, _eye_count = reader.unpack(_HEADER, "its header")
    for _ in range(count):
        yield _read_representation(reader)


def _read_representation(reader: FieldReader) -> Record:
    what = "an image's header"
    start = reader.position
    (stated_length,) = reader.unpack(_LENGTH, what)
    time = reader.unpack(_TIME, what)
    technology, vendor, device_type, score_count = reader.unpack(_DEVICE, what)
    qualities = tuple(QualityScore(*reader.unpack(_QUALITY, what)) for _ in range(score_count))
    header = _ImageHeader(*reader.unpack(_IMAGE_HEADER, what))
    data = reader.take(header.length, "an image")

    length = reader.position - start
    # NIST's own sample leaves one of its quality scores out of the length.
    excusable = range(0, score_count * _QUALITY.size + 1, _QUALITY.size)
    if length - stated_length not in excusable:
        raise reader.damaged(f"an image and its header take {length} bytes, not {stated_length}")
    if header.kind in _POLAR_KINDS:
        raise reader.polar()
    return Record(
        data=data,
        image_format=reader.image_format(header.format_code, data),
        width=header.width or None,
        height=header.height or None,
        bit_depth=header.bit_depth or None,
        side=SIDES.get(header.side),
        kind=_KINDS.get(header.kind),
        is_mirrored=iso_fields.is_mirrored(header.properties),
        is_upside_down=iso_fields.is_upside_down(header.properties),
        is_lossy=_IS_LOSSY.get(header.properties >> 6),
        captured=_capture_time(time),
        device_technology=technology or None,
        device_vendor=vendor or None,
        device_type=device_type or None,
        qualities=qualities,
        camera_range=header.camera_range or None,
        roll_degrees=iso_fields.degrees(header.roll, iso_fields.ROLL_STEP),
        roll_uncertainty_degrees=iso_fields.degrees(
            header.roll_uncertainty, iso_fields.ROLL_UNCERTAINTY_STEP
        ),
        iris_x=Span(header.smallest_x or None, header.largest_x or None),
        iris_y=Span(header.smallest_y or None, header.largest_y or None),
        iris_diameter=Span(header.smallest_diameter or None, header.largest_diameter or None),
    )


def _capture_time(stored: tuple[int, ...]) -> CaptureTime:
    parts = zip(stored, _UNKNOWN_TIME, strict=True)
    return CaptureTime(*(None if part == unknown else part for part, unknown in parts))


def to_bytes(records: Sequence[Record]) -> bytes:
    """One file of all these images, whose formats must be among `FORMAT_CODES`."""
    sides = {record.side for record in records} - {None}
    parts = [_HEADER.pack(len(records), _NOT_CERTIFIED, len(sides))]
    parts += [_representation(record, number) for number, record in enumerate(records, start=1)]
    length = iso_fields.START.size + sum(map(len, parts))
    return b"".join([iso_fields.START.pack(iso_fields.SIGNATURE, VERSION, length), *parts])


def _representation(record: Record, number: int) -> bytes:
    time = zip(record.captured, _UNKNOWN_TIME, strict=True)
    device = (record.device_technology, record.device_vendor, record.device_type)
    parts = [
        _TIME.pack(*(unknown if part is None else part for part, unknown in time)),
        _DEVICE.pack(*(code or 0 for code in device), len(record.qualities)),
        *(_QUALITY.pack(*quality) for quality in record.qualities),
        _IMAGE_HEADER.pack(*_image_header(record, number)),
        record.data,
    ]
    length = _LENGTH.size + sum(map(len, parts))
    return b"".join([_LENGTH.pack(length), *parts])


def _image_header(record: Record, number: int) -> _ImageHeader:
    properties = (
        _code(IS_FLIPPED, record.is_mirrored)
        | _code(IS_FLIPPED, record.is_upside_down) << 2
        | _code(_IS_LOSSY, record.is_lossy) << 6
    )
    return _ImageHeader(
        number=number,
        side=_code(SIDES, record.side),
        kind=_code(_KINDS, record.kind or "uncropped"),  # it has no code for "not stated"
        format_code=FORMAT_CODES[record.image_format],
        properties=properties,
        width=record.width or 0,
        height=record.height or 0,
        bit_depth=record.bit_depth or 0,
        camera_range=record.camera_range or 0,
        roll=_steps(record.roll_degrees, iso_fields.ROLL_STEP),
        roll_uncertainty=_steps(record.roll_uncertainty_degrees, iso_fields.ROLL_UNCERTAINTY_STEP),
        smallest_x=record.iris_x.smallest or 0,
        largest_x=record.iris_x.largest or 0,
        smallest_y=record.iris_y.smallest or 0,
        largest_y=record.iris_y.largest or 0,
        smallest_diameter=record.iris_diameter.smallest or 0,
        largest_diameter=record.iris_diameter.largest or 0,
        length=len(record.data),
    )


def _code(meanings: Mapping[int, Meaning], meaning: Meaning | None) -> int:
    if meaning is None:
        return 0
    return {meaning: code for code, meaning in meanings.items()}[meaning]


def _steps(degrees: float | None, step: float) -> int:
    if degrees is None:
        return iso_fields.NO_ANGLE
    return min(round(degrees % 360 / step), iso_fields.NO_ANGLE - 1)
