"""From an image to its template, or to its quality."""

from dataclasses import replace
from pathlib import Path
from typing import Unpack

from iriskit.errors import UnfitImage
from iriskit.eye import Eye
from iriskit.geometry.shapes import Mask
from iriskit.io.image import ImageSource, ReducedImage, describe, read_grey, read_reduced
from iriskit.io.pixels import Grey
from iriskit.measurements.quality import Quality, measure
from iriskit.recognition import rubber_sheet
from iriskit.recognition.encoder import DEFAULT_ENCODER, load_encoder
from iriskit.recognition.template import FEWEST_BITS, Template, is_template
from iriskit.segmentation.cache import cached_segmenter
from iriskit.segmentation.options import SegmenterOptions
from iriskit.segmentation.segmenter import Segmenter, eye_not_found


class _OnlyOneEye(UnfitImage):
    """An eye other than the first was chosen in an image that shows one."""


def encode(
    image: ImageSource,
    eye: Eye | None = None,
    *,
    encoder: str = DEFAULT_ENCODER,
    **options: Unpack[SegmenterOptions],
) -> Template:
    """The template of the iris in an image. Pass its `eye` if that is at hand, or one of several.

    The options are those of `Segmenter`. Raises `UnfitImage`, or as `segment` does.
    """
    picture, eye = _given_or_only(image, eye, options)
    return encode_eye(picture.grey, eye, encoder, describe(image))


def assess(
    image: ImageSource, eye: Eye | None = None, **options: Unpack[SegmenterOptions]
) -> Quality:
    """How fit an image is for recognition. Its arguments are as for `encode`."""
    return _quality(*_given_or_only(image, eye, options))


def quality_of(path: Path, segmenter: Segmenter, number: int | None) -> Quality:
    """`assess`, for the eye with this number from the left."""
    return _quality(*_in_detail(path, segmenter, number))


def template_of(
    path: Path,
    segmenter: Segmenter,
    number: int | None,
    encoder: str = DEFAULT_ENCODER,
    *,
    to_enrol: bool = False,
) -> Template:
    """A saved template, or that of an image's eye. One `to_enrol` must not be useless to match."""
    if is_template(path):
        return Template.load(path)
    picture, eye = _in_detail(path, segmenter, number)
    if to_enrol and (faults := _quality(picture, eye).faults):
        raise UnfitImage(f"{path} is useless for matching: {'; '.join(faults)}.")
    return encode_eye(picture.grey, eye, encoder, str(path))


def pair_of(
    a: Path, b: Path, segmenter: Segmenter, number: int | None, encoder: str
) -> list[Template]:
    """Two templates to compare. A choice of eye may be meant for just one of the two images."""
    templates = []
    refusals = []
    for path in (a, b):
        try:
            templates.append(template_of(path, segmenter, number, encoder))
        except _OnlyOneEye as error:
            refusals.append(error)
            templates.append(template_of(path, segmenter, None, encoder))
    images = [path for path in (a, b) if not is_template(path)]
    if refusals and len(refusals) == len(images):
        raise refusals[0]
    return templates


def _quality(picture: ReducedImage, eye: Eye) -> Quality:
    return replace(measure(picture.grey, eye), iris_radius_pixels=picture.step * eye.limbus.radius)


def _in_detail(
    image: ImageSource, segmenter: Segmenter, number: int | None
) -> tuple[ReducedImage, Eye]:
    """A picture that shows all the texture that an encoder uses, and the eye in its pixels."""
    picture = read_reduced(image)
    eye = _only_eye(picture.grey, describe(image), segmenter, number)
    if picture.step == 1 or eye.limbus.radius >= rubber_sheet.RADIUS:
        return picture, eye
    finer = read_reduced(image, max(picture.grey.shape) * rubber_sheet.RADIUS / eye.limbus.radius)
    return finer, _only_eye(finer.grey, describe(image), segmenter, number)


def encode_eye(grey: Grey, eye: Eye, encoder: str, name: str, mask: Mask | None = None) -> Template:
    """The template of an eye's `usable` texture, or of that under another `mask`."""
    usable = eye.masks.usable if mask is None else mask
    bits = load_encoder(encoder).iris_code(grey, usable, eye.pupil, eye.limbus)
    template = Template(encoder, bits)
    if template.usable_bits < FEWEST_BITS:
        raise UnfitImage(f"In {name}, next to none of the iris shows: open the eye wider.")
    return template


def _only_eye(grey: Grey, name: str, segmenter: Segmenter, number: int | None) -> Eye:
    if not (eyes := segmenter.all(grey)):
        raise eye_not_found(name)
    if number is None and len(eyes) == 1:
        return eyes[0]
    if number is None:
        raise UnfitImage(
            f"There are {len(eyes)} eyes in {name}. Choose one: --eye 0 is the leftmost, or in "
            "Python pass one from segment_all."
        )
    if number >= len(eyes):
        error = _OnlyOneEye if len(eyes) == 1 else UnfitImage
        raise error(f"There is no eye {number} in {name}, which shows {len(eyes)}; 0 is the first.")
    return eyes[number]


def _given_or_only(
    image: ImageSource, eye: Eye | None, options: SegmenterOptions
) -> tuple[ReducedImage, Eye]:
    if eye is None:
        return _in_detail(image, cached_segmenter(**options), None)
    if not isinstance(eye, Eye):
        raise TypeError(
            f"eye must be one Eye from segment or segment_all, not {type(eye).__name__}."
        )
    if eye.masks.shape != (grey := read_grey(image)).shape:
        raise ValueError(f"The eye is of an image of shape {eye.masks.shape}, not {grey.shape}.")
    return ReducedImage.whole(grey), eye
