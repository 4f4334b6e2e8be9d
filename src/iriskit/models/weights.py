"""Model files: the bundled ones, and what each says about itself."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from iriskit.errors import InvalidFile, require_version

FORMAT_VERSION = 3  # of a network's metadata
_METADATA_KEY = "iriskit"

# The maps that every network gives, in this order.
OUTPUTS = ("opening", "limbus", "pupil", "eyelashes", "reflections")
# A network may also give the two discs as ellipses label them, which differs a little from masks.
OUTLINES = ("limbus_outline", "pupil_outline")
# It may also say, for each cell of its input, what lies there. All but the last are logits.
SIGHTINGS = (
    "open",  # the middle of an open eye's iris
    "shut",  # the middle of a shut eye
    "pupil_shows",
    "limbus_shows",
    "left",  # it is the person's left eye
    "log_radius",  # the logarithm of the iris's radius, in cells
)
CELL = 8  # pixels of the input

# The files that `iriskit train` writes into a run's folder.
NETWORK = "model.onnx"
DETECTORS = "detectors.npz"

_BUNDLED = Path(__file__).parent
ENCODERS = _BUNDLED / "encoders"
CONVEX_PRIOR = _BUNDLED / "priors" / "convex.onnx"


@dataclass(frozen=True)
class ModelInfo:
    """How a network expects to be shown an eye. It is stored in the ONNX file's metadata."""

    input_shape: tuple[int, int]  # height, width
    iris_radius: float  # in input pixels, in the close view that the network is trained on
    outputs: tuple[str, ...] = OUTPUTS
    overview_shape: tuple[int, int] | None = None  # a smaller input for the whole frame
    has_sightings: bool = False  # whether a second output holds `SIGHTINGS`

    @property
    def far_radius(self) -> float:
        """The iris's radius in a far look: a view of half the size, which holds the whole eye."""
        return self.iris_radius * 5 / 16

    def to_metadata(self) -> dict[str, str]:
        return {_METADATA_KEY: json.dumps({"format_version": FORMAT_VERSION, **asdict(self)})}

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        height, width = fields["input_shape"]
        overview = fields.get("overview_shape")  # since version 2
        return cls(
            input_shape=(height, width),
            iris_radius=fields["iris_radius"],
            outputs=tuple(fields["outputs"]),
            overview_shape=overview and tuple(overview),
            has_sightings=fields.get("has_sightings", False),  # since version 3
        )

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, str], path: Path) -> Self:
        try:
            fields = json.loads(metadata[_METADATA_KEY])
            require_version(path, fields["format_version"], FORMAT_VERSION)
            return cls.from_json(fields)
        except (KeyError, TypeError, ValueError) as error:
            raise InvalidFile(f"{path} is not a model made by `iriskit train`.") from error


def model_path(
    model: str | os.PathLike[str] | None, *, engine: str = "neural", trained_name: str = NETWORK
) -> Path:
    """A model's file, from a bundled model's name, or the path of a model or of its run.

    A run's folder holds it as `trained_name`, and the bundled ones have the same suffix.
    """
    if model is None:
        model = "default"
    suffix = Path(trained_name).suffix
    bundled = {path.stem: path for path in _BUNDLED.glob(f"*{suffix}")}
    if isinstance(model, str) and model in bundled:
        return bundled[model]
    path = Path(model)
    if path.is_dir():
        path /= trained_name
    if not path.is_file():
        names = ", ".join(sorted(bundled))
        raise FileNotFoundError(
            f"{path} is neither a file nor a bundled model ({names}) of the {engine} engine."
        )
    return path
