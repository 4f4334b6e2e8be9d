"""A segmenter's options, in a form that can be sent to another process or machine."""

import functools
import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self, Unpack

from iriskit.errors import Unavailable
from iriskit.segmentation.cache import cached_segmenter
from iriskit.segmentation.options import SegmenterOptions
from iriskit.segmentation.segmenter import Segmenter, model_file
from iriskit.version import VERSION

_HASH_DIGITS = 12  # hexadecimal; enough to tell models apart, and short enough for a message


@dataclass(frozen=True)
class Fingerprint:
    """The code and the weights, which must be the same wherever a run's results are made."""

    release: str
    weights: str  # the start of the model file's SHA-256; empty for an engine without one

    @classmethod
    def of(cls, model: Path | None) -> Self:
        weights = _hash_of(model.absolute(), model.stat().st_mtime_ns) if model else ""
        return cls(f"iriskit {VERSION}", weights)

    def __str__(self) -> str:
        return f"{self.release}, model {self.weights}" if self.weights else self.release


@functools.lru_cache(maxsize=8)
def _hash_of(model: Path, modified: int) -> str:
    """`modified` is part of the key, so that a model trained again in place is read again."""
    return hashlib.sha256(model.read_bytes()).hexdigest()[:_HASH_DIGITS]


@dataclass(frozen=True)
class SegmenterSpec:
    """The options of `Segmenter`, and a fingerprint by which a worker can tell that it agrees."""

    options: SegmenterOptions
    fingerprint: Fingerprint

    @classmethod
    def of(cls, **options: Unpack[SegmenterOptions]) -> Self:
        given = options.get("model")
        model = model_file(options.get("engine", "neural"), given)
        if model and given and str(given) != model.stem:  # a path, not a bundled model's name
            options["model"] = model.absolute()  # a worker has another working folder
        return cls({"threads": 1, **options}, Fingerprint.of(model))

    @property
    def segmenter(self) -> Segmenter:
        """This process's segmenter for the options."""
        segmenter = cached_segmenter(**self.options)
        own = Fingerprint.of(segmenter.model)
        if own != self.fingerprint:
            raise Unavailable(f"This run began with {self.fingerprint}, but a worker has {own}.")
        return segmenter
