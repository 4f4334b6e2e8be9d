"""The state of an unfinished run, and the check that only the same run resumes from it."""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from iriskit.datasets.sample import Sample
from iriskit.errors import InvalidFile
from iriskit.models.weights import ModelInfo
from iriskit.training.model_files import Trained
from iriskit.training.recipe import Architecture, Recipe
from iriskit.training.tensor_files import read_tensors, write_tensors

_SIGHTINGS_VERSION = 3  # of a checkpoint


@dataclass
class RunState:
    """How far a run has come."""

    step: int = 0
    seconds: float = 0.0
    done: float = 0.0  # the share of the budget spent
    history: list[dict[str, float]] = field(default_factory=list)  # the rows of `curves.csv`


def describe_run(
    recipe: Recipe,
    samples: Sequence[Sample],
    start: Mapping[str, Tensor],
    teacher: Trained | None,
    max_minutes: float | None,
) -> dict[str, object]:
    """What must be the same for a run to carry on from a checkpoint."""
    names = sorted(f"{sample.set}/{sample.image.name}" for sample in samples)
    return {
        **asdict(recipe),
        "images": hashlib.sha256(os.fsencode("\n".join(names))).hexdigest(),
        "start": _digest(start),
        "teacher": _digest(teacher.weights) if teacher else None,
        "max_minutes": max_minutes,
    }


def _digest(weights: Mapping[str, Tensor]) -> str:
    content = b"".join(weights[name].numpy().tobytes() for name in sorted(weights))
    return hashlib.sha256(content).hexdigest()


def save_checkpoint(
    path: Path,
    network: nn.Module,
    optimiser: torch.optim.Optimizer,
    state: RunState,
    run: Mapping[str, object],
) -> None:
    """`run` is from `describe_run`, so that another run cannot resume from this one."""
    tensors = {f"network/{name}": tensor for name, tensor in network.state_dict().items()}
    for index, moments in optimiser.state_dict()["state"].items():
        for name, tensor in moments.items():
            tensors[f"{index}/{name}"] = tensor
    write_tensors(path, tensors, {"state": asdict(state), "run": run})


def load_checkpoint(
    path: Path, network: nn.Module, optimiser: torch.optim.Optimizer, run: Mapping[str, object]
) -> RunState:
    """Restore the network and the optimiser, if the checkpoint is one of this `run`."""
    tensors, notes = read_tensors(path)
    if notes["format_version"] < _SIGHTINGS_VERSION:
        run = {key: value for key, value in run.items() if key not in _bundled_parts(run)}
    if changed := _differences(_upgraded(notes["run"]), run):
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


def recipe_as_begun(path: Path, recipe: Recipe) -> Recipe:
    """A run that began without a sighting head goes on so, though its preset now has one."""
    _, notes = read_tensors(path)
    headless = replace(recipe.architecture, sightings=0)
    is_older = notes["format_version"] < _SIGHTINGS_VERSION
    if not is_older or Architecture.from_json(notes["run"]["architecture"]) != headless:
        return recipe
    info = ModelInfo.from_json(notes["run"]["info"])
    return replace(recipe, architecture=headless, info=info, freeze=False)


def _bundled_parts(run: Mapping[str, object]) -> tuple[str, ...]:
    """What may differ only because this release bundles other weights than the run began with."""
    return ("start", "teacher", "images") if run["teacher"] else ("start",)


def _upgraded(run: Mapping[str, Any]) -> dict[str, object]:
    """A stored run, with the defaults of the settings that earlier versions lack."""
    return {
        "echoes": 1,
        "teacher": None,
        "freeze": False,
        **run,
        "architecture": asdict(Architecture.from_json(run["architecture"])),
        "info": asdict(ModelInfo.from_json(run["info"])),
    }


def _differences(stored: Mapping[str, object], wanted: Mapping[str, object]) -> list[str]:
    # Both pass through JSON, where a tuple and a list are the same.
    stored = json.loads(json.dumps(stored))
    wanted = json.loads(json.dumps(wanted))
    return [key for key, value in wanted.items() if stored.get(key) != value]
