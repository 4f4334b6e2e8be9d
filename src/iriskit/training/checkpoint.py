"""The state of an unfinished run, as safetensors: nothing in a run's folder is a pickle."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from iriskit.errors import InvalidFile, require_version
from iriskit.io.atomic import replacing
from iriskit.models.weights import ModelInfo
from iriskit.training.recipe import Architecture

FORMAT_VERSION = 2


@dataclass
class RunState:
    """How far a run has come."""

    step: int = 0
    seconds: float = 0.0
    done: float = 0.0  # the share of the budget spent
    history: list[dict[str, float]] = field(default_factory=list)


def write_tensors(path: Path, tensors: dict[str, Tensor], notes: dict[str, Any]) -> None:
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    with replacing(path) as draft:
        draft.write_bytes(
            save(plain, {"iriskit": json.dumps({"format_version": FORMAT_VERSION, **notes})})
        )


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    try:
        with safe_open(path, "pt") as file:
            notes = json.loads((file.metadata() or {})["iriskit"])
            require_version(path, notes["format_version"], FORMAT_VERSION)
            return {name: file.get_tensor(name) for name in file.keys()}, notes  # noqa: SIM118
    except (SafetensorError, KeyError, ValueError) as error:
        raise InvalidFile(f"{path} is damaged, or was not made by `iriskit train`.") from error


def save_checkpoint(
    path: Path,
    network: nn.Module,
    optimiser: torch.optim.Optimizer,
    state: RunState,
    run: dict[str, Any],
) -> None:
    """`run` describes the recipe and the data, so that another run cannot resume from this one."""
    tensors = {f"network/{name}": tensor for name, tensor in network.state_dict().items()}
    for index, moments in optimiser.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": tensor for name, tensor in moments.items()}
    write_tensors(path, tensors, {"state": asdict(state), "run": run})


def _upgraded(run: dict[str, Any]) -> dict[str, Any]:
    """A run of version 1, with the settings that version 2 added."""
    return {"echoes": 1, "teacher": None, **run} | {
        "architecture": asdict(Architecture.from_json(run["architecture"])),
        "info": asdict(ModelInfo.from_json(run["info"])),
    }


def load_checkpoint(
    path: Path, network: nn.Module, optimiser: torch.optim.Optimizer, run: dict[str, Any]
) -> RunState:
    tensors, notes = read_tensors(path)
    then, now = json.loads(json.dumps([_upgraded(notes["run"]), run]))
    if changed := [key for key, value in now.items() if then.get(key) != value]:
        raise InvalidFile(
            f"{path.parent} holds a run that differs from this one in: {', '.join(changed)}. "
            "Repeat its command to carry on, or choose another folder."
        )
    groups: dict[str, dict[str, Tensor]] = {}
    for key, tensor in tensors.items():
        group, name = key.split("/")
        groups.setdefault(group, {})[name] = tensor
    network.load_state_dict(groups.pop("network"))
    saved = {int(index): moments for index, moments in groups.items()}
    optimiser.load_state_dict({**optimiser.state_dict(), "state": saved})
    # The fused optimiser needs its moments laid out in memory as their parameters are.
    for parameter, moments in optimiser.state.items():
        for name in ("exp_avg", "exp_avg_sq"):
            moments[name] = torch.empty_like(parameter).copy_(moments[name])
    return RunState(**notes["state"])
