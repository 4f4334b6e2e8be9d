"""The one-call functions."""

import os
from functools import lru_cache
from typing import Any

from iriskit.eye import Eye
from iriskit.image import ImageSource
from iriskit.segmenter import Segmenter, model_file


def segment(image: ImageSource, **options: Any) -> Eye:
    """The eye in a path, encoded bytes, a NumPy array (grey or RGB) or a PIL image.

    The options are those of `Segmenter`; one is kept for each set of them. Raises `InvalidImage`,
    `EyeNotFound` or `FileNotFoundError`.
    """
    return _kept(**options)(image)


def segment_all(image: ImageSource, **options: Any) -> list[Eye]:
    """Every eye in an image, from left to right. There may be none. Otherwise as `segment`."""
    return _kept(**options).all(image)


def _kept(
    engine: str = "neural", model: str | os.PathLike[str] | None = None, **options: Any
) -> Segmenter:
    path = model_file(engine, model)
    modified = path.stat().st_mtime_ns if path else 0
    return _segmenter(modified, engine=engine, model=path and path.absolute(), **options)


@lru_cache(maxsize=8)
def _segmenter(modified: int, **options: Any) -> Segmenter:
    """`modified` is part of the key, so that a model trained again in place is loaded again."""
    return Segmenter(**options)
