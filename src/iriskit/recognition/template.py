"""`Template`, and the file that stores it."""

import json
import os
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from iriskit.errors import InvalidFile, require_version
from iriskit.io.atomic import replacing
from iriskit.recognition.encoder import encoder_names, load_encoder

FORMAT_VERSION = 1
FEWEST_BITS = 900  # that two templates must have in common: an eighth of what open eyes share
MAGIC = b"iriskit template\n"
_LARGEST_FILE = 1 << 16  # bytes; far more than any encoder needs


@dataclass(frozen=True, repr=False)
class Template:
    """The texture of one iris, as bits. It is personal data."""

    encoder: str
    bits: bytes  # little-endian words of the encoder's shape; a word's bit `n` is row `n`

    def __post_init__(self) -> None:
        if not isinstance(self.encoder, str):
            raise ValueError(f"A template is an encoder's name and its bits, not {self.encoder!r}.")
        # One of a newer release's encoder may be held and stored, though not compared.
        if self.encoder in encoder_names():
            size = load_encoder(self.encoder).shape.size
            if len(self.bits) != size:
                raise ValueError(f"A template of {self.encoder} has {size} bytes.")

    @property
    def words(self) -> NDArray[np.uint16]:
        return np.frombuffer(self.bits, "<u2").reshape(load_encoder(self.encoder).shape.words)

    @property
    def usable_bits(self) -> int:
        return int.from_bytes(self.words[:, 1].tobytes()).bit_count()

    def __repr__(self) -> str:
        if self.encoder not in encoder_names():
            return f"Template(encoder={self.encoder!r})"
        return f"Template(encoder={self.encoder!r}, usable_bits={self.usable_bits})"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file of about 3 KB that only its owner can read.

        It may replace another template, but no file of another kind.
        """
        if Path(path).exists() and not is_template(path):
            raise InvalidFile(f"{path} exists and is no template. Choose another name.")
        notes = {
            "format_version": FORMAT_VERSION,
            "encoder": self.encoder,
            "crc32": zlib.crc32(self.bits),
        }
        with replacing(path, private=True) as draft:
            draft.write_bytes(MAGIC + json.dumps(notes).encode() + b"\n" + self.bits)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read what `save` wrote."""
        with Path(path).open("rb") as file:
            content = file.read(_LARGEST_FILE)
        try:
            magic, header, bits = content.split(b"\n", 2)
            notes = json.loads(header)
            require_version(path, notes["format_version"], FORMAT_VERSION)
            if magic + b"\n" != MAGIC or zlib.crc32(bits) != notes["crc32"]:
                raise ValueError("its bits have changed")
            return cls(notes["encoder"], bits)
        except (KeyError, TypeError, ValueError, RecursionError) as error:
            raise InvalidFile(
                f"{path} is damaged, or is not a template saved by iriskit."
            ) from error


def is_template(path: str | os.PathLike[str]) -> bool:
    with Path(path).open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC
