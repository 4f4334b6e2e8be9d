"""The options that every function which finds eyes passes on to `Segmenter`."""

import os
from typing import Literal, TypedDict


class SegmenterOptions(TypedDict, total=False):
    """See `Segmenter` for what each means."""

    engine: str
    model: str | os.PathLike[str] | None
    convex: bool | Literal["all"]
    threads: int | None
    device: str
    weighted: bool
    polish: bool
