"""The training loop: seeded, time-boxed and resumable."""

import hashlib
import itertools
import math
import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from lightning.fabric import Fabric
from torch import Tensor

from iriskit.datasets.sample import Sample
from iriskit.errors import InvalidFile, IriskitError
from iriskit.evaluation.run import note_training
from iriskit.training.batches import Batch, Batches, close_looks
from iriskit.training.checkpoint import RunState, load_checkpoint, save_checkpoint
from iriskit.training.echo import Echo
from iriskit.training.hardware import Hardware
from iriskit.training.model_files import Trained, export_model
from iriskit.training.monitor import validation_iou, write_curves, write_samples
from iriskit.training.network import TwoHeadedNetwork
from iriskit.training.objective import objective
from iriskit.training.recipe import Recipe
from iriskit.training.teacher import Teacher, locate

_WARM_UP = 0.015  # share of the budget
_POLYNOMIAL_POWER = 0.9  # DeepLab's; the paper gives none
_CONTEXT_RATE = 6e-5  # faster, and a transformer forgets what it was chosen for
_CHECKS = 40  # rows of the curves in a long run
_FEWEST_STEPS_BETWEEN_CHECKS = 50
_CHECKPOINT_SECONDS = 60
_VALIDATION_SIZE = 96


class Learner:
    """A network and its optimiser on their device."""

    def __init__(
        self,
        recipe: Recipe,
        fabric: Fabric,
        weights: Mapping[str, Tensor],
        *,
        pretrained: bool,
        teacher: Trained | None = None,
    ) -> None:
        torch.manual_seed(recipe.seed)
        self.recipe, self.fabric = recipe, fabric
        self.network = TwoHeadedNetwork(recipe.architecture, pretrained=pretrained)
        self.network.load_state_dict(self.network.state_dict() | dict(weights))
        self.network.to(memory_format=torch.channels_last)
        self._model = fabric.setup_module(self.network)
        self._teacher = teacher and Teacher(teacher, recipe.info, fabric)
        self._echo = Echo(recipe.batch_size) if recipe.echoes > 1 else None
        parts = dict(self.network.named_children())
        peaks = {"encoder": recipe.encoder_rate, "context": _CONTEXT_RATE}
        groups: list[dict[str, Any]] = [
            {"params": list(parts.pop(name).parameters()), "peak": peak}
            for name, peak in peaks.items()
            if name in parts
        ]
        heads = [parameter for head in parts.values() for parameter in head.parameters()]
        groups.append({"params": heads, "peak": recipe.decoder_rate})
        # Without weight decay this is plain Adam.
        self.optimiser = torch.optim.AdamW(groups, weight_decay=recipe.weight_decay, fused=True)

    def step(self, batch: Batch, done: float) -> float:
        """Learn from one batch when the share `done` of the budget is spent. Returns the loss."""
        batch = self.fabric.to_device(batch)
        if self._teacher:
            batch = self._teacher.complete(batch)
        if self._echo:
            batch = self._echo.fill(batch)
        for group in self.optimiser.param_groups:
            group["lr"] = group["peak"] * rate_factor(self.recipe, done)
        loss = objective(self._model(batch.images), batch, self.recipe, done)
        self.optimiser.zero_grad()
        self.fabric.backward(loss)
        size = torch.nn.utils.clip_grad_norm_(self.network.parameters(), 5.0, foreach=True)
        self.optimiser.step()
        if not size.isfinite():
            raise IriskitError("Training diverged. Try another --seed, --loss or --noise-weight.")
        return loss.item()


def rate_factor(recipe: Recipe, done: float) -> float:
    """The learning rate as a share of its peak. It reaches zero as the budget runs out."""
    if recipe.decay == "polynomial":
        return math.pow(1 - done, _POLYNOMIAL_POWER)
    done = min(done + 0.5 / recipe.steps, 1)
    return min(done / _WARM_UP, 1) * (1 + math.cos(math.pi * done)) / 2


