"""`DrawnEye`: an eye's outlines and masks as a person saw or left them, and its JSON."""

import base64
import io
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from iriskit.errors import InvalidImage
from iriskit.eye import Eye, stored_masks
from iriskit.geometry.shapes import Ellipse, Parabola
from iriskit.io.decoders import decoding, open_with_pillow
from iriskit.masks import HIGHEST_LABEL
from iriskit.side import Side, require_side

ELLIPSES = ("pupil", "limbus")
LIDS = ("upper_lid", "lower_lid")

_MASK = "The mask"  # what to call it in a message


@dataclass(frozen=True)
class DrawnEye:
    """An open eye has a pupil or a limbus, and labels. A shut one has at most a place."""

    pupil: Ellipse | None = None
    limbus: Ellipse | None = None
    upper_lid: Parabola | None = None
    lower_lid: Parabola | None = None
    labels_png: bytes = b""  # `Masks.labels`, at the picture's size
    on_iris_only: bool = False  # nothing beyond the iris is labelled
    has_noise: bool = False  # lashes and reflections are labelled, so `usable` is known
    shut_at: Ellipse | None = None
    side: Side | None = None
    confidence: float | None = None  # the model's, until the eye is edited
    is_edited: bool = False

    @property
    def is_shut(self) -> bool:
        return self.pupil is None and self.limbus is None

    @property
    def place(self) -> Ellipse | None:
        return self.limbus or self.pupil or self.shut_at

    def labels(self, shape: tuple[int, int]) -> NDArray[np.uint8]:
        return decode_labels(self.labels_png, shape)

    def to_eye(self, shape: tuple[int, int]) -> Eye:
        """An open eye in a picture of this (height, width)."""
        labels = self.labels(shape)
        masks = stored_masks(labels, self.pupil, self.limbus, on_iris_only=self.on_iris_only)
        confidence = 1.0 if self.confidence is None else self.confidence
        lids = self.upper_lid, self.lower_lid
        return Eye(self.pupil, self.limbus, *lids, masks, confidence, self.side)

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"labels_png": base64.b64encode(self.labels_png).decode()}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        values = dict(fields)
        values["labels_png"] = base64.b64decode(fields["labels_png"], validate=True)
        for name in (*ELLIPSES, "shut_at"):
            values[name] = fields[name] and Ellipse(**fields[name])
        for name in LIDS:
            values[name] = fields[name] and Parabola(**fields[name])
        require_side(fields["side"])
        return cls(**values)


def decode_labels(png: bytes, shape: tuple[int, int]) -> NDArray[np.uint8]:
    """A new array of the values in a grey or palette PNG, which must have this (height, width)."""
    height, width = shape
    with decoding(_MASK):
        picture = open_with_pillow(io.BytesIO(png), _MASK)
        if picture.size != (width, height) or picture.mode not in ("L", "P"):
            raise InvalidImage(f"{_MASK} must be a grey or palette PNG of {width} x {height}.")
        labels = np.array(picture)
    if labels.max() > HIGHEST_LABEL:
        raise InvalidImage(f"{_MASK} has values above {HIGHEST_LABEL}, which are no labels.")
    return labels
