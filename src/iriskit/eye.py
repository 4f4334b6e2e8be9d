"""`Eye`, the result of every engine, and the file that stores it."""

import json
import math
import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from iriskit.errors import InvalidFile, InvalidImage, require_version
from iriskit.geometry.shapes import Ellipse, Floats, Parabola
from iriskit.io.atomic import write_whole
from iriskit.io.image import read_text_field
from iriskit.masks import IRIS, PUPIL, Masks, has_class, labels_png, read_labels_png
from iriskit.side import Side as Side  # offered from here too
from iriskit.side import require_side

Part: TypeAlias = Literal["pupil", "limbus"]

FORMAT_VERSION = 3  # of a saved eye; 3 added the side, and lets the pupil or the limbus be null
_TEXT_KEY = "iriskit"  # the PNG's text field that holds all but the masks, as JSON
_MIN_EYE_DISTANCE = 1.5  # iris radii between the centres of two eyes; by trial


@dataclass(frozen=True, eq=False, repr=False)
class Eye:
    """One eye in an image. Coordinates are pixels of the image as it is displayed."""

    # Whole outlines, also where a lid hides a part. None where no edge shows, but never both.
    pupil: Ellipse | None
    limbus: Ellipse | None
    upper_lid: Parabola | None  # None where the lid is not seen
    lower_lid: Parabola | None
    masks: Masks
    confidence: float  # 0 to 1
    side: Side | None = None  # the person's own, as photographed; None where unsure
    # Without a limbus, the circle that the engine looked at closely. It is no measurement.
    looked_at: Ellipse | None = None

    def __post_init__(self) -> None:
        if self.pupil is None and self.limbus is None:
            raise ValueError("An eye needs a pupil or a limbus.")
        require_side(self.side)

    @property
    def missing_part(self) -> Part | None:
        if self.pupil is None:
            return "pupil"
        return "limbus" if self.limbus is None else None

    @property
    def place(self) -> Ellipse:
        """About where the iris lies, and how large it is: for ordering, following and cropping."""
        place = self.limbus or self.looked_at or self.pupil
        assert place is not None
        return place

    def to_dict(self) -> dict[str, Any]:
        """All but the masks as plain values, ready for JSON. What was not seen is None."""
        height, width = self.masks.shape
        return {
            "pupil": _numbers(self.pupil, "radius"),
            "limbus": _numbers(self.limbus, "radius"),
            "upper_lid": _numbers(self.upper_lid),
            "lower_lid": _numbers(self.lower_lid),
            "confidence": float(self.confidence),
            "side": self.side,
            "width": int(width),
            "height": int(height),
        }

    def __repr__(self) -> str:
        facts = [f"pupil {describe_outline(self.pupil)}", f"limbus {describe_outline(self.limbus)}"]
        if self.side:
            facts.append(self.side)
        return f"<Eye: {'; '.join(facts)}; confidence {self.confidence:.2f}>"

    def _repr_html_(self) -> str:
        from iriskit.visualization.notebook import eye_html  # which imports this module

        return eye_html(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the eye as a palette PNG of `masks.labels()`, with the rest in a text field.

        The file holds no pixel of the image.
        """
        write_whole(path, self.to_png(self.masks.labels()))

    def to_png(self, labels: NDArray[np.uint8], **text: str) -> bytes:
        """What `save` writes, given `masks.labels()`, and with further text fields."""
        fields = {
            "format_version": FORMAT_VERSION,
            "pupil": _numbers(self.pupil),
            "limbus": _numbers(self.limbus),
            "upper_lid": _numbers(self.upper_lid),
            "lower_lid": _numbers(self.lower_lid),
            "confidence": float(self.confidence),
            "side": self.side,
            "looked_at": _numbers(self.looked_at),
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
            pupil = _ellipse(fields["pupil"])
            limbus = _ellipse(fields["limbus"])
            on_iris_only = bool(fields.get("on_iris_only"))
            return cls(
                pupil=pupil,
                limbus=limbus,
                upper_lid=_parabola(fields["upper_lid"]),
                lower_lid=_parabola(fields["lower_lid"]),
                masks=stored_masks(labels, pupil, limbus, on_iris_only=on_iris_only),
                confidence=float(fields["confidence"]),
                side=fields.get("side"),
                looked_at=_ellipse(fields.get("looked_at")),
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


def require_shape(eye: Eye, shape: tuple[int, ...], image_name: str) -> None:
    """Refuse a caller's eye unless it may come from an image of this (height, width)."""
    if not isinstance(eye, Eye):
        raise TypeError(f"Expected one Eye from segment or segment_all, not {type(eye).__name__}.")
    if tuple(eye.masks.shape) != shape[:2]:
        raise ValueError(
            f"The eye is of an image of shape {eye.masks.shape}, but {image_name} has "
            f"{shape[:2]}. Pass the image in which it was found."
        )


def describe_outline(outline: Ellipse | None) -> str:
    if outline is None:
        return "not seen"
    return f"at ({outline.x:.1f}, {outline.y:.1f}), radius {outline.radius:.1f}"


def stored_masks(
    labels: NDArray[np.uint8], pupil: Ellipse | None, limbus: Ellipse | None, *, on_iris_only: bool
) -> Masks:
    """The masks in a file. A part without an outline has none, unless somebody painted it in."""
    return Masks.from_labels(
        labels,
        on_iris_only=on_iris_only,
        has_pupil=pupil is not None or has_class(labels, PUPIL),
        has_limbus=limbus is not None or has_class(labels, IRIS),
    )


def _numbers(shape: Ellipse | Parabola | None, *derived: str) -> dict[str, float] | None:
    if shape is None:
        return None
    return {name: float(getattr(shape, name)) for name in (*asdict(shape), *derived)}


def _ellipse(numbers: dict[str, float] | None) -> Ellipse | None:
    return None if numbers is None else Ellipse(**numbers)


def _parabola(numbers: dict[str, float] | None) -> Parabola | None:
    return None if numbers is None else Parabola(**numbers)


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
