"""What a gallery's tables hold, and the checksums that witness it."""

import reprlib
import zlib
from dataclasses import astuple, dataclass
from typing import NamedTuple, Self

from iriskit.recognition.gallery.database import Damaged
from iriskit.recognition.template import Template
from iriskit.side import Side


class StoredSide(NamedTuple):
    """The two fields of a `Template` that share a column."""

    side: Side | None
    is_side_seen: bool = False

    def template(self, encoder: str, bits: bytes) -> Template:
        return Template(encoder, bits, self.side, is_side_seen=self.is_side_seen)


STORED_SIDES = {
    b"": StoredSide(None),  # no bytes, so that a row of version 1 keeps its checksum
    b"left": StoredSide("left"),
    b"right": StoredSide("right"),
    b"seen left": StoredSide("left", is_side_seen=True),
    b"seen right": StoredSide("right", is_side_seen=True),
}
_BYTES_OF_SIDE = {side: stored for stored, side in STORED_SIDES.items()}


class Entry(NamedTuple):
    """A name and a template, as they are stored."""

    name: bytes
    bits: bytes
    side: bytes

    @classmethod
    def of(cls, key: bytes, template: Template) -> Self:
        side = StoredSide(template.side, template.is_side_seen)
        return cls(key, template.bits, _BYTES_OF_SIDE[side])

    @property
    def crc32(self) -> int:
        return zlib.crc32(self.name + self.bits + self.side)


@dataclass(frozen=True, slots=True)
class Row:
    """An entry as it was read, with the CRC-32 that it had when it was written."""

    id: int
    name: bytes
    bits: bytes
    side: bytes
    crc32: int

    def __post_init__(self) -> None:
        has_numbers = isinstance(self.id, int) and isinstance(self.crc32, int)
        has_template = isinstance(self.bits, bytes) and isinstance(self.side, bytes)
        if not (has_numbers and has_template and isinstance(self.name, bytes)):
            raise Damaged("a row is unreadable")

    def template(self, encoder: str) -> Template:
        return STORED_SIDES[self.side].template(encoder, self.bits)

    def was_written_as(self, name: bytes) -> bool:
        return Entry(name, self.bits, self.side).crc32 == self.crc32

    def require_unchanged(self) -> None:
        if not self.was_written_as(self.name):
            name = reprlib.repr(self.name.decode(errors="replace"))
            raise Damaged(
                f"the name {name} or a template of it has changed",
                "Remove that person, under the name that they were enrolled with",
            )


@dataclass(frozen=True)
class Facts:
    """The one row that describes the whole gallery."""

    encoder: str
    templates: int = 0
    last_id: int = 0  # an id is never used again, so that a process can tell what others have added
    removals: int = 0

    @property
    def checksum(self) -> int:
        return zlib.crc32(" ".join(map(str, astuple(self))).encode())
