"""Write ISO/IEC 19794-6:2011 iris image records."""

import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias, Unpack, cast

import numpy as np
from PIL import Image

from iriskit.errors import InvalidFile, UnfitImage
from iriskit.export.results import LeftOut, Outcome, Picture, Result, for_each, load_pictures
from iriskit.eye import Eye, open_eyes
from iriskit.geometry.shapes import Box, Ellipse
from iriskit.io import iso_2011
from iriskit.io.atomic import write_whole
from iriskit.io.image import ImageSource, describe, images_in, read_grey
from iriskit.io.iso_images import (
    Compression,
    as_record,
    blank_record,
    upright,
    whole_levels,
    with_pixels,
)
from iriskit.io.iso_record import Record, Span
from iriskit.io.iso_records import is_record
from iriskit.io.pixels import Grey
from iriskit.io.sources import BYTES_LIMIT, MAX_BYTES, is_file_source
from iriskit.segmentation.cache import cached_segmenter
from iriskit.segmentation.options import SegmenterOptions
from iriskit.segmentation.segmenter import eye_not_found
from iriskit.side import SIDES, Side

ImageAndSide: TypeAlias = ImageSource | tuple[ImageSource, Side | None]

# Iris radii between the iris and a cropped image's edges. MOSIP's sample records measure the same.
_MARGIN_BESIDE = 0.6
_MARGIN_ABOVE = 0.2  # and below
_CROPPED_KINDS = ("cropped", "masked")


class IsoOptions(NamedTuple):
    cropped: bool
    compression: Compression


def write_records(
    path: str | os.PathLike[str],
    images: ImageAndSide | Iterable[ImageAndSide],
    *,
    cropped: bool = False,
    image_format: Literal["png", "jpeg2000"] | None = None,
    ratio: float | None = None,
    **options: Unpack[SegmenterOptions],
) -> None:
    """Write images as one ISO/IEC 19794-6:2011 record, which only its owner can read.

    Each is an image, an (image, side) pair, or a record that was read, whose fields are kept.
    `cropped` cuts each iris out, found with the options of `Segmenter`. Images become PNG, but a
    record's own stays as it is stored, unless `image_format` is given. JPEG 2000 is lossless, or
    `ratio` times smaller than raw. The file may replace a record, but no file of another kind.
    """
    compression = Compression(image_format, ratio)
    target = Path(path)
    if target.exists() and not _may_be_replaced(target):
        raise InvalidFile(f"{target} exists and is no iris record. Choose another name.")
    records = []
    for image, side in _images_and_sides(images):
        if cropped and not _is_cropped(image):
            new = _cropped_records(image, side, compression, options)
        else:
            new = [as_record(image, compression)]
        records += [replace(record, side=side or record.side) for record in new]
    _write(target, records)


def write_iso(results: Iterable[Result], out: Path, options: IsoOptions) -> Iterator[Outcome]:
    """A record for each file of a folder of results, with an image for each eye with a limbus."""
    return for_each(partial(_export_file, out=out, options=options), results)


def _may_be_replaced(path: Path) -> bool:
    return path.is_file() and (path.stat().st_size == 0 or is_record(path))


def _write(path: Path, records: list[Record]) -> None:
    if not 0 < len(records) <= iso_2011.LARGEST_NUMBER:
        raise ValueError(
            f"A record holds 1 to {iso_2011.LARGEST_NUMBER} images, not {len(records)}."
        )
    content = iso_2011.to_bytes(records)
    if len(content) > MAX_BYTES:
        raise InvalidFile(f"{path} would be too large to read again; {BYTES_LIMIT} Write several.")
    write_whole(path, content, private=True)


def _images_and_sides(
    images: ImageAndSide | Iterable[ImageAndSide],
) -> Iterator[tuple[ImageSource, Side | None]]:
    items = [images] if _is_one_item(images) else images
    for item in cast("Iterable[ImageAndSide]", items):
        source, side = item if isinstance(item, tuple | list) else (item, None)
        if not _is_side(side):
            raise ValueError(f"A side is 'left', 'right' or None, not {side!r}.")
        for image in images_in(source):
            yield image, side


def _is_one_item(images: object) -> bool:
    if isinstance(images, tuple):
        return len(images) == 2 and _is_side(images[1])
    return is_file_source(images) or isinstance(images, Record | np.ndarray | Image.Image)


def _is_side(value: object) -> bool:
    return isinstance(value, str | None) and value in (*SIDES, None)


def _is_cropped(image: ImageSource) -> bool:
    return isinstance(image, Record) and image.kind in _CROPPED_KINDS


def _cropped_records(
    image: ImageSource, side: Side | None, compression: Compression, options: SegmenterOptions
) -> list[Record]:
    grey = read_grey(image)
    sightings = cached_segmenter(**options).sightings(grey)
    eyes = open_eyes(sightings)
    if not eyes:
        raise eye_not_found(describe(image), is_shut=bool(sightings))
    if not all(eye.limbus for eye in eyes):
        raise UnfitImage(
            f"An eye in {describe(image)} shows no limbus, so its iris cannot be cut out. Write "
            "it without cropped=True."
        )
    if side and len(eyes) > 1:
        raise UnfitImage(
            f"There are {len(eyes)} eyes in {describe(image)}, and not all are the {side} one. "
            "Give no side, or crop it to one eye."
        )
    return _record_for_each(eyes, image, grey, IsoOptions(True, compression))


