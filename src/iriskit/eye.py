"""`Eye`, the result of every engine, and the file that stores it."""

import json
import math
import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from iriskit.errors import InvalidFile, InvalidImage, require_version
from iriskit.geometry.shapes import Ellipse, Floats, Parabola
from iriskit.io.atomic import write_whole
from iriskit.io.image import read_raw
from iriskit.masks import HIGHEST_LABEL, Masks, labels_png

FORMAT_VERSION = 2
_KEY = "iriskit"


@dataclass(frozen=True, eq=False)
class Eye:
    """One eye in an image. Coordinates are pixels of the image as it is displayed."""

    pupil: Ellipse  # the whole outline, also where a lid hides it
    limbus: Ellipse
    upper_lid: Parabola | None  # None where the lid is not seen
    lower_lid: Parabola | None
    masks: Masks
    confidence: float  # 0 to 1

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the eye as a palette PNG of `masks.labels()`, with the rest in a text field.

        The file holds no pixel of the image.
        """
        write_whole(path, self.to_png(self.masks.labels()))

    def to_png(self, labels: NDArray[np.uint8], **text: str) -> bytes:
        """What `save` writes, given `masks.labels()`, and with further text fields."""
        shapes = {
            name: getattr(self, name) for name in ("pupil", "limbus", "upper_lid", "lower_lid")
        }
        fields = {name: shape and asdict(shape) for name, shape in shapes.items()}
        notes = {"format_version": FORMAT_VERSION, **fields, "confidence": self.confidence}
        notes["on_iris_only"] = self.masks.on_iris_only
        return labels_png(labels, **{_KEY: json.dumps(notes)}, **text)

    def to_full_size(self, matrix: Floats, shape: tuple[int, int]) -> "Eye":
        """The eye in an image of `shape`, of which a view with this 2x3 matrix showed it."""
        pupil, limbus = self.pupil.to_full_size(matrix), self.limbus.to_full_size(matrix)
        upper, lower = (
            lid and lid.to_full_size(matrix) for lid in (self.upper_lid, self.lower_lid)
        )
        return Eye(
            pupil, limbus, upper, lower, self.masks.to_full_size(matrix, shape), self.confidence
        )

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read what `save` wrote. The mask files of `iriskit segment` are such files."""
        try:
            labels, text = read_raw(path)
            fields = json.loads(text[_KEY])
            require_version(path, fields["format_version"], FORMAT_VERSION)
            if labels.ndim != 2 or labels.dtype != np.uint8 or labels.max() > HIGHEST_LABEL:
                raise ValueError("its pixels are not labels")
            return cls(
                Ellipse(**fields["pupil"]),
                Ellipse(**fields["limbus"]),
                fields["upper_lid"] and Parabola(**fields["upper_lid"]),
                fields["lower_lid"] and Parabola(**fields["lower_lid"]),
                Masks.from_labels(labels, on_iris_only=bool(fields.get("on_iris_only"))),
                float(fields["confidence"]),
            )
        except (InvalidImage, KeyError, TypeError, ValueError) as error:
            raise InvalidFile(f"{path} is damaged, or is not an eye saved by iriskit.") from error


def is_another(limbus: Ellipse, eyes: Iterable[Eye]) -> bool:
    """Whether an iris lies too far from each of these eyes to be the same one."""
    return all(
        math.dist(limbus.centre, eye.limbus.centre) > 1.5 * max(eye.limbus.radius, limbus.radius)
        for eye in eyes
    )
