"""What the pages of a TIFF run through, as ImageJ, OME, MetaMorph and tifffile declare it."""

import json
import math
from typing import Any, NamedTuple
from xml.etree import ElementTree

import tifffile

MAX_CHANNELS = 4  # of one picture, as in RGBA or CMYK
_IMAGEJ_FIELDS = {"T": "frames", "Z": "slices", "C": "channels"}  # in ImageJ's order of axes


class Axis(NamedTuple):
    letter: str  # T for time, Z for depth, C for channels
    length: int


class _ArrayAxes(NamedTuple):
    """The axes longer than one of an array that tifffile saved."""

    across_pages: list[Axis]
    within_page: list[Axis]


def declared_axes(tiff: tifffile.TiffFile) -> list[Axis]:
    """The axes that are longer than one, slowest first.

    `TiffFile.series` knows this too, but reads every page first, takes quadratic time on a plain
    stack, and opens other files.
    """
    # Some writers count the colours within a page as channels.
    colours_within_page = Axis("C", tiff.pages.first.samplesperpixel)
    axes = [axis for axis in _all_axes(tiff) if axis != colours_within_page and axis.length > 1]
    if len(axes) == 1 and axes[0].length > MAX_CHANNELS:
        return [Axis("T", axes[0].length)]  # unless told, tifffile calls a stack's axis "C"
    return axes


def letter_of_samples(page: tifffile.TiffPage) -> str:
    """What the samples of each pixel are declared to run through, or "?"."""
    page_letters = [
        letter for letter, length in zip(page.axes, page.shape, strict=True) if length > 1
    ]
    declared = _tifffile_axes(page).within_page
    for page_letter, axis in zip(page_letters, declared, strict=False):
        if page_letter == "S":
            return axis.letter
    return "?"


def planes_under_directory(page: tifffile.TiffPage) -> int:
    """How many planes tifffile stored in a row with `truncate=True`, under this one directory."""
    if not _tifffile_fields(page).get("truncated"):
        return 1
    return math.prod(axis.length for axis in _tifffile_axes(page).across_pages)


def _all_axes(tiff: tifffile.TiffFile) -> list[Axis]:
    if tiff.is_imagej:
        return _imagej_axes(tiff)
    if tiff.is_ome:
        return _ome_axes(tiff)
    if tiff.is_stk:
        metamorph_fields = tiff.stk_metadata or {}
        return [Axis("T", metamorph_fields["NumberPlanes"])]
    return _tifffile_axes(tiff.pages.first).across_pages


def _imagej_axes(tiff: tifffile.TiffFile) -> list[Axis]:
    fields = tiff.imagej_metadata or {}
    axes = [Axis(letter, fields.get(field, 1)) for letter, field in _IMAGEJ_FIELDS.items()]
    if all(axis.length == 1 for axis in axes):
        return [Axis("T", fields.get("images", 1))]
    return axes


def _ome_axes(tiff: tifffile.TiffFile) -> list[Axis]:
    pixels = ElementTree.fromstring(tiff.ome_metadata or "").find(".//{*}Pixels")
    if pixels is None:
        return []
    fastest_first = pixels.attrib["DimensionOrder"].removeprefix("XY")
    return [Axis(letter, int(pixels.attrib[f"Size{letter}"])) for letter in reversed(fastest_first)]


def _tifffile_axes(page: tifffile.TiffPage) -> _ArrayAxes:
    """tifffile notes the whole array's shape. Its last axes lie within each page."""
    fields = _tifffile_fields(page)
    shape = fields.get("shape", [])
    letters = fields.get("axes", "?" * len(shape))
    axes = [axis for axis in map(Axis, letters, shape) if axis.length > 1]
    page_shape = [length for length in page.shape if length > 1]
    first_within_page = len(axes) - len(page_shape)
    within_page = axes[first_within_page:]
    if [axis.length for axis in within_page] != page_shape:  # another program has changed the page
        return _ArrayAxes([], [])
    return _ArrayAxes(axes[:first_within_page], within_page)


def _tifffile_fields(page: tifffile.TiffPage) -> dict[str, Any]:
    description = page.shaped_description or ""
    return json.loads(description) if description.startswith("{") else {}
