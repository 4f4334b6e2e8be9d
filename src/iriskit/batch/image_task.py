"""What a worker does with one image. It writes nothing, so it can run anywhere, and twice."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from iriskit.batch import layout
from iriskit.batch.options import RunOptions
from iriskit.errors import InvalidImage, message_of
from iriskit.eye import Eye, ShutEye, open_eyes
from iriskit.io.colour import read_rgb
from iriskit.io.files import checksum, require_file
from iriskit.io.image import (
    ImageSource,
    ReducedImage,
    describe,
    images_in,
    read_grey,
    read_reduced,
    require_known_format,
)
from iriskit.io.image_writer import picture_bytes
from iriskit.io.iso_record import Record
from iriskit.io.video import is_video
from iriskit.measurements.rows import Row, empty_row, eye_row, shut_eye_row
from iriskit.segmentation.segmenter import eye_not_found
from iriskit.visualization.contact_sheet import ContactSheet
from iriskit.visualization.overlay import overlay
from iriskit.visualization.report.thumbnails import thumbnail

_QUICK_TO_READ = 16 << 20  # bytes; a larger file's header is checked before its checksum is taken


@dataclass(frozen=True)
class ImageResult:
    rows: list[Row]
    outputs: dict[str, bytes] = field(default_factory=dict)  # by path in the folder of results
    checksum: int | None = None  # of the image's file, if outputs were asked for


def segment_image(
    options: RunOptions, path: Path, output_name: str | None = None
) -> ImageResult | None:
    """An image's rows and, given a name for them, its outputs. None for a video."""
    if options.sequence and os.path.isdir(path):  # noqa: PTH112 (it never raises)
        return None
    try:
        require_file(path)
        if is_video(path):
            return None
        return _ImageFile(options, path, output_name).segment()
    except (InvalidImage, OSError) as error:
        return ImageResult([unreadable_row(path, error)])


def unreadable_row(path: Path, error: InvalidImage | OSError) -> Row:
    return empty_row(str(path), "unreadable", message_of(error, path))


def _about_shut_eye(image_name: str, *, beside_an_open_one: bool) -> str:
    if beside_an_open_one:
        return f"An eye in {image_name} is shut."
    return str(eye_not_found(image_name, is_shut=True))


class _ImageFile:
    """Gathers a file's rows and outputs. A record may hold several images, which share them."""

    def __init__(self, options: RunOptions, path: Path, output_name: str | None) -> None:
        self._options = options
        self._file = str(path)
        self._name = output_name
        if path.stat().st_size > _QUICK_TO_READ:
            require_known_format(path)
        # First, so that a file which changes meanwhile is segmented again by the next run.
        self._checksum = checksum(path) if output_name else None
        self._images = images_in(path)
        self._eye_rows: list[Row] = []
        self._no_eye_rows: list[Row] = []
        self._masks: dict[str, bytes] = {}
        self._overlays = ContactSheet(len(self._images))
        self._stages = ContactSheet(len(self._images))

    def segment(self) -> ImageResult:
        for place, image in enumerate(self._images):
            self._segment_one(image, place)
        rows = self._eye_rows + self._no_eye_rows  # the first row's status is the file's
        return ImageResult(rows, self._masks | self._drawings(), self._checksum)

    def _segment_one(self, image: ImageSource, place: int) -> None:
        reduced = read_reduced(image)
        sightings = self._options.spec.segmenter.sightings_in(reduced)
        eyes = open_eyes(sightings)
        for eye in eyes:
            self._add_eye(eye, reduced, place)
        for seen in sightings:
            if isinstance(seen, ShutEye):
                message = _about_shut_eye(describe(image), beside_an_open_one=bool(eyes))
                row = shut_eye_row(self._file, None, seen)._replace(message=message)
                self._add_no_eye(row, reduced, place)
        if not sightings:
            message = str(eye_not_found(describe(image)))
            self._add_no_eye(empty_row(self._file, "no_eye", message), reduced, place)
        if self._name and (self._options.overlays or self._options.explain):
            self._draw(image, eyes)

    def _add_eye(self, eye: Eye, image: ReducedImage, place: int) -> None:
        number = len(self._eye_rows)
        row = eye_row(self._file, number, eye, self._options.scale)
        if self._name:
            labels = eye.masks.labels()
            text = {layout.SOURCE_CHECKSUM_FIELD: str(self._checksum)}
            if len(self._images) > 1:
                text[layout.SOURCE_IMAGE_FIELD] = str(place)
            path = layout.mask(self._name, number)
            self._masks[path] = eye.to_png(labels, **text)
            row = row._replace(mask=path, thumbnail=thumbnail(image, (eye, labels)))
        self._eye_rows.append(self._with_place(row, place))

    def _add_no_eye(self, row: Row, image: ReducedImage, place: int) -> None:
        if self._name:
            row = row._replace(thumbnail=thumbnail(image))
        self._no_eye_rows.append(self._with_place(row, place))

    def _with_place(self, row: Row, place: int) -> Row:
        return row._replace(record_image=place) if isinstance(self._images[place], Record) else row

    def _draw(self, image: ImageSource, eyes: list[Eye]) -> None:
        is_lone_failure = not eyes and len(self._images) == 1  # which gets no overlay
        if self._options.overlays and not is_lone_failure:
            self._overlays.add(overlay(read_rgb(image), *eyes))
        if self._options.explain:
            from iriskit.visualization.boundary_stages import draw_stages  # it imports Numba

            self._stages.add(draw_stages(read_grey(image), self._options.spec.segmenter))

    def _drawings(self) -> dict[str, bytes]:
        """The overlay and the stages, if they were asked for."""
        files = {}
        if self._name and self._options.overlays and self._eye_rows:
            files[layout.overlay(self._name)] = picture_bytes(self._overlays.picture(), ".jpg")
        if self._name and self._options.explain:
            files[layout.stages(self._name)] = picture_bytes(self._stages.picture(), ".jpg")
        return files
