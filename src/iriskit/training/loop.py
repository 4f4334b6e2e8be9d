"""The training loop: seeded, time-boxed and resumable."""

import hashlib
import itertools
import math
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import cv2
import torch
from lightning.fabric import Fabric
from torch.utils.data import DataLoader

from iriskit.datasets.sample import Sample
from iriskit.errors import InvalidFile
from iriskit.training.batches import NO_EYE, RENDERED, Batch, Batches, close_looks
from iriskit.training.checkpoint import RunState, load_checkpoint, save_checkpoint
from iriskit.training.model_files import export_model
from iriskit.training.network import TwoHeadedNetwork
from iriskit.training.objective import objective, planes
from iriskit.training.planes import PLANES
from iriskit.training.recipe import Recipe

_WARM_UP = 0.015  # share of the budget
_CHECKS = 40  # validations and checkpoints in a run
_CHECKPOINT_SECONDS = 60
_VALIDATION_SIZE = 96
_MADE_SHARES = {RENDERED: 0.24, NO_EYE: 0.1}  # relative to all the sets together


def train(
    samples: Sequence[Sample],
    out: Path,
    recipe: Recipe,
    *,
    max_minutes: float | None = None,
    threads: int | None = None,
    on_step: Callable[[RunState], None] = lambda state: None,
) -> Path:
    """Train on the labelled `train` samples, and return the path of the exported model.

    The run ends after `recipe.steps` or `max_minutes`, whichever comes first, and the learning
    rate falls to zero by then. Called again with the same `out`, it carries on from its checkpoint.
    """
    sets: dict[str, list[Sample]] = {}
    for sample in samples:
        if sample.split == "train" and sample.is_labelled:
            sets.setdefault(sample.set, []).append(sample)
    shares = _shares(list(sets), recipe.shares)
    cores = os.cpu_count() or 1
    workers = max(1, min(cores // 3, 8))
    torch.set_num_threads(threads or max(1, cores - workers))
    torch.manual_seed(recipe.seed)

    checkpoint, run = out / "checkpoint.safetensors", _describe(recipe, sets)
    network = TwoHeadedNetwork(
        recipe.architecture, pretrained=recipe.pretrained and not checkpoint.exists()
    )
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    fabric = Fabric(accelerator="cpu", devices=1)
    model = fabric.setup_module(network)
    optimiser = _optimiser(network, recipe)
    state = (
        load_checkpoint(checkpoint, network, optimiser, run) if checkpoint.exists() else RunState()
    )

    held_out = [s for s in samples if s.split == "val" and s.readers and shares.get(s.set)]
    held_out = held_out[:: math.ceil(len(held_out) / _VALIDATION_SIZE) or 1]
    validation = close_looks(held_out, recipe.info) if held_out else None
    loader = DataLoader(
        Batches(sets, shares, recipe.info, size=recipe.batch_size, seed=recipe.seed),
        batch_size=None,
        sampler=itertools.count(state.step),
        num_workers=workers,
        prefetch_factor=8,
        worker_init_fn=_single_threaded,
        multiprocessing_context="spawn",
    )
    batches = iter(loader)
    saved = clock = time.monotonic()
    recent: list[float] = []
    while state.done < 1:
        batch = fabric.to_device(next(batches))
        for group in optimiser.param_groups:
            group["lr"] = group["peak"] * _schedule(state.done + 0.5 / recipe.steps)
        loss = objective(model(batch.images), batch, noise_weight=recipe.noise_weight)
        optimiser.zero_grad()
        fabric.backward(loss)
        torch.nn.utils.clip_grad_norm_(
            network.parameters(), 5.0, error_if_nonfinite=True, foreach=True
        )
        optimiser.step()
        recent.append(loss.item())

        now, before = time.monotonic(), state.done
        state.step, state.seconds, clock = state.step + 1, state.seconds + now - clock, now
        state.done = min(
            1, max(state.step / recipe.steps, state.seconds / 60 / (max_minutes or math.inf))
        )
        if int(state.done * _CHECKS) > int(before * _CHECKS):
            row = {
                "step": state.step,
                "minutes": state.seconds / 60,
                "loss": sum(recent) / len(recent),
            }
            if validation:
                row["val_iou"] = _validate(model, fabric.to_device(validation))
            state.history.append(row)
            recent = []
        if now - saved > _CHECKPOINT_SECONDS or not recent:
            save_checkpoint(checkpoint, network, optimiser, state, run)
            saved = now
        on_step(state)
    del batches
    export_model(network, recipe, out / "model.onnx")
    return out / "model.onnx"


def _shares(sets: list[str], given: dict[str, float]) -> dict[str, float]:
    if unknown := given.keys() - {*sets, *_MADE_SHARES}:
        known = ", ".join([*sets, *_MADE_SHARES])
        raise InvalidFile(f"There is no set {min(unknown)!r} to train on. There are: {known}.")
    shares = {name: given.get(name, 1.0) for name in sets}
    total = sum(shares.values()) or 1.0
    return {name: part * total for name, part in _MADE_SHARES.items()} | shares | given


def _describe(recipe: Recipe, sets: dict[str, list[Sample]]) -> dict[str, Any]:
    names = sorted(f"{name}/{sample.image.name}" for name in sets for sample in sets[name])
    digest = hashlib.sha256(os.fsencode("\n".join(names))).hexdigest()
    return {**asdict(recipe), "images": digest}


def _optimiser(network: TwoHeadedNetwork, recipe: Recipe) -> torch.optim.Optimizer:
    groups = [
        {"params": list(network.encoder.parameters()), "peak": recipe.encoder_rate},
        {
            "params": [
                p for name, p in network.named_parameters() if not name.startswith("encoder.")
            ],
            "peak": recipe.decoder_rate,
        },
    ]
    return torch.optim.AdamW(groups, weight_decay=0.02, fused=True)


def _schedule(done: float) -> float:
    """A short warm-up, then a cosine down to zero."""
    return min(done / _WARM_UP, 1) * (1 + math.cos(math.pi * min(done, 1))) / 2


def _single_threaded(worker: int) -> None:
    cv2.setNumThreads(1)


@torch.no_grad()
def _validate(model: torch.nn.Module, batch: Batch) -> float:
    """The mean IoU of the labelled `iris` and `usable` masks, on close looks."""
    model.eval()
    found = torch.cat([planes(model(images)) for images in batch.images.split(8)])
    model.train()
    chosen = [PLANES.index("iris"), PLANES.index("usable")]
    known = batch.known[:, chosen] > 0
    found, truth = (known & (maps[:, chosen] > 0.5) for maps in (found, batch.values))
    labelled = truth.sum((-2, -1)) > 0
    overlap, union = (found & truth).sum((-2, -1)), (found | truth).sum((-2, -1))
    return (overlap[labelled] / union[labelled]).mean().item()
