"""Find the iris in an eye image, in milliseconds on a CPU, and identify people by it."""

from iriskit.api import assess, encode, segment, segment_all
from iriskit.batch import segment_files
from iriskit.errors import (
    AlreadyEnrolled,
    EyeNotFound,
    InvalidFile,
    InvalidImage,
    IriskitError,
    UnfitImage,
    UnknownName,
)
from iriskit.eye import Eye
from iriskit.gallery import Gallery
from iriskit.geometry.shapes import Ellipse, Parabola
from iriskit.masks import Masks
from iriskit.quality import Quality
from iriskit.recognition.matching import Match, compare, distances
from iriskit.recognition.template import Template
from iriskit.segmenter import Segmenter

__version__ = "0.2.0"
__all__ = [
    "AlreadyEnrolled",
    "Ellipse",
    "Eye",
    "EyeNotFound",
    "Gallery",
    "InvalidFile",
    "InvalidImage",
    "IriskitError",
    "Masks",
    "Match",
    "Parabola",
    "Quality",
    "Segmenter",
    "Template",
    "UnfitImage",
    "UnknownName",
    "assess",
    "compare",
    "distances",
    "encode",
    "segment",
    "segment_all",
    "segment_files",
]
