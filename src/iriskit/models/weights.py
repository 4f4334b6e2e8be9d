"""Model files: the bundled ones, and what each says about itself."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from iriskit.errors import InvalidFile, require_version

FORMAT_VERSION = 2
OUTPUTS = ("opening", "limbus", "pupil", "eyelashes", "reflections")
# A network may also give the two discs as ellipses label them, which differs a little from masks.
OUTLINES = ("limbus_outline", "pupil_outline")
_FOLDER = Path(__file__).parent
ENCODERS = _FOLDER / "encoders"
DETECTORS = "detectors.npz"
_TRAINED = {"neural": "model.onnx", "boundary": DETECTORS}  # what `train` writes, by engine
_KEY = "iriskit"
CONVEX_PRIOR = _FOLDER / "priors" / "convex.onnx"


@dataclass(frozen=True)
class ModelInfo:
    """How a network expects to be shown an eye. It is stored in the ONNX file's metadata."""

    input_shape: tuple[int, int]  # height, width
    iris_radius: float  # in input pixels, in the close look that the network is trained on
    outputs: tuple[str, ...] = OUTPUTS
    overview_shape: tuple[int, int] | None = None  # a smaller input for the first look

    def to_metadata(self) -> dict[str, str]:
        return {_KEY: json.dumps({"format_version": FORMAT_VERSION, **asdict(self)})}

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        height, width = fields["input_shape"]
        overview = fields.get("overview_shape")  # since version 2
        return cls(
            (height, width),
            fields["iris_radius"],
            tuple(fields["outputs"]),
            overview and tuple(overview),
        )

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, str], path: Path) -> Self:
        try:
            fields = json.loads(metadata[_KEY])
            require_version(path, fields["format_version"], FORMAT_VERSION)
            return cls.from_json(fields)
        except (KeyError, TypeError, ValueError) as error:
            raise InvalidFile(f"{path} is not a model made by `iriskit train`.") from error


def model_path(model: str | os.PathLike[str] | None, engine: str = "neural") -> Path:
    """An engine's file, from a bundled model's name or the path of a model or of its run."""
    trained = Path(_TRAINED[engine])
    bundled = {path.stem: path for path in _FOLDER.glob(f"*{trained.suffix}")}
    model = "default" if model is None else model
    if isinstance(model, str) and model in bundled:
        return bundled[model]
    path = Path(model) / trained if Path(model).is_dir() else Path(model)
    if not path.is_file():
        names = ", ".join(sorted(bundled))
        raise FileNotFoundError(
            f"{path} is neither a file nor a bundled model ({names}) of the {engine} engine."
        )
    return path
