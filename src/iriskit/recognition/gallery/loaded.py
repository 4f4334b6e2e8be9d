"""A gallery's rows in memory, packed for searching."""

import itertools
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from iriskit.recognition import matching
from iriskit.recognition.encoder import load_encoder
from iriskit.recognition.gallery.rows import STORED_SIDES, Row, StoredSide
from iriskit.recognition.gallery.storage import Storage
from iriskit.recognition.matching import Packed
from iriskit.recognition.template import Template


@dataclass(frozen=True)
class Block:
    """Up to `matching.BLOCK` rows. It never changes, so a search needs no lock."""

    keys: list[bytes]
    sides: list[StoredSide]
    bits: Packed

    @classmethod
    def of(cls, rows: list[Row], encoder: str) -> Self:
        return cls(
            keys=[row.name for row in rows],
            sides=[STORED_SIDES[row.side] for row in rows],
            bits=matching.pack((row.bits for row in rows), load_encoder(encoder).shape),
        )

    def followed_by(self, other: "Block") -> "Block":
        bits = np.concatenate([self.bits, other.bits])
        return Block(self.keys + other.keys, self.sides + other.sides, bits)


@dataclass(frozen=True)
class Loaded:
    """The gallery at one moment. A template's place is its number, in the order of enrolment."""

    encoder: str
    removals: int = 0
    last_id: int = 0
    blocks: list[Block] = field(default_factory=list)  # all but the last are full

    def __len__(self) -> int:
        return sum(len(block.keys) for block in self.blocks)

    def refreshed(self, stored: Storage) -> "Loaded":
        """With the rows that are new. It takes for granted that none was removed."""
        rows = stored.rows(self.last_id, len(self))
        blocks = list(self.blocks)
        last_id = self.last_id
        room = -len(self) % matching.BLOCK  # in the last block
        while new_rows := list(itertools.islice(rows, room or matching.BLOCK)):
            block = Block.of(new_rows, self.encoder)
            if room:
                block = blocks.pop().followed_by(block)
            blocks.append(block)
            last_id = new_rows[-1].id
            room = matching.BLOCK - len(block.keys)
        return replace(self, last_id=last_id, blocks=blocks)

    def all_keys(self) -> Iterator[bytes]:
        """The stored name at each place."""
        return itertools.chain.from_iterable(block.keys for block in self.blocks)

    def key_at(self, place: int) -> bytes:
        number, index = divmod(place, matching.BLOCK)
        return self.blocks[number].keys[index]

    def template_at(self, place: int) -> Template:
        number, index = divmod(place, matching.BLOCK)
        block = self.blocks[number]
        return block.sides[index].template(self.encoder, block.bits[index].tobytes())

    def places_of(self, keys: Collection[bytes]) -> list[int]:
        """Those of all the templates under some names."""
        return [place for place, key in enumerate(self.all_keys()) if key in keys]

    def by_name(self, places: list[int]) -> Iterator[tuple[bytes, list[Template]]]:
        """The templates at some places, one stored name at a time."""
        grouped: dict[bytes, list[int]] = {}
        for place in places:
            grouped.setdefault(self.key_at(place), []).append(place)
        for key, own_places in grouped.items():
            yield key, [self.template_at(place) for place in own_places]
