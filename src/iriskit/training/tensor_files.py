"""Tensors and notes on them, as safetensors: nothing in a run's folder is a pickle."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from iriskit.errors import InvalidFile, require_version
from iriskit.io.atomic import replacing

# Of checkpoints and weights. 2 added echoes, teachers and outlines; 3 sightings and freezing.
FORMAT_VERSION = 3


def write_tensors(path: Path, tensors: Mapping[str, Tensor], notes: Mapping[str, object]) -> None:
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    metadata = {"iriskit": json.dumps({"format_version": FORMAT_VERSION, **notes})}
    with replacing(path) as draft:
        draft.write_bytes(save(plain, metadata))


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """A file's tensors, and its notes as JSON gives them."""
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            notes = json.loads(metadata["iriskit"])
            require_version(path, notes["format_version"], FORMAT_VERSION)
            names = file.keys()
            return {name: file.get_tensor(name) for name in names}, notes
    except (SafetensorError, KeyError, ValueError) as error:
        raise InvalidFile(f"{path} is damaged, or was not made by `iriskit train`.") from error
