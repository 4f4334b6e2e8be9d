"""Read TIFF with tifffile: which planes make a frame, and what their samples mean."""

import itertools
import logging
import math
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
import tifffile
from numpy.typing import NDArray
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, PLANARCONFIG

from iriskit.errors import InvalidImage
from iriskit.io.orientation import UPRIGHT, Orientation
from iriskit.io.pixels import MAX_PIXELS, Grey, check_size, to_grey
from iriskit.io.tiff_axes import MAX_CHANNELS, declared_axes, letter_of_samples
from iriskit.io.tiff_channels import blend
from iriskit.io.tiff_pages import Plane, is_one_whole_page, planes

# The decoder of these compressions turns YCbCr into RGB.
_JPEG_COMPRESSIONS = (COMPRESSION.JPEG, COMPRESSION.OJPEG)
_ALPHA = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
_FRAME_LETTERS = ("T", "Z", "I")  # tifffile's for time, depth, and any sequence of images

# tifffile logs the damage that it finds. We raise an error for it, which is message enough.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


class Tiff:
    """The frames in an open file. Damage raises whatever tifffile or its codecs raise."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        file.seek(0)
        self._name = name
        self._tiff = tifffile.TiffFile(file, name="image.tif")
        self._handle = self._tiff.filehandle
        first = self._tiff.pages.first
        if first.is_reduced and first.subifds:
            raise self._raw_file_error()
        self._axes = [] if is_one_whole_page(self._tiff) else declared_axes(self._tiff)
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
        return len(first_two) > 1 or any(_frames_within(frame[0].page) > 1 for frame in first_two)

    def frames(self) -> Iterator[Grey]:
        """Each frame as it is displayed."""
        for frame_planes in self._planes_by_frame():
            pictures = [self._pictures(plane) for plane in frame_planes]
            for channels in zip(*pictures, strict=True):  # once, unless a page holds several frames
                yield blend(channels, self._name)

    def first_in_colour(self) -> NDArray[Any]:
        """The first frame as RGB if it is stored as colours or as three channels, else in grey."""
        grey = next(self.frames())  # which refuses what is no picture
        channels = [
            channel for plane in next(self._planes_by_frame()) for channel in self._layers(plane)
        ]
        return np.dstack(channels) if len(channels) == 3 else grey

    def stored_values(self) -> NDArray[Any]:
        """The first picture's samples: a palette's indices, not its colours."""
        samples = self._samples(next(self._planes()))
        return samples[..., 0] if samples.shape[2] == 1 else samples

    def _declared_planes(self) -> int:
        """How many planes the metadata promises."""
        if self._tiff.is_ome:  # which counts those in the other files of a data set too
            return 1
        return math.prod(axis.length for axis in self._axes)

    def _planes_by_frame(self) -> Iterator[list[Plane]]:
        """The channels of each frame."""
        remaining = self._planes()
        is_channel_by_channel = len(self._axes) == 2 and self._axes[0].letter == "C"
        if is_channel_by_channel:  # all frames of one channel, then all of the next
            frame_count = self._axes[1].length
            stored = list(remaining)
            if len(stored) != frame_count * self._channels:
                raise ValueError("some of its pages are missing")
            for number in range(frame_count):
                yield stored[number::frame_count]
        else:
            while frame := list(itertools.islice(remaining, self._channels)):
                if len(frame) < self._channels:
                    raise ValueError("its last frame lacks some of its channels")
                yield frame

    def _planes(self) -> Iterator[Plane]:
        return planes(self._tiff, self._declared_planes())

    def _samples(self, plane: Plane) -> NDArray[Any]:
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

    def _pictures(self, plane: Plane) -> list[Grey]:
        """The frames in a plane, of which there is nearly always one."""
        page = plane.page
        samples = self._samples(plane)
        if _frames_within(page) > 1:
            return self._grey_layers(samples, page)
        if page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE):
            return [self._blend_samples(_without_alpha(samples, page), page)]
        is_planar = page.planarconfig == PLANARCONFIG.SEPARATE
        if page.photometric == PHOTOMETRIC.RGB and is_planar:  # as tifffile saves three frames
            return [self._blend_samples(samples[..., :3], page)]
        return [to_grey(self._colours(samples, page), self._name)]

    def _layers(self, plane: Plane) -> list[NDArray[Any]]:
        """The channels of a plane's first frame."""
        page = plane.page
        samples = self._samples(plane)
        if _frames_within(page) > 1:
            return self._grey_layers(samples[..., :1], page)
        if page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE):
            return self._grey_layers(_without_alpha(samples, page), page)
        return list(np.moveaxis(np.atleast_3d(self._colours(samples, page)), -1, 0))

    def _blend_samples(self, samples: NDArray[Any], page: Any) -> Grey:
        count = samples.shape[2]
        if count > MAX_CHANNELS and letter_of_samples(page) != "C":
            raise InvalidImage(
                f"{self._name} has {count} values to a pixel, and does not say whether they are "
                "frames or channels. Save it as a stack of pages, or save one of them."
            )
        return blend(self._grey_layers(samples, page), self._name)

    def _grey_layers(self, samples: NDArray[Any], page: Any) -> list[Grey]:
        """Each sample of the pixels, as a grey picture."""
        # Without the tag, tifffile reports white-is-zero; other programs assume the opposite.
        if page.photometric == PHOTOMETRIC.MINISWHITE and "PhotometricInterpretation" in page.tags:
            samples = _inverted(samples, page.bitspersample)
        return [to_grey(layer, self._name) for layer in np.moveaxis(samples, -1, 0)]

    def _colours(self, samples: NDArray[Any], page: Any) -> NDArray[Any]:
        """A colour page's samples as RGB, or as their lightness."""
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
        if photometric in (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW):
            raise self._raw_file_error()
        return samples[..., 0]  # the lightness of YCbCr or CIELAB

    def _raw_file_error(self) -> InvalidImage:
        return InvalidImage(f"{self._name} is a camera's raw file. Save it as TIFF or PNG.")


def _frames_within(page: Any) -> int:
    """How many frames a page holds. tifffile may store them as the samples of each pixel."""
    if page.samplesperpixel > 1 and letter_of_samples(page) in _FRAME_LETTERS:
        return int(page.samplesperpixel)
    return 1


def _without_alpha(samples: NDArray[Any], page: Any) -> NDArray[Any]:
    """The extra samples come last. Those that are not alpha are channels."""
    first_extra = page.samplesperpixel - len(page.extrasamples)
    alpha = [first_extra + n for n, kind in enumerate(page.extrasamples) if kind in _ALPHA]
    return np.delete(samples, alpha, axis=-1) if alpha else samples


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
