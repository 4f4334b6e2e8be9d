"""A trained network on disk: ONNX for inference, and safetensors beside it for training further."""

import copy
import os
from dataclasses import asdict, dataclass
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn
from torch.export import Dim

from iriskit.errors import InvalidFile
from iriskit.io.atomic import replacing
from iriskit.models.weights import ModelInfo, model_path
from iriskit.training.network import STRIDE
from iriskit.training.onnx_export import store_kernels_as_float16, to_onnx
from iriskit.training.recipe import Architecture, Recipe
from iriskit.training.tensor_files import read_tensors, write_tensors


@dataclass(frozen=True, eq=False)
class Trained:
    """The weights of a model, and the network that they belong to."""

    architecture: Architecture
    info: ModelInfo
    weights: dict[str, Tensor]
    path: Path  # of the ONNX file


def load_trained(model: str | os.PathLike[str]) -> Trained:
    """The weights beside a bundled or a trained model."""
    path = model_path(model).with_suffix(".safetensors")
    if not path.exists():
        raise InvalidFile(f"{path} is missing. Training further needs it beside the ONNX file.")
    weights, notes = read_tensors(path)
    if "recipe" not in notes:
        raise InvalidFile(f"{path} is a checkpoint, not a model. Name the run's model.onnx.")
    architecture = Architecture.from_json(notes["recipe"]["architecture"])
    info = ModelInfo.from_json(notes["recipe"]["info"])
    return Trained(architecture, info, weights, model_path(model))


def export_model(network: nn.Module, recipe: Recipe, path: Path) -> None:
    """Write `path` (ONNX), and the same weights beside it as `.safetensors`."""
    network = copy.deepcopy(network).cpu()
    weights = {}
    for name, tensor in network.state_dict().items():
        is_kernel = tensor.ndim > 1
        weights[name] = tensor.half() if is_kernel else tensor
    write_tensors(path.with_suffix(".safetensors"), weights, {"recipe": asdict(recipe)})
    network.load_state_dict(weights)  # so that both files start from the rounded kernels

    sides = None
    if recipe.info.overview_shape:  # the engine runs it at two sizes
        height = STRIDE * Dim("rows", min=2, max=256)
        width = STRIDE * Dim("columns", min=2, max=256)
        sides = {2: height, 3: width}
    example = torch.zeros(1, 1, *recipe.info.input_shape)
    outputs = ("logits", "sightings") if recipe.info.has_sightings else ("logits",)
    model = to_onnx(network, example, "image", *outputs, dynamic=sides)
    store_kernels_as_float16(model.graph)
    onnx.helper.set_model_props(model, recipe.info.to_metadata())
    with replacing(path) as draft:
        draft.write_bytes(model.SerializeToString())
