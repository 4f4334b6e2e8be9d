"""`Eye`, the result of every engine, and the file that stores it."""

import json
import math
import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Literal, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from iriskit.errors import InvalidFile, InvalidImage, require_version
from iriskit.geometry.shapes import Ellipse, Floats, Parabola
from iriskit.io.atomic import write_whole
from iriskit.io.image import read_text_field
from iriskit.masks import Masks, labels_png, read_labels_png

Side: TypeAlias = Literal["left", "right"]  # the person's own, as photographed

FORMAT_VERSION = 2  # of a saved eye
_TEXT_KEY = "iriskit"  # the PNG's text field that holds all but the masks, as JSON
_MIN_EYE_DISTANCE = 1.5  # iris radii between the centres of two eyes; by trial


@dataclass(frozen=True, eq=False)
class Eye:
    """One eye in an image. Coordinates are pixels of the image as it is displayed."""

    # Whole outlines, also where a lid hides a part. None where no edge shows, but never both.
    pupil: Ellipse | None
    limbus: Ellipse | None
    upper_lid: Parabola | None  # None where the lid is not seen
    lower_lid: Parabola | None
    masks: Masks
    confidence: float  # 0 to 1
    side: Side | None = None  # None where unsure
    # Without a limbus, the circle that the engine looked at closely. It is no measurement.
    looked_at: Ellipse | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.pupil is None and self.limbus is None:
            raise ValueError("An eye needs a pupil or a limbus.")

    @property
    def place(self) -> Ellipse:
        """About where the iris lies, and how large it is: for ordering, following and cropping."""
        place = self.limbus or self.looked_at or self.pupil
        assert place is not None
        return place

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the eye as a palette PNG of `masks.labels()`, with the rest in a text field.

        The file holds no pixel of the image.
        """
        write_whole(path, self.to_png(self.masks.labels()))

    def to_png(self, labels: NDArray[np.uint8], **text: str) -> bytes:
        """What `save` writes, given `masks.labels()`, and with further text fields."""
        fields = {
            "format_version": FORMAT_VERSION,
            "pupil": asdict(self.pupil),
            "limbus": asdict(self.limbus),
            "upper_lid": self.upper_lid and asdict(self.upper_lid),
            "lower_lid": self.lower_lid and asdict(self.lower_lid),
            "confidence": self.confidence,
            "on_iris_only": self.masks.on_iris_only,
        }
        return labels_png(labels, **{_TEXT_KEY: json.dumps(fields)}, **text)

    def to_full_size(self, matrix: Floats, shape: tuple[int, int]) -> "Eye":
        """The eye in an image of `shape`, of which a view with this 2x3 matrix showed it."""
        return Eye(
            pupil=self.pupil and self.pupil.to_full_size(matrix),
            limbus=self.limbus and self.limbus.to_full_size(matrix),
            upper_lid=self.upper_lid and self.upper_lid.to_full_size(matrix),
            lower_lid=self.lower_lid and self.lower_lid.to_full_size(matrix),
            masks=self.masks.to_full_size(matrix, shape),
            confidence=self.confidence,
            side=self.side,
            looked_at=self.looked_at and self.looked_at.to_full_size(matrix),
        )

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read what `save` wrote. The mask files of `iriskit segment` are such files."""
        try:
            text = read_text_field(Path(path), _TEXT_KEY)
            if text is None:
                raise InvalidFile(
                    f"{path} is not an eye saved by iriskit, or it was edited in a program that "
                    "dropped its ellipses. `iriskit export` takes those from results.csv."
                )
            fields = json.loads(text)
            require_version(path, fields["format_version"], FORMAT_VERSION)
            labels = read_labels_png(path)
            return cls(
                pupil=Ellipse(**fields["pupil"]),
                limbus=Ellipse(**fields["limbus"]),
                upper_lid=fields["upper_lid"] and Parabola(**fields["upper_lid"]),
                lower_lid=fields["lower_lid"] and Parabola(**fields["lower_lid"]),
                masks=Masks.from_labels(labels, on_iris_only=bool(fields.get("on_iris_only"))),
                confidence=float(fields["confidence"]),
            )
        except (InvalidImage, KeyError, TypeError, ValueError) as error:
            raise InvalidFile(f"{path} is damaged, or is not an eye saved by iriskit.") from error


@dataclass(frozen=True)
class ShutEye:
    """Closed lids, which were seen as such. They leave nothing to measure."""

    place: Ellipse  # a circle of about the iris's size, on the middle of the lids' seam
    confidence: float  # 0 to 1
    side: Side | None = None

    def to_full_size(self, matrix: Floats, shape: tuple[int, int]) -> "ShutEye":
        """As `Eye.to_full_size`."""
        return replace(self, place=self.place.to_full_size(matrix))


Sighting: TypeAlias = Eye | ShutEye  # what an engine reports


def open_eyes(sightings: Iterable[Sighting]) -> list[Eye]:
    return [seen for seen in sightings if isinstance(seen, Eye)]


def is_saved_eye(path: Path) -> bool:
    """Whether an image file has the text field of `Eye.save`. Paint programs drop it."""
    return read_text_field(path, _TEXT_KEY) is not None


def is_another_eye(place: Ellipse, eyes: Iterable[Sighting]) -> bool:
    """Whether an iris lies too far from each of these eyes to be the same one."""
    for eye in eyes:
        larger_radius = max(eye.place.radius, place.radius)
        if math.dist(place.centre, eye.place.centre) <= _MIN_EYE_DISTANCE * larger_radius:
            return False
    return True
