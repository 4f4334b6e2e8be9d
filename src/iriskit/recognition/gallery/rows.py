"""What a gallery's tables hold, and the checksums that witness it."""

import reprlib
import zlib
from dataclasses import astuple, dataclass
from typing import NamedTuple, Self

from iriskit.recognition.gallery.database import Damaged
from iriskit.recognition.template import Template
from iriskit.side import SIDES, Side

# An unknown side is stored as no bytes, so that a row of version 1 keeps its checksum.
STORED_SIDES: dict[bytes, Side | None] = {b"": None} | {side.encode(): side for side in SIDES}


class Entry(NamedTuple):
    """A name and a template, as they are stored."""

    name: bytes
    bits: bytes
    side: bytes

    @classmethod
    def of(cls, key: bytes, template: Template) -> Self:
        return cls(key, template.bits, (template.side or "").encode())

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
        return Template(encoder, self.bits, STORED_SIDES[self.side])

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
