"""Find the iris in an eye image, in milliseconds on a CPU, and identify people by it."""

import os

# ONNX Runtime starts its telemetry as it is imported, and stores a device id in the home folder.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

from iriskit.analysis.run import Analysis, analyze
from iriskit.batch.segment_files import segment_files
from iriskit.errors import (
    AlreadyEnrolled,
    EyeNotFound,
    InvalidFile,
    InvalidImage,
    IriskitError,
    Unavailable,
    UnfitImage,
    UnknownName,
)
from iriskit.export.iso import write_records
from iriskit.eye import Eye
from iriskit.geometry.shapes import Ellipse, Parabola
from iriskit.io.iso_records import Record, read_records
from iriskit.masks import Masks
from iriskit.measurements.quality import Quality
from iriskit.recognition.bursts import encode_best
from iriskit.recognition.encoding import assess, encode
from iriskit.recognition.gallery.gallery import Gallery
from iriskit.recognition.matching import Match, compare, distances
from iriskit.recognition.template import Template
from iriskit.segmentation.segment import segment, segment_all
from iriskit.segmentation.segmenter import Segmenter
from iriskit.tracking.recording import track
from iriskit.tracking.tracker import Tracker
from iriskit.version import VERSION
from iriskit.visualization.image_overlay import overlay

__version__ = VERSION
__all__ = [
    "AlreadyEnrolled",
    "Analysis",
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
    "Record",
    "Segmenter",
    "Template",
    "Tracker",
    "Unavailable",
    "UnfitImage",
    "UnknownName",
    "analyze",
    "assess",
    "compare",
    "distances",
    "encode",
    "encode_best",
    "overlay",
    "read_records",
    "segment",
    "segment_all",
    "segment_files",
    "track",
    "write_records",
]
