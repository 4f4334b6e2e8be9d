"""The one-call functions."""

import os
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from iriskit.errors import UnfitImage
from iriskit.eye import Eye
from iriskit.image import Draft, Grey, ImageSource, describe, read_draft, read_grey
from iriskit.quality import Quality, measure
from iriskit.recognition import sheet
from iriskit.recognition.encoder import DEFAULT_ENCODER, load_encoder
from iriskit.recognition.template import Template, is_template
from iriskit.segmenter import Segmenter, model_file, no_eye


class _OnlyOneEye(UnfitImage):
    """An eye other than the first was chosen in an image that shows one."""


def segment(image: ImageSource, **options: Any) -> Eye:
    """The eye in a path, encoded bytes, a NumPy array (grey or RGB) or a PIL image.

    The options are those of `Segmenter`; one is kept for each set of them. Raises `InvalidImage`,
    `EyeNotFound` or `FileNotFoundError`.
    """
    return kept(**options)(image)


def segment_all(image: ImageSource, **options: Any) -> list[Eye]:
    """Every eye in an image, from left to right. There may be none. Otherwise as `segment`."""
    return kept(**options).all(image)


def encode(
    image: ImageSource, eye: Eye | None = None, *, encoder: str = DEFAULT_ENCODER, **options: Any
) -> Template:
    """The template of the iris in an image. Pass its `eye` if that is at hand, or one of several.

    The options are those of `Segmenter`. Raises `UnfitImage`, or as `segment` does.
    """
    draft, eye = _given_or_only(image, eye, options)
    return _encoded(draft.grey, eye, encoder, describe(image))


def assess(image: ImageSource, eye: Eye | None = None, **options: Any) -> Quality:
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


def _measured(draft: Draft, eye: Eye) -> Quality:
    return replace(measure(draft.grey, eye), iris_radius_pixels=draft.step * eye.limbus.radius)


def _in_detail(image: ImageSource, segmenter: Segmenter, number: int | None) -> tuple[Draft, Eye]:
    """A draft that shows all the texture that an encoder uses, and the eye in its pixels."""
    draft = read_draft(image)
    eye = _only_eye(draft.grey, describe(image), segmenter, number)
    if draft.step == 1 or eye.limbus.radius >= sheet.RADIUS:
        return draft, eye
    finer = read_draft(image, max(draft.grey.shape) * sheet.RADIUS / eye.limbus.radius)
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
    image: ImageSource, eye: Eye | None, options: dict[str, Any]
) -> tuple[Draft, Eye]:
    if eye is None:
        return _in_detail(image, kept(**options), None)
    if not isinstance(eye, Eye):
        raise TypeError(
            f"eye must be one Eye from segment or segment_all, not {type(eye).__name__}."
        )
    if eye.masks.shape != (grey := read_grey(image)).shape:
        raise ValueError(f"The eye is of an image of shape {eye.masks.shape}, not {grey.shape}.")
    return Draft.whole(grey), eye


def kept(
    engine: str = "neural", model: str | os.PathLike[str] | None = None, **options: Any
) -> Segmenter:
    """The one segmenter that the process keeps for these options."""
    path = model_file(engine, model)
    modified = path.stat().st_mtime_ns if path else 0
    return _segmenter(
        modified, engine=engine, model=path and path.absolute(), **dict(sorted(options.items()))
    )


@lru_cache(maxsize=8)
def _segmenter(modified: int, **options: Any) -> Segmenter:
    """`modified` is part of the key, so that a model trained again in place is loaded again."""
    return Segmenter(**options)
