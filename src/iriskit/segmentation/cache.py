"""The segmenters that a process keeps, so that a model is loaded once."""

from functools import lru_cache
from typing import Unpack

from iriskit.segmentation.options import SegmenterOptions
from iriskit.segmentation.segmenter import Segmenter, model_file


def cached_segmenter(**options: Unpack[SegmenterOptions]) -> Segmenter:
    """The one segmenter that the process keeps for these options."""
    # Options that mean the same must give the same key, in whatever order they come.
    engine = options.setdefault("engine", "neural")
    path = model_file(engine, options.get("model"))
    options["model"] = path.absolute() if path else None
    modified = path.stat().st_mtime_ns if path else 0
    return _segmenter(modified, **dict(sorted(options.items())))


@lru_cache(maxsize=8)  # a few models; each holds its weights in memory
def _segmenter(modified: int, /, **options: Unpack[SegmenterOptions]) -> Segmenter:
    """`modified` is part of the key, so that a model trained again in place is loaded again."""
    return Segmenter(**options)
