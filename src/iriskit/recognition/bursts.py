"""Encode the best picture of a burst or a video."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, Unpack

import numpy as np

from iriskit.errors import EyeNotFound, InvalidImage, UnfitImage
from iriskit.io.image import ImageSource
from iriskit.io.sources import is_file_source, name_of
from iriskit.io.video import is_video, read_frames
from iriskit.measurements.quality import Quality
from iriskit.recognition.captures import Choice, Place, SeveralEyes, only_capture
from iriskit.recognition.encoder import DEFAULT_ENCODER, load_encoder
from iriskit.recognition.encoding import Encoded, encode_capture
from iriskit.recognition.template import Template
from iriskit.segmentation.cache import cached_segmenter
from iriskit.segmentation.options import SegmenterOptions
from iriskit.segmentation.segmenter import Segmenter, eye_not_found
from iriskit.side import Side

_MOST_CHANNELS = 4  # an array whose last axis is longer than this is a stack of grey pictures


class _Shot(NamedTuple):
    number: int
    image: ImageSource
    name: str


class _Rank(NamedTuple):
    """Compared field by field; the higher is the better."""

    eyes_shown: int  # where one of two eyes is missed, the other may have taken its number
    is_faultless: bool
    score: float

    @classmethod
    def of(cls, place: Place, quality: Quality) -> "_Rank":
        return cls(place.total, not quality.faults, quality.score)


def encode_best(
    images: Iterable[ImageSource] | str | os.PathLike[str],
    *,
    side: Side | None = None,
    encoder: str = DEFAULT_ENCODER,
    **options: Unpack[SegmenterOptions],
) -> Template:
    """The template of the best of one eye's pictures: any iterable of images, or a video's path.

    The best has no faults, and the highest `Quality.score`. Pictures without an eye are passed
    over, and only one is held at a time. The other arguments are as for `encode`.

    Raises `EyeNotFound` if none shows an eye, and `UnfitImage` if none will do, or if one shows
    several.
    """
    choice = Choice(side=side)
    load_encoder(encoder)
    segmenter = cached_segmenter(**options)
    if isinstance(images, str | os.PathLike):
        return _best_of_path(Path(images), segmenter, choice, encoder).template
    if _is_one_image(images):
        raise TypeError("encode_best takes several images. Pass one to encode, or in a list.")
    return _best_of(_shots_of_burst(images), "the burst", segmenter, choice, encoder).template


def best_of_video(path: Path, segmenter: Segmenter, choice: Choice, encoder: str) -> Encoded:
    return _best_of(_shots_of_video(path), str(path), segmenter, choice, encoder)


def _best_of_path(path: Path, segmenter: Segmenter, choice: Choice, encoder: str) -> Encoded:
    if path.is_dir():
        raise InvalidImage(f"{path} is a folder, not a video. Pass a list of its images.")
    if is_video(path):
        return best_of_video(path, segmenter, choice, encoder)
    return _best_of(_shots_of_burst([path]), str(path), segmenter, choice, encoder)


def _shots_of_video(path: Path) -> Iterator[_Shot]:
    for number, frame in enumerate(read_frames(path)):
        if frame.grey is not None:
            yield _Shot(number, frame.grey, f"frame {number} of {path}")


def _shots_of_burst(images: Iterable[ImageSource]) -> Iterator[_Shot]:
    for number, image in enumerate(images):
        yield _Shot(number, image, name_of(image, f"picture {number} of the burst"))


def _is_one_image(images: object) -> bool:
    """Most kinds of image can be iterated too, by rows, bytes or lines."""
    if isinstance(images, np.ndarray):
        is_colour = images.ndim == 3 and images.shape[-1] <= _MOST_CHANNELS
        return images.ndim == 2 or is_colour
    return is_file_source(images)


def _best_of(
    shots: Iterable[_Shot], name: str, segmenter: Segmenter, choice: Choice, encoder: str
) -> Encoded:
    best: Encoded | None = None
    best_rank: _Rank | None = None
    last_reason: str | None = None
    was_shut = False
    for shot in shots:
        try:
            capture = only_capture(shot.image, shot.name, segmenter, choice)
            quality = capture.quality()
            rank = _Rank.of(capture.place, quality)
            if best_rank is None or rank > best_rank:
                # At once, since a camera may write its next picture into the same array.
                best = encode_capture(capture, quality, encoder)._replace(frame=shot.number)
                best_rank = rank
        except EyeNotFound as error:
            was_shut |= error.is_shut
        except SeveralEyes:
            raise
        except UnfitImage as error:
            last_reason = str(error)
    if best is None and last_reason is None:
        raise eye_not_found(name, is_shut=was_shut)
    if best is None:
        raise UnfitImage(f"No picture of {name} will do. {last_reason}")
    if faults := best.template.faults:
        raise UnfitImage(
            f"No picture of {name} will do. The best is useless for matching: {'; '.join(faults)}."
        )
    return best
