"""A trained network on disk: ONNX for inference, and safetensors beside it for training further."""

import copy
import logging
import os
import warnings
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn
from torch.export import Dim

from iriskit.errors import InvalidFile
from iriskit.io.atomic import replacing
from iriskit.models.weights import ModelInfo, model_path
from iriskit.training.checkpoint import read_tensors, write_tensors
from iriskit.training.recipe import Architecture, Recipe

_IR_VERSION = 8  # all that opset 18 needs; the runtime that open-iris pins reads nothing past 9


@dataclass(frozen=True, eq=False)
class Trained:
    """The weights of a model, and the network that they belong to."""

    architecture: Architecture
    info: ModelInfo
    weights: dict[str, Tensor]


def load_trained(model: str | os.PathLike[str]) -> Trained:
    """The weights beside a bundled or a trained model."""
    path = model_path(model).with_suffix(".safetensors")
    if not path.exists():
        raise InvalidFile(f"{path} is missing. Training further needs it beside the ONNX file.")
    weights, notes = read_tensors(path)
    if "recipe" not in notes:
        raise InvalidFile(f"{path} is a checkpoint, not a model. Name the run's model.onnx.")
    recipe = notes["recipe"]
    return Trained(
        Architecture.from_json(recipe["architecture"]), ModelInfo.from_json(recipe["info"]), weights
    )


def export_model(network: nn.Module, recipe: Recipe, path: Path) -> None:
    """Write `path` (ONNX), and the same weights beside it as `.safetensors`."""
    network = copy.deepcopy(network).cpu()
    weights = {name: t.half() if t.ndim > 1 else t for name, t in network.state_dict().items()}
    write_tensors(path.with_suffix(".safetensors"), weights, {"recipe": asdict(recipe)})
    network.load_state_dict(weights)
    sides = {2: 16 * Dim("rows", min=2, max=256), 3: 16 * Dim("columns", min=2, max=256)}
    example = torch.zeros(1, 1, *recipe.info.input_shape)
    model = to_onnx(
        network, example, "image", "logits", dynamic=sides if recipe.info.overview_shape else None
    )
    _halve_kernels(model.graph)
    onnx.helper.set_model_props(model, recipe.info.to_metadata())
    with replacing(path) as draft:
        draft.write_bytes(model.SerializeToString())


def _halve_kernels(graph: onnx.GraphProto) -> None:
    """Store kernels in 16 bits. ONNX Runtime widens them once, as it loads the model."""
    for kernel in graph.initializer:
        if kernel.data_type == onnx.TensorProto.FLOAT and len(kernel.dims) > 1:
            name, narrow = kernel.name, f"{kernel.name}.half"
            values = onnx.numpy_helper.to_array(kernel).astype("float16")
            kernel.CopyFrom(onnx.numpy_helper.from_array(values, narrow))
            widen = onnx.helper.make_node("Cast", [narrow], [name], to=onnx.TensorProto.FLOAT)
            graph.node.insert(0, widen)


def to_onnx(
    module: nn.Module,
    example: Tensor,
    takes: str,
    gives: str,
    *,
    dynamic: dict[int, Any] | None = None,
) -> onnx.ModelProto:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # the exporter warns about torch's own insides
        program = torch.onnx.export(
            module.eval(),
            (example,),
            input_names=[takes],
            output_names=[gives],
            dynamic_shapes=(dynamic,) if dynamic else None,
            opset_version=18,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    # The exporter notes stack traces, and with them the paths of the machine that trained.
    graph = model.graph
    model.ir_version = _IR_VERSION
    del graph.value_info[:]
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        del part.metadata_props[:]
    return model
