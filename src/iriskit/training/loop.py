"""The training loop: seeded, time-boxed and resumable."""

import itertools
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from torch import Tensor

from iriskit.datasets.sample import Sample
from iriskit.errors import InvalidFile
from iriskit.evaluation.run import note_training
from iriskit.training.batches import Batches
from iriskit.training.checkpoint import (
    RunState,
    describe_run,
    load_checkpoint,
    recipe_as_begun,
    save_checkpoint,
)
from iriskit.training.hardware import Hardware
from iriskit.training.learner import Learner
from iriskit.training.model_files import Trained, export_model
from iriskit.training.monitor import Monitor, write_samples
from iriskit.training.recipe import Recipe
from iriskit.training.selection import learnable, validation_samples
from iriskit.training.teacher import ask_teacher

_CHECKPOINT_SECONDS = 60  # the most work that an interruption loses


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
    if (out / "model.onnx").exists():
        raise InvalidFile(
            f"{out} holds a finished model. Choose another folder; --from tunes it further."
        )
    start = start or {}
    checkpoint = out / "checkpoint.safetensors"
    resumes = checkpoint.exists()
    if resumes:
        recipe = recipe_as_begun(checkpoint, recipe)
    training = [sample for sample in samples if sample.split == "train"]
    answers = ask_teacher(teacher.path, training) if teacher else {}
    stream = Batches(learnable(training, answers), recipe, answers)
    run = describe_run(recipe, stream.samples, start, teacher, max_minutes)

    fabric = hardware.launch()
    has_weights = resumes or bool(start)
    learner = Learner(recipe, fabric, start, pretrained=recipe.pretrained and not has_weights)
    state = RunState()
    if resumes:
        state = load_checkpoint(checkpoint, learner.network, learner.optimiser, run)
    validation = validation_samples(samples, recipe)
    monitor = Monitor(out, learner, validation, state)
    if start and not resumes and fabric.is_global_zero:
        monitor.log()  # the score before tuning

    saved_at = time.monotonic()
    for loss in _steps(learner, stream, hardware, state, max_minutes):
        if not fabric.is_global_zero:
            continue
        logged = monitor.after_step(loss)
        if logged or time.monotonic() - saved_at >= _CHECKPOINT_SECONDS:
            save_checkpoint(checkpoint, learner.network, learner.optimiser, state, run)
            saved_at = time.monotonic()
        on_step(state)

    if not fabric.is_global_zero:
        return None
    note_training(out, stream.samples)
    export_model(learner.network, recipe, out / "model.onnx")
    write_samples(out, validation or stream.samples)
    return state


def _steps(
    learner: Learner,
    stream: Batches,
    hardware: Hardware,
    state: RunState,
    max_minutes: float | None,
) -> Iterator[float]:
    """Learn until the budget is spent. Yields each step's loss, with `state` brought up to date."""
    if state.done == 1:
        return
    fabric = learner.fabric
    # The processes take the stream's batches in turn.
    first_number = state.step * fabric.world_size + fabric.global_rank
    numbers = itertools.count(first_number, fabric.world_size)
    last_step_at = None
    for batch in hardware.load(stream, numbers):
        loss = learner.step(batch, state.done)
        state.step += 1
        now = time.monotonic()
        # The first step is not timed: it waits for the workers, and a GPU picks its kernels.
        if last_step_at is not None:
            state.seconds += now - last_step_at
        last_step_at = now
        share_of_steps = state.step / learner.recipe.steps
        share_of_time = state.seconds / 60 / (max_minutes or math.inf)
        done = min(max(share_of_steps, share_of_time), 1.0)
        state.done = fabric.broadcast(done)  # the processes' clocks differ
        yield loss
        if state.done == 1:
            return
