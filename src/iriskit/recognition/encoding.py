"""From an image to its template, or to its quality."""

from dataclasses import replace
from pathlib import Path
from typing import Unpack

from iriskit.errors import UnfitImage
from iriskit.eye import Eye
from iriskit.io.image import ImageSource, ReducedImage, describe, read_grey, read_reduced
from iriskit.io.pixels import Grey
from iriskit.measurements.quality import Quality, measure
from iriskit.recognition import sheet
from iriskit.recognition.encoder import DEFAULT_ENCODER, load_encoder
from iriskit.recognition.template import Template, is_template
from iriskit.segmentation.cache import cached_segmenter
from iriskit.segmentation.options import SegmenterOptions
from iriskit.segmentation.segmenter import Segmenter, no_eye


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
    draft, eye = _given_or_only(image, eye, options)
    return _encoded(draft.grey, eye, encoder, describe(image))


def assess(
    image: ImageSource, eye: Eye | None = None, **options: Unpack[SegmenterOptions]
) -> Quality:
    """How fit an image is for recognition. Its arguments are as for `encode`."""
    return _measured(*_given_or_only(image, eye, options))


def quality_of(path: Path, segmenter: Segmenter, number: int | None) -> Quality:
    """`assess`, for the eye with this number from the left."""
    return _measured(*_in_detail(path, segmenter, number))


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
    draft, eye = _in_detail(path, segmenter, number)
    if to_enrol and (faults := _measured(draft, eye).faults):
        raise UnfitImage(f"{path} is useless for matching: {'; '.join(faults)}.")
    return _encoded(draft.grey, eye, encoder, str(path))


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


def _measured(draft: ReducedImage, eye: Eye) -> Quality:
    return replace(measure(draft.grey, eye), iris_radius_pixels=draft.step * eye.limbus.radius)


def _in_detail(
    image: ImageSource, segmenter: Segmenter, number: int | None
) -> tuple[ReducedImage, Eye]:
    """A draft that shows all the texture that an encoder uses, and the eye in its pixels."""
    draft = read_reduced(image)
    eye = _only_eye(draft.grey, describe(image), segmenter, number)
    if draft.step == 1 or eye.limbus.radius >= sheet.RADIUS:
        return draft, eye
    finer = read_reduced(image, max(draft.grey.shape) * sheet.RADIUS / eye.limbus.radius)
    return finer, _only_eye(finer.grey, describe(image), segmenter, number)


def _encoded(grey: Grey, eye: Eye, encoder: str, name: str) -> Template:
    try:
        return load_encoder(encoder).encode(grey, eye.masks.usable, eye.pupil, eye.limbus)
    except UnfitImage as error:
        raise UnfitImage(f"In {name}, {error}.") from None


def _only_eye(grey: Grey, name: str, segmenter: Segmenter, number: int | None) -> Eye:
    if not (eyes := segmenter.all(grey)):
        raise no_eye(name)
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
