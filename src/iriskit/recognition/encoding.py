"""From an image to its template, or to its quality."""

from dataclasses import replace
from typing import NamedTuple, Unpack

from iriskit.errors import UnfitImage
from iriskit.eye import Eye
from iriskit.geometry.shapes import Mask
from iriskit.io.image import ImageSource, describe
from iriskit.io.pixels import Grey
from iriskit.measurements.quality import Quality
from iriskit.measurements.quality_limits import lacks_detail
from iriskit.recognition.captures import Capture, Choice, Place, given_capture, only_capture
from iriskit.recognition.encoder import DEFAULT_ENCODER, load_encoder
from iriskit.recognition.iris_code import iris_code
from iriskit.recognition.template import Template
from iriskit.segmentation.cache import cached_segmenter
from iriskit.segmentation.options import SegmenterOptions
from iriskit.side import Side


class Encoded(NamedTuple):
    """A template, and where it came from."""

    template: Template
    place: Place
    quality: Quality | None = None  # None for a saved template
    frame: int | None = None  # its number in a burst or a video


def encode(
    image: ImageSource,
    eye: Eye | None = None,
    *,
    side: Side | None = None,
    encoder: str = DEFAULT_ENCODER,
    **options: Unpack[SegmenterOptions],
) -> Template:
    """The template of the iris in an image. Pass its `eye` if that is at hand, or one of several.

    `side` is the person's own "left" or "right". An ISO record states its own, and `side` chooses
    among its eyes. Without either, the template has the side that was seen. A poor picture is
    encoded too, if a pupil and a limbus show: its template lists the `faults`.

    The options are those of `Segmenter`. Raises `UnfitImage`, or as `segment` does.
    """
    capture = _given_or_only(image, eye, side, options)
    return encode_capture(capture, capture.quality(), encoder).template


def assess(
    image: ImageSource,
    eye: Eye | None = None,
    *,
    side: Side | None = None,
    **options: Unpack[SegmenterOptions],
) -> Quality:
    """How fit an image is for recognition. Its arguments are as for `encode`."""
    return _given_or_only(image, eye, side, options).quality()


def encode_capture(capture: Capture, quality: Quality, encoder: str) -> Encoded:
    """A template that carries the capture's side, and the faults of its `quality`."""
    bare = encode_eye(capture.picture.grey, capture.eye, quality, encoder, capture.name)
    is_side_seen = capture.stated_side is None
    template = replace(bare, side=capture.side, is_side_seen=is_side_seen, faults=quality.faults)
    return Encoded(template, capture.place, quality)


def encode_eye(
    grey: Grey, eye: Eye, quality: Quality, encoder: str, name: str, mask: Mask | None = None
) -> Template:
    """The template of an eye's `usable` texture, or of that under another `mask`."""
    usable = eye.masks.usable if mask is None else mask
    if eye.missing_part or usable is None:
        raise UnfitImage(f"In {name}, {'; '.join(quality.faults)}.")
    loaded = load_encoder(encoder)
    bits = iris_code(loaded, grey, eye, usable, lacks_detail=lacks_detail(quality))
    template = Template(encoder, bits)
    if template.usable_bits < loaded.calibration.min_common_bits:
        advice = "; ".join(quality.faults) or "open the eye wider"
        raise UnfitImage(f"In {name}, next to none of the iris shows: {advice}.")
    return template


def _given_or_only(
    image: ImageSource, eye: Eye | None, side: Side | None, options: SegmenterOptions
) -> Capture:
    choice = Choice(side=side)
    if eye is None:
        return only_capture(image, describe(image), cached_segmenter(**options), choice)
    return given_capture(image, eye, choice)
