"""What the pages of a TIFF run through, as ImageJ, OME, MetaMorph and tifffile declare it."""

import json
from typing import NamedTuple
from xml.etree import ElementTree

import tifffile

MAX_CHANNELS = 4  # of one picture, as in RGBA or CMYK
_IMAGEJ_FIELDS = {"T": "frames", "Z": "slices", "C": "channels"}  # in ImageJ's order of axes


class Axis(NamedTuple):
    letter: str  # T for time, Z for depth, C for channels
    length: int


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


def _all_axes(tiff: tifffile.TiffFile) -> list[Axis]:
    if tiff.is_imagej:
        return _imagej_axes(tiff)
    if tiff.is_ome:
        return _ome_axes(tiff)
    if tiff.is_stk:
        metamorph_fields = tiff.stk_metadata or {}
        return [Axis("T", metamorph_fields["NumberPlanes"])]
    return _tifffile_axes(tiff.pages.first)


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


def _tifffile_axes(page: tifffile.TiffPage) -> list[Axis]:
    """tifffile notes the whole array's shape as JSON. Its last axes lie within each page."""
    description = page.shaped_description or ""
    if not description.startswith("{"):
        return []
    fields = json.loads(description)
    shape = fields["shape"]
    letters = fields.get("axes", "?" * len(shape))
    axes = [axis for axis in map(Axis, letters, shape) if axis.length > 1]
    within_page = sum(length > 1 for length in page.shape)
    return axes[: len(axes) - within_page]