def _export_file(result: Result, out: Path, options: IsoOptions) -> list[LeftOut]:
    records = []
    left_out = []
    for picture in load_pictures(result):
        records += _records_of_picture(picture, options)
        for eye_suffix, eye in picture.eyes.items():
            if eye.limbus is None:
                left_out.append(LeftOut(eye_suffix, "limbus"))
    if records:
        _write(out / f"{result.stem}.iso", records)
    return left_out


def _records_of_picture(picture: Picture, options: IsoOptions) -> list[Record]:
    eyes = list(picture.eyes.values())
    irises = [eye.limbus for eye in eyes if eye.limbus]
    if not irises:
        return []
    image = picture.source
    if not all(_is_in(iris, Box.of(picture.grey.shape)) for iris in irises):
        raise InvalidFile(f"An iris does not fit {describe(image)}. Check its row and its mask.")
    needs_cutting = len(eyes) > 1 or (options.cropped and not _is_cropped(image))
    if needs_cutting or not isinstance(image, Record):
        return _record_for_each(eyes, image, picture.grey, options)
    if image.is_mirrored or image.is_upside_down:  # the iris was found in the upright picture
        record = with_pixels(upright(image, picture.grey), picture.grey, options.compression)
    else:
        record = as_record(image, options.compression)
    return [_with_iris(record, irises[0], Box.of(picture.grey.shape))]


def _is_in(iris: Ellipse, frame: Box) -> bool:
    """Whether an outline, which may come from an edited table, can be one of this picture."""
    has_possible_size = iris.b >= 1 and iris.a <= max(frame.shape)
    is_finite = all(map(math.isfinite, (*iris.centre, iris.angle)))
    return has_possible_size and is_finite and not iris.bounds.within(frame).is_empty


def _record_for_each(
    eyes: list[Eye], image: ImageSource, grey: Grey, options: IsoOptions
) -> list[Record]:
    """A record's image shows one eye, so a picture of several is cut even if it is not cropped.

    An eye without a limbus gets no record, but is cut away from its neighbour's.
    """
    irises = [eye.place for eye in eyes]
    fields = upright(image, grey) if isinstance(image, Record) else blank_record(image)
    fields = replace(fields, kind="cropped" if options.cropped else "uncropped")
    if len(irises) > 1:
        fields = replace(fields, side=None)
    grey = whole_levels(grey)
    if options.cropped:
        boxes = [_box_with_margins(iris) for iris in irises]
    else:
        boxes = _strips(irises, Box.of(grey.shape))
    return [
        _with_iris(with_pixels(fields, _cut_out(grey, box), options.compression), iris, box)
        for eye, box in zip(eyes, boxes, strict=True)
        if (iris := eye.limbus)
    ]


def _box_with_margins(iris: Ellipse) -> Box:
    width = math.ceil(2 * (1 + _MARGIN_BESIDE) * iris.radius)
    height = math.ceil(2 * (1 + _MARGIN_ABOVE) * iris.radius)
    left = round(iris.x - (width - 1) / 2)
    top = round(iris.y - (height - 1) / 2)
    return Box(left=left, top=top, right=left + width, bottom=top + height)


def _strips(irises: list[Ellipse], frame: Box) -> list[Box]:
    """Each iris's part of the frame, which is cut midway between neighbours."""
    boxes = [frame] * len(irises)
    xs = [iris.x for iris in irises]
    ys = [iris.y for iris in irises]
    is_side_by_side = np.ptp(xs) >= np.ptp(ys)
    places = xs if is_side_by_side else ys
    for first, second in pairwise(np.argsort(places)):
        middle = round((places[first] + places[second]) / 2)
        if is_side_by_side:
            boxes[first] = boxes[first]._replace(right=middle)
            boxes[second] = boxes[second]._replace(left=middle)
        else:
            boxes[first] = boxes[first]._replace(bottom=middle)
            boxes[second] = boxes[second]._replace(top=middle)
    # Among many eyes, two may lie in one column: a strip is never narrower than its iris.
    return [box.joined(iris.bounds).within(frame) for box, iris in zip(boxes, irises, strict=True)]


def _cut_out(grey: Grey, box: Box) -> Grey:
    """The pixels in a box, which are black where it reaches past the image."""
    pixels = np.zeros(box.shape, grey.dtype)
    shown = box.within(Box.of(grey.shape))
    pixels[shown.relative_to(box).slices] = grey[shown.slices]
    return pixels


def _with_iris(record: Record, iris: Ellipse, box: Box) -> Record:
    """State where the iris lies in a record that shows this box of its picture."""
    x = iris.x - box.left
    y = iris.y - box.top
    return replace(
        record,
        iris_x=_span(x, x),
        iris_y=_span(y, y),
        iris_diameter=_span(2 * iris.b, 2 * iris.a),
    )


def _span(smallest: float, largest: float) -> Span:
    if smallest < 1 or largest > iso_2011.LARGEST_NUMBER:  # 0 means "not stated"
        return Span()
    return Span(math.floor(smallest), math.ceil(largest))
