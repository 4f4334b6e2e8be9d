"""Read an ISO/IEC 19794-6 iris image record of either edition."""

from dataclasses import replace
from typing import BinaryIO

from iriskit.errors import InvalidImage
from iriskit.io import iso_2005, iso_2011
from iriskit.io.iso_fields import SIGNATURE, START, FieldReader
from iriskit.io.iso_record import Record
from iriskit.io.sources import FileSource, first_bytes, is_file_source, name_of, opened

__all__ = ["Record", "is_record", "read_records", "records_in"]

_EDITIONS = {iso_2005.VERSION: iso_2005.read, iso_2011.VERSION: iso_2011.read}
_PADDING = b"\0\r\n"  # as a fixed-size field or a text tool leaves it after a record


def is_record(source: object) -> bool:
    """Whether an input starts as a record does. Arrays and PIL images are none."""
    return is_file_source(source) and first_bytes(source, len(SIGNATURE)) == SIGNATURE


def read_records(source: FileSource) -> list[Record]:
    """The images of an ISO/IEC 19794-6 record (edition 2011 or 2005), in the record's order.

    The record is a path, bytes or an open binary file. Raises `InvalidImage` or
    `FileNotFoundError`. No image is decoded until its `.image` is asked for.
    """
    if not is_file_source(source):
        kind = type(source).__name__
        raise TypeError(f"Expected a path, bytes or an open binary file, not {kind}.")
    name = name_of(source, "the input")
    with opened(source) as file:
        if not is_record(file):
            raise InvalidImage(f"{name} is no ISO/IEC 19794-6 iris record: those start with IIR.")
        return records_in(file, name)


def records_in(file: BinaryIO, name: str) -> list[Record]:
    """As `read_records`, for a file of our own that is known to start as a record."""
    reader = FieldReader(file, name)
    _signature, version, stated_length = reader.unpack(START, "its header")
    if version not in _EDITIONS:
        shown = ascii(version.rstrip(b"\0").decode("latin-1"))
        raise InvalidImage(
            f"{name} is an iris record of version {shown}. iriskit reads '010' and '020', the "
            "editions 2005 and 2011."
        )
    if stated_length > reader.size:
        raise reader.damaged(f"it states a length of {stated_length} bytes, but has {reader.size}")
    records = list(_EDITIONS[version](reader))
    if reader.position != stated_length:
        raise reader.damaged(
            f"it states a length of {stated_length} bytes, but its parts take {reader.position}"
        )
    if rest := file.read().strip(_PADDING):
        raise InvalidImage(
            f"{name} has {len(rest)} more bytes after its iris record. Keep one record to a file."
        )
    if not records:
        raise InvalidImage(f"{name} is an iris record without an image.")
    records = _named(records, name)
    for record in records:
        if record.is_raw:
            record.raw_layout()  # for its error
    return records


def _named(records: list[Record], name: str) -> list[Record]:
    if len(records) == 1:
        return [replace(records[0], name=name)]
    return [replace(record, name=f"image {n} of {name}") for n, record in enumerate(records)]