def train(
    samples: Sequence[Sample],
    out: Path,
    recipe: Recipe,
    *,
    start: Mapping[str, Tensor] | None = None,
    teacher: Trained | None = None,
    max_minutes: float | None = None,
    hardware: Hardware = Hardware(),  # noqa: B008 (frozen)
    on_step: Callable[[RunState], None] = lambda state: None,
) -> RunState | None:
    """Train on the labelled `train` samples, watch `val`, and write `out/model.onnx`.

    `start` holds weights for some or all of the network. A `teacher` fills in what the labels leave
    open, and lets unlabelled samples be trained on too. The run ends after `recipe.steps` or
    `max_minutes`, whichever comes first. Called again with the same `out`, it carries on from its
    checkpoint. With several devices, only the first process reports and gets the final state.
    """
    training = [sample for sample in samples if sample.split == "train"]
    unlabelled = locate([sample for sample in training if teacher and not sample.is_labelled])
    stream = Batches([sample for sample in training if sample.is_labelled] + unlabelled, recipe)
    training = [sample for members in stream.sets.values() for sample in members]
    checkpoint, run = (
        out / "checkpoint.safetensors",
        _describe(stream, start or {}, teacher) | {"max_minutes": max_minutes},
    )
    resumes = checkpoint.exists()
    if (out / "model.onnx").exists():
        raise InvalidFile(
            f"{out} holds a finished model. Choose another folder; --from tunes it further."
        )
    fabric = hardware.launch()
    learner = Learner(
        recipe,
        fabric,
        start or {},
        pretrained=recipe.pretrained and not (resumes or start),
        teacher=teacher,
    )
    network, optimiser = learner.network, learner.optimiser
    state = load_checkpoint(checkpoint, network, optimiser, run) if resumes else RunState()

    held_out = [
        s for s in samples if s.is_labelled and s.split == "val" and recipe.shares.get(s.set, 1)
    ]
    held_out = held_out[:: math.ceil(len(held_out) / _VALIDATION_SIZE) or 1]
    validation = fabric.to_device(close_looks(held_out, recipe.info)) if held_out else None
    losses: list[float] = []

    def check() -> None:
        row: dict[str, float] = {"step": state.step, "minutes": state.seconds / 60}
        row |= {"loss": sum(losses) / len(losses)} if losses else {}
        if validation and (iou := validation_iou(network, validation)) is not None:
            row["val_iou"] = iou
        state.history.append(row)
        losses.clear()
        write_curves(out, state)

    if start and not resumes and fabric.is_global_zero:
        check()
    numbers = itertools.count(
        state.step * fabric.world_size + fabric.global_rank, fabric.world_size
    )
    saved, clock = time.monotonic(), 0.0
    checked = int(state.done * _CHECKS)
    for batch in hardware.load(stream, numbers) if state.done < 1 else ():
        losses.append(learner.step(batch, state.done))
        now = time.monotonic()
        clock = clock or now  # the first step waits for the workers, and a GPU picks its kernels
        state.step, state.seconds, clock = state.step + 1, state.seconds + now - clock, now
        spent = max(state.step / recipe.steps, state.seconds / 60 / (max_minutes or math.inf))
        state.done = fabric.broadcast(min(spent, 1.0))  # the processes' clocks differ
        is_due = int(state.done * _CHECKS) > checked and len(losses) >= _FEWEST_STEPS_BETWEEN_CHECKS
        if fabric.is_global_zero:
            if is_due or state.done == 1:
                check()
                checked = int(state.done * _CHECKS)
            if not losses or now - saved > _CHECKPOINT_SECONDS:
                save_checkpoint(checkpoint, network, optimiser, state, run)
                saved = now
            on_step(state)
        if state.done == 1:
            break
    if not fabric.is_global_zero:
        return None
    note_training(out, training)
    export_model(network, recipe, out / "model.onnx")
    write_samples(out, held_out or training)
    return state


def _describe(
    stream: Batches, start: Mapping[str, Tensor], teacher: Trained | None
) -> dict[str, Any]:
    """What must be the same for a run to carry on from a checkpoint."""
    names = sorted(f"{s.set}/{s.image.name}" for members in stream.sets.values() for s in members)
    return {
        **asdict(stream.recipe),
        "images": hashlib.sha256(os.fsencode("\n".join(names))).hexdigest(),
        "start": _digest(start),
        "teacher": teacher and _digest(teacher.weights),
    }


def _digest(weights: Mapping[str, Tensor]) -> str:
    content = b"".join(tensor.numpy().tobytes() for _, tensor in sorted(weights.items()))
    return hashlib.sha256(content).hexdigest()
