"""How a run is doing: its validation score, its curves and sample overlays."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import nn

from iriskit.datasets.sample import Sample
from iriskit.evaluation.run import write_comparison
from iriskit.io.table_writer import write_table
from iriskit.segmentation.segmenter import Segmenter
from iriskit.training.batches import Batch, close_looks
from iriskit.training.checkpoint import RunState
from iriskit.training.learner import Learner
from iriskit.training.planes import PLANES
from iriskit.training.probabilities import plane_probabilities
from iriskit.training.selection import evenly_spaced
from iriskit.visualization import plots

_ROWS = 40  # of the curves in a long run
_FEWEST_STEPS_A_ROW = 50  # so that a short run is not spent on validation
_VALIDATION_BATCH = 8  # images at a time, which bounds the memory
_OVERLAYS = 8  # pictures in `samples/`; enough for a glance
_PIXELS = (-2, -1)  # the axes of a map


class Monitor:
    """Adds rows to a run's history as `state` advances, and writes them as curves."""

    def __init__(
        self, out: Path, learner: Learner, validation: Sequence[Sample], state: RunState
    ) -> None:
        self._out = out
        self._network = learner.network
        self._state = state
        self._validation: Batch | None = None
        if validation:
            batch = close_looks(validation, learner.recipe.info)
            self._validation = learner.fabric.to_device(batch)
        self._losses: list[float] = []  # since the last row
        self._logged_at = state.done

    def after_step(self, loss: float) -> bool:
        """Take note of a step, and log a row if one is due. Returns whether it was."""
        self._losses.append(loss)
        has_advanced = int(self._state.done * _ROWS) > int(self._logged_at * _ROWS)
        has_enough_steps = len(self._losses) >= _FEWEST_STEPS_A_ROW
        is_due = (has_advanced and has_enough_steps) or self._state.done == 1
        if is_due:
            self.log()
        return is_due

    def log(self) -> None:
        state = self._state
        row: dict[str, float] = {"step": state.step, "minutes": state.seconds / 60}
        if self._losses:
            row["loss"] = sum(self._losses) / len(self._losses)
        if self._validation:
            iou = validation_iou(self._network, self._validation)
            if iou is not None:
                row["val_iou"] = iou
        state.history.append(row)
        self._losses.clear()
        self._logged_at = state.done
        write_curves(self._out, state)


@torch.no_grad()
def validation_iou(network: nn.Module, batch: Batch) -> float | None:
    """The mean IoU of the labelled `iris` and `usable` masks on close looks, if there are any."""
    network.eval()
    parts = batch.images.split(_VALIDATION_BATCH)
    probabilities = torch.cat([plane_probabilities(network(images)[0]) for images in parts])
    scored = [PLANES.index("iris"), PLANES.index("usable")]
    known = batch.known[:, scored]
    found = known & (probabilities[:, scored] > 0.5)
    truth = known & (batch.values[:, scored] > 0.5)
    is_labelled = truth.sum(_PIXELS) > 0
    if not is_labelled.any():
        return None
    intersection = (found & truth).sum(_PIXELS)
    union = (found | truth).sum(_PIXELS)
    return (intersection[is_labelled] / union[is_labelled]).mean().item()


def write_curves(out: Path, state: RunState) -> None:
    write_table(out / "curves.csv", ("step", "minutes", "loss", "val_iou"), state.history)
    titles = {"loss": "training loss", "val_iou": "IoU on val"}
    plots.curves(out / "curves.png", state.history, titles)


def write_samples(out: Path, samples: Sequence[Sample]) -> None:
    """Write the exported model's overlays on a few of the samples."""
    segmenter = Segmenter(model=out / "model.onnx")
    for number, sample in enumerate(evenly_spaced(samples, _OVERLAYS), start=1):
        write_comparison(out / "samples", str(number), segmenter, sample)
