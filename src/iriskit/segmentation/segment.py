"""The one-call functions: from an image to its eyes."""

from typing import Unpack

from iriskit.eye import Eye
from iriskit.io.image import ImageSource
from iriskit.segmentation.cache import cached_segmenter
from iriskit.segmentation.options import SegmenterOptions


def segment(image: ImageSource, **options: Unpack[SegmenterOptions]) -> Eye:
    """The eye in a path, encoded bytes, a NumPy array (grey or RGB) or a PIL image.

    The options are those of `Segmenter`; one is kept for each set of them. Raises `InvalidImage`,
    `EyeNotFound` or `FileNotFoundError`.
    """
    return cached_segmenter(**options)(image)


def segment_all(image: ImageSource, **options: Unpack[SegmenterOptions]) -> list[Eye]:
    """Every eye in an image, from left to right. There may be none. Otherwise as `segment`."""
    return cached_segmenter(**options).all(image)
