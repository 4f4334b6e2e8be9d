"""Find the iris in an eye image, in milliseconds on a CPU."""

from iriskit.api import segment, segment_all
from iriskit.batch import segment_files
from iriskit.errors import EyeNotFound, InvalidFile, InvalidImage, IriskitError
from iriskit.eye import Eye
from iriskit.geometry.shapes import Ellipse, Parabola
from iriskit.masks import Masks
from iriskit.segmenter import Segmenter

__version__ = "0.1.0"
__all__ = [
    "Ellipse",
    "Eye",
    "EyeNotFound",
    "InvalidFile",
    "InvalidImage",
    "IriskitError",
    "Masks",
    "Parabola",
    "Segmenter",
    "segment",
    "segment_all",
    "segment_files",
]
