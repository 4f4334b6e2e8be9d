"""Model files: the bundled ones, and what each says about itself."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from iriskit.errors import InvalidFile, require_version

FORMAT_VERSION = 2  # of a network's metadata
_METADATA_KEY = "iriskit"

# The maps that every network gives, in this order.
OUTPUTS = ("opening", "limbus", "pupil", "eyelashes", "reflections")
# A network may also give the two discs as ellipses label them, which differs a little from masks.
OUTLINES = ("limbus_outline", "pupil_outline")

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
