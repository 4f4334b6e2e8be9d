"""Read TIFF with tifffile: which pages are frames, and what their samples mean."""

import itertools
import logging
import math
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import tifffile
from numpy.typing import NDArray
from tifffile import COMPRESSION, PHOTOMETRIC

from iriskit.errors import InvalidImage
from iriskit.io.orientation import UPRIGHT, Orientation
from iriskit.io.pixels import MAX_PIXELS, Grey, check_size, to_grey
from iriskit.io.tiff_axes import MAX_CHANNELS, declared_axes

# The decoder of these compressions turns YCbCr into RGB.
_JPEG_COMPRESSIONS = (COMPRESSION.JPEG, COMPRESSION.OJPEG)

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
        self._axes = declared_axes(self._tiff)
        frame_axes = [axis for axis in self._axes if axis.letter != "C"]
        if len(frame_axes) > 1:
            sizes = " x ".join(str(axis.length) for axis in frame_axes)
            raise InvalidImage(
                f"{name} is a hyperstack of {sizes} pictures, such as times and focal planes. "
                "Save one series of frames from it."
            )
        self._channels = dict(self._axes).get("C", 1)

    def has_several_frames(self) -> bool:
        if self._declared_planes() > self._channels:
            return True
        try:
            first_two = list(itertools.islice(self._planes_by_frame(), 2))
        except ValueError:  # cut short after its first page, which can still be read
            return True
        return len(first_two) > 1

    def frames(self) -> Iterator[Grey]:
        """Each frame as it is displayed."""
        for planes in self._planes_by_frame():
            channels = [to_grey(self._displayed(plane), self._name) for plane in planes]
            if len(channels) in (1, 3, 4):  # grey, RGB or RGBA
                yield to_grey(np.dstack(channels), self._name)
            else:
                yield np.asarray(np.mean(channels, axis=0), np.float32)

    def stored_values(self) -> NDArray[Any]:
        """The first picture's samples: a palette's indices, not its colours."""
        samples = self._samples(next(self._planes()))
        return samples[..., 0] if samples.shape[2] == 1 else samples

    def _declared_planes(self) -> int:
        """How many planes the metadata promises."""
        if self._tiff.is_ome:  # which counts those in the other files of a data set too
            return 1
        return math.prod(axis.length for axis in self._axes)

    def _planes_by_frame(self) -> Iterator[list[_Plane]]:
        """The channels of each frame."""
        planes = self._planes()
        is_channel_by_channel = len(self._axes) == 2 and self._axes[0].letter == "C"
        if is_channel_by_channel:  # all frames of one channel, then all of the next
            frame_count = self._axes[1].length
            stored = list(planes)
            if len(stored) != frame_count * self._channels:
                raise ValueError("some of its pages are missing")
            for number in range(frame_count):
                yield stored[number::frame_count]
        else:
            while frame := list(itertools.islice(planes, self._channels)):
                yield frame

    def _planes(self) -> Iterator[_Plane]:
        first = self._tiff.pages.first
        declared = self._declared_planes()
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
        first = next(pages)
        if first.is_reduced and first.subifds:
            raise self._raw_file_error()
        leading = [first]  # the first may be a preview, so two pages tell the full width
        if self._tiff.pages.is_multipage:
            leading.extend(itertools.islice(pages, 1))
        full_width = max(page.imagewidth for page in leading)
        for page in itertools.chain(leading, pages):
            if not (_is_preview(page, full_width) or page.is_mask):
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
        link_to_next_page = self._handle.read(self._tiff.tiff.offsetsize)
        if any(link_to_next_page):  # the last page's is zero
            raise ValueError(f"the page after number {len(seen)} is missing")

    def _samples(self, plane: _Plane) -> NDArray[Any]:
        """A plane as (height, width, samples), turned upright."""
        page = plane.page
        check_size(page.imagewidth, page.imagelength, self._name)
        if page.size > MAX_CHANNELS * MAX_PIXELS or page.imagedepth > 1:
            raise InvalidImage(f"{self._name} is a volume. Save it as a stack of pages.")
        if plane.offset is None:
            self._require_whole(page)
            samples = page.asarray(maxworkers=1)
        else:
            self._handle.seek(plane.offset)
            samples = self._handle.read_array(self._tiff.byteorder + page.dtype.char, page.size)
        # `shaped` is (separate samples, depth, height, width, interleaved samples).
        samples = samples.reshape(page.shaped)[:, 0]
        samples = np.moveaxis(samples, 0, -1)
        samples = samples.reshape(page.imagelength, page.imagewidth, -1)
        orientation = Orientation.of_tag(page.tags.valueof("Orientation", UPRIGHT))
        return orientation.apply(samples)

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
        photometric = page.photometric
        if photometric == PHOTOMETRIC.RGB:
            return samples[..., :3]
        if photometric == PHOTOMETRIC.YCBCR and page.compression in _JPEG_COMPRESSIONS:
            return samples[..., :3]
        if photometric == PHOTOMETRIC.PALETTE:
            return _palette(page)[samples[..., 0].astype(np.intp)]
        if photometric == PHOTOMETRIC.SEPARATED:  # CMYK
            light = _inverted(samples, page.bitspersample).astype(np.float32)
            return light[..., :3] * light[..., 3:4]
        # Without the tag, tifffile reports white-is-zero; other programs assume the opposite.
        if photometric == PHOTOMETRIC.MINISWHITE and "PhotometricInterpretation" in page.tags:
            return _inverted(samples[..., 0], page.bitspersample)
        if photometric in (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW):
            raise self._raw_file_error()
        return samples[..., 0]  # grey, or the lightness of YCbCr or CIELAB

    def _raw_file_error(self) -> InvalidImage:
        return InvalidImage(f"{self._name} is a camera's raw file. Save it as TIFF or PNG.")


def _is_preview(page: Any, full_width: int) -> bool:
    if page.is_reduced:  # it is marked as one
        return page.imagewidth < full_width
    return 2 * page.imagewidth <= full_width


def _palette(page: Any) -> NDArray[np.uint8]:
    """An RGB row for each index. The standard has them in 16 bits, and some writers in 8."""
    colours = page.colormap.T
    if colours.max() > 255:
        colours = colours >> 8
    return colours.astype(np.uint8)


def _inverted(samples: NDArray[Any], bits: int) -> NDArray[Any]:
    if samples.dtype.kind == "u":
        return (2**bits - 1) - samples
    if samples.dtype.kind == "f":
        return 1 - samples
    return ~samples
