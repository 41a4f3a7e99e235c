"""A YOLOX graph as a list of layers that torch can run and train, and that is written back as ONNX.

It needs no exporter, and the result runs wherever its parent did, at the same opset.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor
from torch.nn import functional

from gecko_core.errors import CannotLearnError
from gecko_core.vision.detectors.model_file import ModelFile

INPUT = "images"
_MAX_PLACES = 20_000
_OPSET, _IR_VERSION = 11, 6
_KINDS = {"Conv", "MaxPool", "Resize", "Concat", "Add", "Reshape", "Transpose"}

Activation = Literal["SiLU", "Relu", "Sigmoid"]
_ACTIVATIONS = {"SiLU": functional.silu, "Relu": torch.relu, "Sigmoid": torch.sigmoid}


@dataclass(frozen=True)
class Layer:
    kind: str
    """ONNX's name for the operator."""
    inputs: tuple[str, ...]
    name: str
    """Also the name of its output."""
    settings: dict[str, Any] = field(default_factory=dict)
    weights: tuple[Tensor, ...] = ()
    """A convolution's kernel and bias."""
    activation: Activation | None = None

    @property
    def is_depthwise(self) -> bool:
        return bool(self.settings.get("group", 1) > 1)

    @property
    def window(self) -> dict[str, Any]:
        """Its stride and padding, as torch takes them."""
        return {
            "stride": self.settings.get("strides", [1, 1]),
            "padding": self.settings.get("pads", [0, 0])[:2],
        }

    def __call__(self, *inputs: Tensor) -> Tensor:
        return self.activate(self.before_activation(*inputs))

    def activate(self, x: Tensor) -> Tensor:
        return _ACTIVATIONS[self.activation](x) if self.activation else x

    def before_activation(self, *inputs: Tensor) -> Tensor:
        x, settings = inputs[0], self.settings
        match self.kind:
            case "Conv":
                kernel, bias = self.weights
                groups = settings.get("group", 1)
                return functional.conv2d(x, kernel, bias, groups=groups, **self.window)
            case "MaxPool":
                return functional.max_pool2d(x, settings["kernel_shape"], **self.window)
            case "Resize":
                return functional.interpolate(x, scale_factor=2)
            case "Concat":
                return torch.cat(inputs, settings["axis"])
            case "Reshape":
                return x.flatten(2)
            case "Transpose":
                return x.permute(settings["perm"])
        return x + inputs[1]

    def regression(self, inputs: Tensor, outputs: Tensor) -> tuple[Tensor, Tensor]:
        """What a convolution reads and gives in some of these pictures, as `(group, values, places)`."""
        groups = self.settings.get("group", 1)
        step = -(-len(inputs) // max(1, _MAX_PLACES // outputs[0, 0].numel()))
        patches = functional.unfold(inputs[::step], self.weights[0].shape[2:], **self.window)
        x, y = (
            each.transpose(0, 1).reshape(groups, each.shape[1] // groups, -1).double()
            for each in (patches, outputs[::step])
        )
        return x, y


class Network:
    def __init__(self, layers: Sequence[Layer]) -> None:
        """Layers that the last one does not depend on are left out."""
        given = {layer.name: layer for layer in layers}
        self.by_name: dict[str, Layer] = {}

        def add(name: str) -> None:
            if name != INPUT and name not in self.by_name:
                for each in given[name].inputs:
                    add(each)
                self.by_name[name] = given[name]

        add(layers[-1].name)
        self.layers = list(self.by_name.values())

    @classmethod
    def of(cls, file: ModelFile) -> "Network":
        if not file.yolox_px:
            raise CannotLearnError(
                "only a graph in the layout of YOLOX's own export can be retrained"
            )
        return cls(_read_layers(file.model.graph))

    @classmethod
    def from_onnx(cls, content: bytes) -> "Network":
        return cls(_read_layers(onnx.load_model_from_string(content).graph))

    @property
    def weights(self) -> list[Tensor]:
        return [tensor for layer in self.layers for tensor in layer.weights]

    @property
    def heads(self) -> list[list[Layer]]:
        """For each stride, the convolutions that give boxes, objectness and classes."""
        joins = (self.by_name[each.inputs[0]] for each in self.layers if each.kind == "Reshape")
        return [[self.by_name[name] for name in join.inputs] for join in joins]

    @property
    def class_count(self) -> int:
        return len(self.heads[0][2].weights[0])

    def __call__(self, images: Tensor) -> Tensor:
        """`(n, 3, height, width)` to `(n, cells, 5 + classes)`."""
        values = Values(self, images)
        for layer in self.layers:
            values.put(layer, output := layer(*values.take(layer)))
        return output

    def replacing(self, changed: Sequence[Layer]) -> "Network":
        return Network(list((self.by_name | {each.name: each for each in changed}).values()))

    def trainable(self, device: str) -> "Network":
        """A copy on that device."""
        return Network(
            [
                replace(
                    layer,
                    weights=tuple(
                        each.detach().to(device, copy=True).contiguous().requires_grad_()
                        for each in layer.weights
                    ),
                )
                for layer in self.layers
            ]
        )

    def frozen(self, share: float) -> "Network":
        """The same weights, but no gradient reaches that share of its convolutions, from the input on."""
        convolutions = [layer for layer in self.layers if layer.weights]
        return self.replacing(
            [
                replace(layer, weights=tuple(each.detach() for each in layer.weights))
                for layer in convolutions[: round(share * len(convolutions))]
            ]
        )

    def with_classes(self, columns: Sequence[int | None]) -> "Network":
        """Its heads give only these of its classes. None is a new one, with a score of a half everywhere."""

        def chosen(rows: Tensor) -> Tensor:
            return torch.stack([0 * rows[0] if each is None else rows[each] for each in columns])

        return self.replacing(
            [
                replace(classes, weights=tuple(map(chosen, classes.weights)))
                for _, _, classes in self.heads
            ]
        )

    def shifted(self, logits: float, factor: float = 1) -> "Network":
        """Adds to the objectness and then multiplies it, which moves scores against fixed thresholds."""
        return self.replacing(
            [
                replace(
                    each, weights=(each.weights[0] * factor, (each.weights[1] + logits) * factor)
                )
                for _, each, _ in self.heads
            ]
        )

    def towards(self, other: "Network", share: float) -> "Network":
        """Moves its weights part of the way to those of a network with the same layers."""
        return Network(
            [
                replace(
                    ours,
                    weights=tuple(
                        start.lerp(end, share)
                        for start, end in zip(ours.weights, theirs.weights, strict=True)
                    ),
                )
                for ours, theirs in zip(self.layers, other.layers, strict=True)
            ]
        )

    def to_onnx(self, input_px: int) -> bytes:
        columns = 5 + self.class_count
        nodes: list[onnx.NodeProto] = []
        constants: list[onnx.TensorProto] = []
        for layer in self.layers:
            own = [
                numpy_helper.from_array(array, f"{layer.name}.{index}")
                for index, array in enumerate(_constants(layer, columns))
            ]
            constants += own
            nodes += _nodes(layer, [each.name for each in own])
        inputs, outputs = (
            [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)]
            for name, shape in (
                (INPUT, ("batch", 3, input_px, input_px)),
                (self.layers[-1].name, ("batch", "cells", columns)),
            )
        )
        model = helper.make_model(
            helper.make_graph(nodes, "detector", inputs, outputs, constants),
            opset_imports=[helper.make_opsetid("", _OPSET)],
            ir_version=_IR_VERSION,
        )
        content: bytes = model.SerializeToString()
        return content


class Values:
    """The outputs of a network's layers in one pass. Each is let go once its last reader has it."""

    def __init__(self, network: Network, images: Tensor) -> None:
        self._readers = Counter(name for layer in network.layers for name in layer.inputs)
        self._held = {INPUT: images.contiguous(memory_format=torch.channels_last)}

    def take(self, layer: Layer) -> list[Tensor]:
        """The layer's inputs."""
        inputs = [self._held[name] for name in layer.inputs]
        self._readers.subtract(layer.inputs)
        self._held = {name: each for name, each in self._held.items() if self._readers[name]}
        return inputs

    def put(self, layer: Layer, output: Tensor) -> None:
        self._held[layer.name] = output


def _read_layers(graph: onnx.GraphProto) -> list[Layer]:
    """An activation joins the convolution before it. SiLU is stored as `x * sigmoid(x)`."""
    constants = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
    layers: dict[str, Layer] = {}
    names = {graph.input[0].name: INPUT}
    for node in graph.node:
        kind, output = node.op_type, node.output[0]
        inputs = tuple(names[name] for name in node.input if name in names)
        before = layers.get(inputs[0]) if len(set(inputs)) == 1 else None
        if kind in ("Sigmoid", "Relu", "Mul") and before and before.kind == "Conv":
            activation: Any = "SiLU" if kind == "Mul" else kind
            layers[before.name], names[output] = replace(before, activation=activation), before.name
        elif kind in _KINDS:
            settings = {each.name: helper.get_attribute_value(each) for each in node.attribute}
            stored = node.input[1:] if kind == "Conv" else ()
            weights = tuple(torch.tensor(constants[name]) for name in stored)
            name = names[output] = f"layer{len(layers)}"
            layers[name] = Layer(kind, inputs, name, settings, weights)
        else:
            raise CannotLearnError(f"a graph with the operator {kind} cannot be retrained")
    return list(layers.values())


def _constants(layer: Layer, columns: int) -> list[np.ndarray]:
    match layer.kind:
        case "Resize":
            return [np.empty(0, np.float32), np.array([1, 1, 2, 2], np.float32)]
        case "Reshape":
            return [np.array([0, columns, -1])]
    return [each.detach().cpu().contiguous().numpy() for each in layer.weights]


def _nodes(layer: Layer, constants: list[str]) -> Iterator[onnx.NodeProto]:
    raw = f"{layer.name}.raw" if layer.activation else layer.name
    yield helper.make_node(layer.kind, [*layer.inputs, *constants], [raw], **layer.settings)
    if layer.activation == "SiLU":
        yield helper.make_node("Sigmoid", [raw], [gate := f"{layer.name}.gate"])
        yield helper.make_node("Mul", [raw, gate], [layer.name])
    elif layer.activation:
        yield helper.make_node(layer.activation, [raw], [layer.name])
