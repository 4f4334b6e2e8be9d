"""Write a trained network as ONNX for inference, and as safetensors for training further."""

import copy
import logging
import warnings
from dataclasses import asdict
from pathlib import Path

import onnx
import torch
from torch import nn

from iriskit.atomic import replacing
from iriskit.training.checkpoint import write_tensors
from iriskit.training.recipe import Recipe


def export_model(network: nn.Module, recipe: Recipe, path: Path) -> None:
    """Write `path` (ONNX), and the same weights beside it as `.safetensors`."""
    network = copy.deepcopy(network).cpu().eval()
    write_tensors(
        path.with_suffix(".safetensors"), network.state_dict(), {"recipe": asdict(recipe)}
    )
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # the exporter warns about torch's own insides
        program = torch.onnx.export(
            network,
            (torch.zeros(1, 1, *recipe.info.input_shape),),
            input_names=["image"],
            output_names=["logits"],
            opset_version=18,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    # The exporter notes stack traces, and with them the paths of the machine that trained.
    graph = model.graph
    for part in (
        graph,
        *graph.node,
        *graph.input,
        *graph.output,
        *graph.value_info,
        *graph.initializer,
    ):
        del part.metadata_props[:]
    onnx.helper.set_model_props(model, recipe.info.to_metadata())
    with replacing(path) as draft:
        draft.write_bytes(model.SerializeToString())
