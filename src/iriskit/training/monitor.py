"""How a run is doing: its validation score, its curves and sample overlays."""

import math
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import nn

from iriskit.datasets.sample import Sample
from iriskit.evaluation.run import write_comparison
from iriskit.io.table_writer import write_table
from iriskit.segmentation.segmenter import Segmenter
from iriskit.training.batches import Batch
from iriskit.training.checkpoint import RunState
from iriskit.training.objective import planes
from iriskit.training.planes import PLANES
from iriskit.visualization import plots

_OVERLAYS = 8


@torch.no_grad()
def validation_iou(network: nn.Module, batch: Batch) -> float | None:
    """The mean IoU of the labelled `iris` and `usable` masks on close looks, if there are any."""
    network.eval()
    found = torch.cat([planes(network(images)) for images in batch.images.split(8)])
    network.train()
    chosen = [PLANES.index("iris"), PLANES.index("usable")]
    known = batch.known[:, chosen]
    found, truth = (known & (maps[:, chosen] > 0.5) for maps in (found, batch.values))
    labelled = truth.sum((-2, -1)) > 0
    overlap, union = (found & truth).sum((-2, -1)), (found | truth).sum((-2, -1))
    return (overlap[labelled] / union[labelled]).mean().item() if labelled.any() else None


def write_curves(out: Path, state: RunState) -> None:
    write_table(out / "curves.csv", ("step", "minutes", "loss", "val_iou"), state.history)
    plots.curves(
        out / "curves.png", state.history, {"loss": "training loss", "val_iou": "IoU on val"}
    )


def write_samples(out: Path, samples: Sequence[Sample]) -> None:
    """Write the exported model's overlays on a few of the samples."""
    segmenter = Segmenter(model=out / "model.onnx")
    for number, sample in enumerate(samples[:: math.ceil(len(samples) / _OVERLAYS) or 1], start=1):
        write_comparison(out / "samples", str(number), segmenter, sample)
