"""A torch module as a small ONNX graph that says nothing of the machine that made it."""

import logging
import warnings
from collections.abc import Mapping

import onnx
import torch
from torch import Tensor, nn

_OPSET = 18  # the lowest that torch's exporter writes without converting
_IR_VERSION = 8  # all that opset 18 needs; the runtime that open-iris pins reads nothing past 9


def to_onnx(
    module: nn.Module,
    example: Tensor,
    input_name: str,
    *output_names: str,
    dynamic: Mapping[int, object] | None = None,
) -> onnx.ModelProto:
    """`dynamic` gives a `torch.export.Dim` for each axis of the input whose size may vary."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # the exporter warns about torch's own insides
        program = torch.onnx.export(
            module.eval(),
            (example,),
            input_names=[input_name],
            output_names=list(output_names),
            dynamic_shapes=(dynamic,) if dynamic else None,
            opset_version=_OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    model.ir_version = _IR_VERSION
    graph = model.graph
    del graph.value_info[:]
    # The exporter notes stack traces, and with them the paths of the machine that trained.
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        del part.metadata_props[:]
    return model


def store_kernels_as_float16(graph: onnx.GraphProto) -> None:
    """Halve a file's size. ONNX Runtime widens the kernels once, as it loads the model."""
    for kernel in graph.initializer:
        if kernel.data_type == onnx.TensorProto.FLOAT and len(kernel.dims) > 1:
            name = kernel.name
            half_name = f"{name}.half"
            values = onnx.numpy_helper.to_array(kernel).astype("float16")
            kernel.CopyFrom(onnx.numpy_helper.from_array(values, half_name))
            widen = onnx.helper.make_node("Cast", [half_name], [name], to=onnx.TensorProto.FLOAT)
            graph.node.insert(0, widen)
