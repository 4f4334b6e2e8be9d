"""Find the eyes to encode in an image or an ISO record, and choose among them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from iriskit.errors import UnfitImage
from iriskit.eye import Eye, Sighting, open_eyes, require_shape
from iriskit.io.image import (
    ImageSource,
    ReducedImage,
    describe,
    images_in,
    read_grey,
    read_reduced,
)
from iriskit.io.iso_records import Record
from iriskit.measurements.quality import Quality, measure
from iriskit.recognition import rubber_sheet
from iriskit.recognition.refusal import UNUSABLE_INPUT, Refusal
from iriskit.segmentation.segmenter import Segmenter, eye_not_found
from iriskit.side import Side, require_side

_EYES_OF_A_PERSON = 2


class SeveralEyes(UnfitImage):
    """There are more eyes than can be used, and none was chosen."""


class OnlyOneEye(UnfitImage):
    """An eye other than the first was chosen in an image that shows one."""


@dataclass(frozen=True)
class Choice:
    """Which eye is meant. With neither field set, any is."""

    number: int | None = None  # from the left of a frame, or from the start of a record
    side: Side | None = None  # chooses among a record's eyes, and is taken as true of any other

    def __post_init__(self) -> None:
        require_side(self.side)


class Place(NamedTuple):
    """Where an eye stands among those of its frame or record."""

    number: int = 0
    total: int = 1

    def name_in(self, image_name: str) -> str:
        """What to call the eye in a message."""
        return image_name if self.total == 1 else f"{image_name} (eye {self.number})"


class Capture(NamedTuple):
    """One eye, in a picture that shows all the texture that an encoder uses."""

    picture: ReducedImage
    eye: Eye  # in the pixels of `picture.grey`
    stated_side: Side | None  # by the caller or by a record
    place: Place
    name: str

    @property
    def side(self) -> Side | None:
        return self.stated_side or self.eye.side

    def quality(self) -> Quality:
        quality = measure(self.picture.grey, self.eye)
        if self.eye.limbus is None:
            return quality
        return replace(quality, iris_radius_pixels=self.picture.step * self.eye.limbus.radius)


class _Picture(NamedTuple):
    """An image, or one of a record's, that is still to be searched."""

    image: ImageSource
    name: str
    choice: Choice
    place: Place | None = None  # in a record that holds several


def only_capture(image: ImageSource, name: str, segmenter: Segmenter, choice: Choice) -> Capture:
    """The chosen eye, or the only one."""
    captures = _captures_in(_only_picture(image, name, choice), segmenter)
    if len(captures) > 1:
        raise _choose_in_frame(name, len(captures))
    return captures[0]


def each_capture(
    image: ImageSource, name: str, segmenter: Segmenter, choice: Choice
) -> Iterator[Capture | Refusal]:
    """The chosen eye, or else each of one person's. A record's bad picture costs no other."""
    for picture in _pictures_in(image, name, choice):
        try:
            captures = _captures_in(picture, segmenter)
        except UNUSABLE_INPUT as error:
            number = picture.place.number if picture.place else None
            yield Refusal.of(error, name, number)
            continue
        if len(captures) > _EYES_OF_A_PERSON:
            raise _choose_in_frame(name, len(captures))
        yield from captures


def given_capture(image: ImageSource, eye: Eye, choice: Choice) -> Capture:
    """An eye that the caller has found already."""
    picture = _only_picture(image, describe(image), choice)
    grey = read_grey(picture.image)
    require_shape(eye, grey.shape, picture.name)
    return Capture(ReducedImage.whole(grey), eye, picture.choice.side, Place(), picture.name)


def _only_picture(image: ImageSource, name: str, choice: Choice) -> _Picture:
    pictures = _pictures_in(image, name, choice)
    if len(pictures) > 1:
        raise SeveralEyes(
            f"There are {len(pictures)} eyes in {name}. Choose one: --eye 0 is the record's first, "
            "or in Python pass a side, or one from read_records."
        )
    return pictures[0]


def _pictures_in(source: ImageSource, name: str, choice: Choice) -> list[_Picture]:
    """Each chosen image of a record, or else the source itself."""
    images = images_in(source)
    if len(images) == 1:
        only = _Picture(images[0], name, Choice(choice.number, _stated_side(images[0])))
        return _of_side([only], choice.side)
    pictures = []
    for number, image in enumerate(images):
        place = Place(number, len(images))
        own_choice = Choice(side=_stated_side(image))
        pictures.append(_Picture(image, place.name_in(name), own_choice, place))
    if choice.number is not None:
        _require_eye(choice.number, len(pictures), name)
        pictures = [pictures[choice.number]]
    return _of_side(pictures, choice.side)


def _stated_side(image: ImageSource) -> Side | None:
    return image.side if isinstance(image, Record) else None


def _of_side(pictures: list[_Picture], side: Side | None) -> list[_Picture]:
    """The pictures that have this side or, if none has, those that state none."""
    if side is None:
        return pictures
    if stated := [picture for picture in pictures if picture.choice.side == side]:
        return stated
    if unstated := [picture for picture in pictures if picture.choice.side is None]:
        return [picture._replace(choice=replace(picture.choice, side=side)) for picture in unstated]
    raise UnfitImage(
        f"The {side} eye was asked for, but the record says that {pictures[0].name} is a "
        f"{pictures[0].choice.side} eye."
    )


def _captures_in(picture: _Picture, segmenter: Segmenter) -> list[Capture]:
    """The picture's chosen eye, or else each from left to right."""
    reduced, sightings = _in_detail(picture.image, segmenter)
    eyes = open_eyes(sightings)
    if not eyes:
        raise eye_not_found(picture.name, is_shut=bool(sightings))
    captures = []
    for number, eye in enumerate(eyes):
        in_frame = Place(number, len(eyes))
        place = picture.place or in_frame
        captures.append(
            Capture(reduced, eye, picture.choice.side, place, in_frame.name_in(picture.name))
        )
    if picture.choice.number is not None:
        _require_eye(picture.choice.number, len(eyes), picture.name)
        return [captures[picture.choice.number]]
    stands_for_one_eye = picture.choice.side is not None or picture.place is not None
    if stands_for_one_eye and len(eyes) > 1:
        raise _choose_in_frame(picture.name, len(eyes))
    return captures


def _in_detail(image: ImageSource, segmenter: Segmenter) -> tuple[ReducedImage, list[Sighting]]:
    """A large JPEG is decoded small, and again only if that leaves an iris too few pixels."""
    reduced = read_reduced(image)
    sightings = segmenter.sightings(reduced.grey)
    radius = min((eye.place.radius for eye in open_eyes(sightings)), default=rubber_sheet.RADIUS)
    if reduced.step == 1 or radius >= rubber_sheet.RADIUS:
        return reduced, sightings
    finer = read_reduced(image, max(reduced.grey.shape) * rubber_sheet.RADIUS / radius)
    return finer, segmenter.sightings(finer.grey)


def _require_eye(number: int, count: int, name: str) -> None:
    if number >= count:
        error = OnlyOneEye if count == 1 else UnfitImage
        raise error(f"There is no eye {number} in {name}, which shows {count}; 0 is the first.")


def _choose_in_frame(name: str, count: int) -> SeveralEyes:
    return SeveralEyes(
        f"There are {count} eyes in {name}. Choose one: --eye 0 is the leftmost, or in "
        "Python pass one from segment_all to encode."
    )
