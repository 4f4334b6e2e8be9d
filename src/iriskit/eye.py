"""`Eye`, the result of every engine, and the file that stores it."""

import json
import os
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from iriskit.atomic import replacing
from iriskit.errors import InvalidFile, InvalidImage
from iriskit.geometry.shapes import Ellipse, Parabola
from iriskit.image import read_raw
from iriskit.masks import Masks

FORMAT_VERSION = 1
COLOURS = {
    "sclera": (86, 180, 233),
    "iris": (0, 200, 140),
    "pupil": (150, 110, 255),
    "eyelashes": (255, 150, 30),
    "reflections": (255, 70, 130),
}
_KEY = "iriskit"
# Every entry differs, so that a tool which turns the palette into colours loses nothing.
_PALETTE = np.array(
    [(0, 0, 0), COLOURS["sclera"], COLOURS["iris"], COLOURS["pupil"]]
    + [np.multiply(COLOURS["eyelashes"], 1 - 0.07 * index) for index in range(4)]
    + [np.multiply(COLOURS["reflections"], 1 - 0.04 * index) for index in range(8)],
    np.uint8,
)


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
        shapes = {
            name: getattr(self, name) for name in ("pupil", "limbus", "upper_lid", "lower_lid")
        }
        fields = {name: shape and asdict(shape) for name, shape in shapes.items()}
        text = PngInfo()
        text.add_text(
            _KEY,
            json.dumps({"format_version": FORMAT_VERSION, **fields, "confidence": self.confidence}),
        )
        picture = Image.fromarray(self.masks.labels())
        picture.putpalette(_PALETTE.tobytes())
        with replacing(path) as draft:
            picture.save(draft, "PNG", pnginfo=text, compress_level=3)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read what `save` wrote. The mask files of `iriskit segment` are such files."""
        try:
            labels, text = read_raw(path)
            fields = json.loads(text[_KEY])
            if fields["format_version"] > FORMAT_VERSION:
                raise InvalidFile(f"{path} was saved by a newer iriskit. Upgrade to read it.")
            if labels.ndim != 2 or labels.dtype != np.uint8 or labels.max() >= len(_PALETTE):
                raise ValueError("its pixels are not labels")
            return cls(
                Ellipse(**fields["pupil"]),
                Ellipse(**fields["limbus"]),
                fields["upper_lid"] and Parabola(**fields["upper_lid"]),
                fields["lower_lid"] and Parabola(**fields["lower_lid"]),
                Masks.from_labels(labels),
                float(fields["confidence"]),
            )
        except (InvalidImage, KeyError, TypeError, ValueError) as error:
            raise InvalidFile(f"{path} is damaged, or is not an eye saved by iriskit.") from error
