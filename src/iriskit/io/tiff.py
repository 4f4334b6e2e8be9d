"""Read TIFF with tifffile: which pages are frames, and what their samples mean."""

import itertools
import json
import logging
import math
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple
from xml.etree import ElementTree

import numpy as np
import tifffile
from numpy.typing import NDArray
from tifffile import COMPRESSION, PHOTOMETRIC

from iriskit.errors import InvalidImage
from iriskit.io.pixels import MAX_PIXELS, Grey, check_size, to_grey

_MOST_CHANNELS = 4  # of one picture, as in RGBA or CMYK
_IMAGEJ_AXES = {"T": "frames", "Z": "slices", "C": "channels"}
_JPEG = (COMPRESSION.JPEG, COMPRESSION.OJPEG)  # their decoder turns YCbCr into RGB

# tifffile logs the damage that it finds. We raise an error for it, which is message enough.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


class _Plane(NamedTuple):
    """One stored picture: a frame, or one channel of a frame."""

    page: Any  # the directory that describes it
    offset: int | None = None  # of its pixels, where it has no directory of its own


class Tiff:
    """The frames in an open file. Damage raises whatever tifffile or its codecs raise."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        file.seek(0)
        self._name = name
        self._tiff = tifffile.TiffFile(file, name="image.tif")
        self._handle = self._tiff.filehandle
        self._axes = _declared_axes(self._tiff)
        frame_axes = [axis for axis in self._axes if axis[0] != "C"]
        if len(frame_axes) > 1:
            sizes = " x ".join(str(size) for _, size in frame_axes)
            raise InvalidImage(
                f"{name} is a hyperstack of {sizes} pictures, such as times and focal planes. "
                "Save one series of frames from it."
            )
        self._channels = dict(self._axes).get("C", 1)

    def has_several_frames(self) -> bool:
        if math.prod(size for _, size in self._axes) > self._channels and not self._tiff.is_ome:
            return True
        try:
            return len(list(itertools.islice(self._frames(), 2))) > 1
        except ValueError:  # cut short after its first page, which can still be read
            return True

    def greys(self) -> Iterator[tuple[Grey, float]]:
        """Each frame as it is displayed, and about what share of the file lies before it."""
        for planes in self._frames():
            channels = [to_grey(self._displayed(plane), self._name) for plane in planes]
            if len(channels) in (1, 3, 4):
                grey = to_grey(np.dstack(channels), self._name)
            else:
                grey = np.asarray(np.mean(channels, axis=0), np.float32)
            yield grey, self._handle.tell() / self._handle.size

    def stored_values(self) -> NDArray[Any]:
        """The first picture's samples: a palette's indices, not its colours."""
        samples = self._samples(next(self._planes()))
        return samples[..., 0] if samples.shape[2] == 1 else samples

    def _frames(self) -> Iterator[list[_Plane]]:
        """The channels of each frame."""
        planes = self._planes()
        if len(self._axes) == 2 and self._axes[0][0] == "C":  # one channel's frames, then the next
            count = self._axes[1][1]
            stored = list(planes)
            if len(stored) != count * self._channels:
                raise ValueError("some of its pages are missing")
            yield from (stored[frame::count] for frame in range(count))
            return
        while frame := list(itertools.islice(planes, self._channels)):
            yield frame

    def _planes(self) -> Iterator[_Plane]:
        first = self._tiff.pages.first
        # OME counts the planes in the other files of a data set too.
        declared = 1 if self._tiff.is_ome else math.prod(size for _, size in self._axes)
        if declared > 1 and first.is_final and not self._tiff.pages.is_multipage:
            # ImageJ gives a stack over 4 GB one directory. A stack that is cut short looks alike.
            for number in range(declared):
                yield _Plane(first, first.dataoffsets[0] + number * first.nbytes)
            return
        count = 0
        for page in self._full_size_pages():
            count += 1
            yield _Plane(page)
        if count < declared:
            raise ValueError(f"it has {count} of its {declared} pages")

    def _full_size_pages(self) -> Iterator[Any]:
        """The pages but for previews, which not every writer marks as such."""
        pages = self._pages()
        opening = [next(pages)]
        if opening[0].is_reduced and opening[0].subifds:
            raise InvalidImage(f"{self._name} is a camera's raw file. Save it as TIFF or PNG.")
        if self._tiff.pages.is_multipage:
            opening += itertools.islice(pages, 1)
        width = max(page.imagewidth for page in opening)
        for page in itertools.chain(opening, pages):
            is_small = page.imagewidth < width if page.is_reduced else 2 * page.imagewidth <= width
            if not (is_small or page.is_mask):
                yield page

    def _pages(self) -> Iterator[Any]:
        """tifffile ends a broken chain of pages without an error, and follows a loop for ever."""
        seen = set()
        for page in self._tiff.pages:
            if page.offset in seen:
                raise ValueError("its pages form a loop")
            seen.add(page.offset)
            yield page
        self._handle.seek(self._tiff.pages.next_page_offset or 0)
        if any(self._handle.read(self._tiff.tiff.offsetsize)):
            raise ValueError(f"the page after number {len(seen)} is missing")

    def _samples(self, plane: _Plane) -> NDArray[Any]:
        """A plane as (height, width, samples), turned upright."""
        page = plane.page
        check_size(page.imagewidth, page.imagelength, self._name)
        if page.size > _MOST_CHANNELS * MAX_PIXELS or page.imagedepth > 1:
            raise InvalidImage(f"{self._name} is a volume. Save it as a stack of pages.")
        if plane.offset is None:
            self._require_whole(page)
            samples = page.asarray(maxworkers=1)
        else:
            self._handle.seek(plane.offset)
            samples = self._handle.read_array(self._tiff.byteorder + page.dtype.char, page.size)
        samples = np.moveaxis(samples.reshape(page.shaped)[:, 0], 0, -1)
        samples = samples.reshape(page.imagelength, page.imagewidth, -1)
        return _upright(samples, page.tags.valueof("Orientation", 1))

    def _require_whole(self, page: Any) -> None:
        """tifffile would fill the strips that are missing with black."""
        if page.is_contiguous:
            return
        ends = np.add(page.dataoffsets, page.databytecounts, dtype=float)
        if len(ends) < math.prod(page.chunked) or ends.max() > self._handle.size:
            raise ValueError("some of its pixels are missing")

    def _displayed(self, plane: _Plane) -> NDArray[Any]:
        """A plane as grey or RGB."""
        page = plane.page
        samples = self._samples(plane)
        kind = page.photometric
        if kind == PHOTOMETRIC.RGB or (kind == PHOTOMETRIC.YCBCR and page.compression in _JPEG):
            return samples[..., :3]
        if kind == PHOTOMETRIC.PALETTE:
            colours = page.colormap.T  # of 16 bits by the standard, of 8 by some writers
            colours = (colours >> 8 if colours.max() > 255 else colours).astype(np.uint8)
            return colours[samples[..., 0].astype(np.intp)]
        if kind == PHOTOMETRIC.SEPARATED:
            light = _inverted(samples, page.bitspersample).astype(np.float32)
            return light[..., :3] * light[..., 3:4]
        # Without the tag, tifffile reports white-is-zero; other programs assume the opposite.
        if kind == PHOTOMETRIC.MINISWHITE and "PhotometricInterpretation" in page.tags:
            return _inverted(samples[..., 0], page.bitspersample)
        if kind in (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW):
            raise InvalidImage(f"{self._name} is a camera's raw file. Save it as TIFF or PNG.")
        return samples[..., 0]  # grey, or the lightness of YCbCr or CIELAB


def _declared_axes(tiff: tifffile.TiffFile) -> list[tuple[str, int]]:
    """What the pages run through, slowest first: T for time, Z for depth, C for channels.

    Axes of length one are left out. `TiffFile.series` knows this too, but reads every page first,
    takes quadratic time on a plain stack, and opens other files.
    """
    page = tiff.pages.first
    axes: list[tuple[str, int]] = []
    if tiff.is_imagej:
        fields = tiff.imagej_metadata or {}
        axes = [(axis, fields.get(field, 1)) for axis, field in _IMAGEJ_AXES.items()]
        if all(size == 1 for _, size in axes):
            axes = [("T", fields.get("images", 1))]
    elif tiff.is_ome:
        pixels = ElementTree.fromstring(tiff.ome_metadata or "").find(".//{*}Pixels")
        if pixels is not None:
            order = reversed(pixels.attrib["DimensionOrder"].removeprefix("XY"))
            axes = [(axis, int(pixels.attrib[f"Size{axis}"])) for axis in order]
    elif tiff.is_stk:  # MetaMorph
        axes = [("T", (tiff.stk_metadata or {})["NumberPlanes"])]
    elif (page.shaped_description or "").startswith("{"):  # tifffile's own
        fields = json.loads(page.shaped_description or "")
        shape = fields["shape"]
        letters = fields.get("axes", "?" * len(shape))
        named = [(axis, size) for axis, size in zip(letters, shape, strict=False) if size > 1]
        axes = named[: len(named) - sum(size > 1 for size in page.shape)]
    # Some writers count the colours within a page as channels.
    axes = [(axis, size) for axis, size in axes if (axis, size) != ("C", page.samplesperpixel)]
    axes = [(axis, size) for axis, size in axes if size > 1]
    if len(axes) == 1 and axes[0][1] > _MOST_CHANNELS:
        return [("T", axes[0][1])]  # unless told otherwise, tifffile calls a stack's axis "C"
    return axes


def _inverted(samples: NDArray[Any], bits: int) -> NDArray[Any]:
    if samples.dtype.kind == "u":
        return (2**bits - 1) - samples
    return 1 - samples if samples.dtype.kind == "f" else ~samples


def _upright(samples: NDArray[Any], orientation: int) -> NDArray[Any]:
    """Undo one of the eight values of the tag Orientation (TIFF 6.0, section 8)."""
    if orientation in (5, 6, 7, 8):
        samples = samples.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        samples = samples[:, ::-1]
    if orientation in (3, 4, 7, 8):
        samples = samples[::-1]
    return samples
