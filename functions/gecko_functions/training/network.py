"""Runs an ONNX graph in torch, so that its own weights can be trained and written back.

The result is the parent's graph with other numbers in it. It needs no exporter, and runs wherever
the parent did, at the same opset.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from gecko_core.errors import CannotLearnError
from gecko_core.vision.detectors.graph import Graph

Operation = Callable[..., Tensor]


class Network(nn.Module):
    def __init__(self, graph: Graph) -> None:
        super().__init__()
        if not graph.resizable:
            raise CannotLearnError(
                "only a graph in the layout of YOLOX's own export can be retrained"
            )
        self._model = onnx.load_model_from_string(graph.content)
        nodes, stored = self._model.graph.node, self._model.graph.initializer
        self._constants = {each.name: torch.tensor(numpy_helper.to_array(each)) for each in stored}
        convolutions = [node for node in nodes if node.op_type == "Conv"]
        self._trained = [name for node in convolutions for name in node.input[1:]]
        self.weights = nn.ParameterList(
            nn.Parameter(self._constants[name]) for name in self._trained
        )
        self._steps = _steps(self._model.graph)

    def forward(self, images: Tensor) -> Tensor:
        """`(n, 3, height, width)` to `(n, cells, 5 + classes)`."""
        graph = self._model.graph
        values = self._constants | dict(zip(self._trained, self.weights, strict=True))
        values[graph.input[0].name] = images.contiguous(memory_format=torch.channels_last)
        for operation, inputs, output in self._steps:
            values[output] = operation(*(values.get(name) for name in inputs))
        return values[graph.output[0].name]

    def to_onnx(self, input_px: int, objectness_shift: float = 0.0) -> bytes:
        """`objectness_shift` is added to the logits, which moves scores against fixed thresholds."""
        model = onnx.ModelProto()
        model.CopyFrom(self._model)
        weights = dict(zip(self._trained, self.weights, strict=True))
        for tensor in model.graph.initializer:
            if (weight := weights.get(tensor.name)) is not None:
                shifted = weight + objectness_shift if weight.shape == (1,) else weight
                tensor.CopyFrom(
                    numpy_helper.from_array(
                        shifted.detach().cpu().contiguous().numpy(), tensor.name
                    )
                )
        for side in model.graph.input[0].type.tensor_type.shape.dim[2:]:
            side.dim_value = input_px
        return model.SerializeToString()


def _steps(graph: onnx.GraphProto) -> list[tuple[Operation, list[str], str]]:
    """`x * sigmoid(x)` becomes one SiLU, which saves a third of a step's time."""
    sigmoids = {node.output[0]: node.input[0] for node in graph.node if node.op_type == "Sigmoid"}
    steps: list[tuple[Operation, list[str], str]] = []
    for node in graph.node:
        if node.op_type == "Mul" and sigmoids.get(node.input[1]) == node.input[0]:
            steps.append((functional.silu, [node.input[0]], node.output[0]))
        else:
            settings = {each.name: helper.get_attribute_value(each) for each in node.attribute}
            steps.append((_operation(node.op_type, settings), list(node.input), node.output[0]))
    used = {name for _, inputs, _ in steps for name in inputs} | {graph.output[0].name}
    return [step for step in steps if step[2] in used]


def _operation(kind: str, settings: dict[str, Any]) -> Operation:
    stride, padding = settings.get("strides", 1), settings.get("pads", [0, 0])[:2]
    match kind:
        case "Conv":
            dilation, groups = settings.get("dilations", 1), settings.get("group", 1)
            return partial(
                functional.conv2d, stride=stride, padding=padding, dilation=dilation, groups=groups
            )
        case "MaxPool":
            return partial(
                functional.max_pool2d,
                kernel_size=settings["kernel_shape"],
                stride=stride,
                padding=padding,
            )
        case "Resize":
            return lambda x, _, scales: functional.interpolate(x, scale_factor=scales[2:].tolist())
        case "Concat":
            return lambda *parts: torch.cat(parts, settings["axis"])
        case "Reshape":
            return lambda x, shape: x.reshape(len(x), *shape[1:].tolist())
        case "Transpose":
            return lambda x: x.permute(settings["perm"])
        case "Add" | "Mul" | "Sigmoid" | "Relu":
            operation: Operation = getattr(torch, kind.lower())
            return operation
    raise CannotLearnError(f"a graph with the operator {kind} cannot be retrained")
