"""What the commands make of a file: an image, an ISO record, a video or a saved template."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from iriskit.errors import UnfitImage
from iriskit.io.files import require_file
from iriskit.io.video import is_video
from iriskit.measurements.quality import Quality
from iriskit.recognition.bursts import best_of_video
from iriskit.recognition.captures import (
    Capture,
    Choice,
    OnlyOneEye,
    Place,
    each_capture,
    only_capture,
)
from iriskit.recognition.encoder import encoder_names
from iriskit.recognition.encoding import Encoded, encode_capture
from iriskit.recognition.refusal import UNUSABLE_FILE, Refusal
from iriskit.recognition.template import Template, is_template
from iriskit.segmentation.segmenter import Segmenter
from iriskit.side import Side

TEMPLATE_SUFFIX = ".iris"


class Assessed(NamedTuple):
    quality: Quality
    side: Side | None
    place: Place


@dataclass(frozen=True)
class FileEncoder:
    segmenter: Segmenter
    choice: Choice
    encoder: str  # for pictures; a saved template keeps its own

    def each(self, path: Path) -> list[Encoded | Refusal]:
        """For each of a file's eyes, its template or the reason why it has none. Never empty."""
        try:
            require_file(path)
            if is_template(path) or is_video(path):
                return [self.only(path)]
            captures = each_capture(path, str(path), self.segmenter, self.choice)
            return [self._encoded(capture) for capture in captures]
        except UNUSABLE_FILE as error:
            return [Refusal.of(error, path)]

    def only(self, path: Path) -> Encoded:
        """The template of a file's chosen or only eye."""
        require_file(path)
        if is_template(path):
            return Encoded(_saved_template(path, self.choice.side), Place())
        if is_video(path):
            return best_of_video(path, self.segmenter, self.choice, self.encoder)
        capture = only_capture(path, str(path), self.segmenter, self.choice)
        return encode_capture(capture, capture.quality(), self.encoder)

    def pair(self, a: Path, b: Path) -> list[Template]:
        """Two templates to compare. A choice of eye may be meant for just one of the two images."""
        without_choice = replace(self, choice=Choice())
        templates = []
        errors = []
        for path in (a, b):
            try:
                templates.append(self.only(path).template)
            except OnlyOneEye as error:
                errors.append(error)
                templates.append(without_choice.only(path).template)
        images = [path for path in (a, b) if not is_template(path)]
        if errors and len(errors) == len(images):
            raise errors[0]
        return templates

    def _encoded(self, capture: Capture | Refusal) -> Encoded | Refusal:
        if isinstance(capture, Refusal):
            return capture
        try:
            return encode_capture(capture, capture.quality(), self.encoder)
        except UnfitImage as error:
            return Refusal.of(error, capture.name, capture.place.number)


def assess_each(path: Path, segmenter: Segmenter, choice: Choice) -> Iterator[Assessed | Refusal]:
    """For each eye of an image or a record, its quality or the reason why it has none."""
    try:
        require_file(path)
        for capture in each_capture(path, str(path), segmenter, choice):
            if isinstance(capture, Refusal):
                yield capture
            else:
                yield Assessed(capture.quality(), capture.side, capture.place)
    except UNUSABLE_FILE as error:
        yield Refusal.of(error, path)


def encoder_of_saved(paths: Iterable[Path]) -> str | None:
    """The encoder of the first saved template among these files that this release can use."""
    for path in paths:
        with suppress(*UNUSABLE_FILE):  # such a file is refused when its turn comes
            require_file(path)
            encoder = Template.load(path).encoder
            if encoder in encoder_names():
                return encoder
    return None


def _saved_template(path: Path, side: Side | None) -> Template:
    template = Template.load(path)
    if side is None:
        return template
    if template.stated_side not in (None, side):
        raise UnfitImage(
            f"The {side} eye was asked for, but {path} is a template of a {template.side} eye."
        )
    return replace(template, side=side, is_side_seen=False)
