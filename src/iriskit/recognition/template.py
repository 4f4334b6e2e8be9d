"""`Template`, and the file that stores it."""

import json
import os
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from iriskit.errors import InvalidFile, require_version
from iriskit.io.atomic import write_whole
from iriskit.recognition.encoder import encoder_names, load_encoder
from iriskit.side import Side, require_side

# 2 added the side and the faults, and has a checksum of all fields. 3 added `is_side_seen`.
FORMAT_VERSION = 3
MAGIC = b"iriskit template\n"
_LARGEST_FILE = 1 << 16  # bytes; far more than any encoder needs


@dataclass(frozen=True, repr=False)
class Template:
    """The texture of one iris, as bits. It is personal data."""

    encoder: str
    bits: bytes  # little-endian words of the encoder's shape; a word's bit `n` is row `n`
    side: Side | None = None  # None where unknown
    # Why its picture is useless, as `Quality.faults` gave it. None where that is unknown.
    faults: tuple[str, ...] | None = field(default=None, compare=False)
    # Whether the side was read off the picture, not stated. It may then be wrong, as it always is
    # in a mirror, so nothing is decided by it.
    is_side_seen: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.encoder, str):
            raise ValueError(f"A template is an encoder's name and its bits, not {self.encoder!r}.")
        # One of a newer release's encoder may be held and stored, though not compared.
        if self.encoder in encoder_names():
            size = load_encoder(self.encoder).shape.size
            if len(self.bits) != size:
                raise ValueError(f"A template of {self.encoder} has {size} bytes.")
        require_side(self.side)
        object.__setattr__(self, "is_side_seen", bool(self.is_side_seen and self.side))
        if self.faults is not None and not _is_tuple_of_text(self.faults):
            raise ValueError(f"Faults are a tuple of texts or None, not {self.faults!r}.")

    @property
    def stated_side(self) -> Side | None:
        """The side, where the caller or a record vouched for it."""
        return None if self.is_side_seen else self.side

    @property
    def words(self) -> NDArray[np.uint16]:
        return np.frombuffer(self.bits, "<u2").reshape(load_encoder(self.encoder).shape.words)

    @property
    def usable_bits(self) -> int:
        return int.from_bytes(self.words[:, 1].tobytes()).bit_count()

    def __repr__(self) -> str:
        fields = [f"encoder={self.encoder!r}"]
        if self.encoder in encoder_names():
            fields.append(f"usable_bits={self.usable_bits}")
        if self.side is not None:
            fields.append(f"side={self.side!r}")
        return f"Template({', '.join(fields)})"

    def to_bytes(self) -> bytes:
        """What `save` writes: a line that marks the format, a line of JSON, and the bits."""
        header = {
            "format_version": FORMAT_VERSION,
            "encoder": self.encoder,
            "side": self.side,
            "is_side_seen": self.is_side_seen,
            "faults": self.faults,
            "crc32": self._checksum(),
        }
        return MAGIC + json.dumps(header).encode() + b"\n" + self.bits

    @classmethod
    def from_bytes(cls, data: bytes | bytearray | memoryview) -> Self:
        """Read what `to_bytes` gave, or the content of a saved file. Raises `InvalidFile`."""
        content = bytes(memoryview(data)[:_LARGEST_FILE])
        return cls._parsed(content, "The data")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file of about 3 KB that only its owner can read.

        It may replace another template, but no file of another kind.
        """
        if Path(path).exists() and not is_template(path):
            raise InvalidFile(f"{path} exists and is no template. Choose another name.")
        write_whole(path, self.to_bytes(), private=True)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read what `save` wrote."""
        with Path(path).open("rb") as file:
            return cls._parsed(file.read(_LARGEST_FILE), path)

    @classmethod
    def _parsed(cls, content: bytes, source: object) -> Self:
        try:
            magic, header_line, bits = content.split(b"\n", 2)
            header = json.loads(header_line)
            version = header["format_version"]
            require_version(source, version, FORMAT_VERSION)
            if version == 1:
                template = cls(header["encoder"], bits)
                checksum = zlib.crc32(bits)
            else:
                faults = None if header["faults"] is None else tuple(header["faults"])
                is_side_seen = version > 2 and header["is_side_seen"]
                template = cls(header["encoder"], bits, header["side"], faults, is_side_seen)
                checksum = template._checksum(version)
            if magic + b"\n" != MAGIC or checksum != header["crc32"]:
                raise ValueError("it has changed")
        except (KeyError, TypeError, ValueError, RecursionError) as error:
            raise InvalidFile(
                f"{source} is damaged, or is not a template saved by iriskit."
            ) from error
        return template

    def _checksum(self, version: int = FORMAT_VERSION) -> int:
        fields = [version, self.encoder, self.side, self.faults]
        if version > 2:
            fields.append(self.is_side_seen)
        return zlib.crc32(json.dumps(fields).encode() + self.bits)


def is_template(path: str | os.PathLike[str]) -> bool:
    with Path(path).open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def _is_tuple_of_text(value: object) -> bool:
    return isinstance(value, tuple) and all(isinstance(item, str) for item in value)
