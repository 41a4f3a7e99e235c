"""YOLOX's own export: its grids, and a rewrite of its graph that gives the same answers for less work."""

from functools import lru_cache
from itertools import product

import numpy as np
import onnx
from onnx import helper, numpy_helper

from gecko_core.vision.geometry import Floats
from gecko_core.vision.model_formats import CONVENTIONS

STRIDES = (8, 16, 32)
PAD = 114
"""The grey around a picture that does not fill the input. The other YOLOs use it too."""


@lru_cache(maxsize=64)
def cell_grid(height: int, width: int) -> Floats:
    """x, y and stride of each output row."""
    cells = [(x, y, s) for s in STRIDES for y in range(height // s) for x in range(width // s)]
    return np.array(cells, np.float32)


def rewrite(graph: onnx.GraphProto) -> int | None:
    """Makes it take any batch, and any size in multiples of 32. Gives the size that it was made for.

    Any other graph keeps its shapes, and gives None.
    """
    inputs, outputs = (each[0].type.tensor_type.shape.dim for each in (graph.input, graph.output))
    last = [node.op_type for node in graph.node if graph.output[0].name in node.output]
    if len(inputs) != 4 or inputs[1].dim_value != 3 or len(outputs) != 3 or last != ["Transpose"]:
        return None
    _fold_focus(graph)
    if not _free_reshapes(graph):
        return None
    input_px: int = inputs[3].dim_value or CONVENTIONS["YOLOX"].input_px
    inputs[0].dim_param = outputs[0].dim_param = "batch"
    inputs[2].dim_param, inputs[3].dim_param, outputs[1].dim_param = "height", "width", "cells"
    del graph.value_info[:]
    return input_px


def _free_reshapes(graph: onnx.GraphProto) -> bool:
    """The head's three Reshape nodes are all that ties the official export to one shape.

    A retrained graph has them freed already.
    """
    constants = {tensor.name: tensor for tensor in graph.initializer}
    reshapes = [node for node in graph.node if node.op_type == "Reshape"]
    heads = [constants[name] for node in reshapes for name in node.input[1:] if name in constants]
    shapes = {tuple(numpy_helper.to_array(each).ravel().tolist()) for each in heads}
    if not len(heads) == len(reshapes) == len(STRIDES) or len(shapes) != 1:
        return False
    match shapes.pop():
        case (0 | 1, columns, -1):
            for head in heads:
                head.CopyFrom(numpy_helper.from_array(np.array([0, columns, -1]), head.name))
            return True
    return False


def _fold_focus(graph: onnx.GraphProto) -> None:
    """YOLOX deals its input into four half-size pictures, and convolves their stack 3x3.

    One 6x6 convolution at stride 2 is the same sum, without the copying. A graph that starts in
    any other way is left alone.
    """
    constants = {tensor.name: tensor for tensor in graph.initializer}
    makers = {node.output[0]: node for node in graph.node}
    conv = next((node for node in graph.node if node.op_type == "Conv"), None)
    stack = makers.get(conv.input[0]) if conv else None
    if not conv or not stack or stack.op_type != "Concat" or conv.input[1] not in constants:
        return
    offsets = [_focus_offset(name, graph.input[0].name, makers, constants) for name in stack.input]
    kernel = numpy_helper.to_array(constants[conv.input[1]])
    settings = {each.name: list(each.ints) for each in conv.attribute}
    usual = settings.get("pads") == [1] * 4 and settings.get("strides") == [1, 1]
    if not usual or kernel.shape[1:] != (12, 3, 3) or set(offsets) != set(product((0, 1), (0, 1))):
        return
    wide = np.zeros((len(kernel), 3, 6, 6), kernel.dtype)
    for (row, column), part in zip(offsets, np.split(kernel, 4, axis=1), strict=True):
        wide[:, :, row::2, column::2] = part
    constants[conv.input[1]].CopyFrom(numpy_helper.from_array(wide, conv.input[1]))
    conv.input[0] = graph.input[0].name
    del conv.attribute[:]
    conv.attribute.extend(
        helper.make_attribute(*each) for each in (("strides", [2, 2]), ("pads", [2] * 4))
    )
    while unused := _unused_nodes(graph):
        graph.node.remove(unused[0])


def _focus_offset(
    name: str,
    source: str,
    makers: dict[str, onnx.NodeProto],
    constants: dict[str, onnx.TensorProto],
) -> tuple[int, int]:
    """The row and the column at which `name` starts taking every second pixel; -1 if it does not."""
    starts = {}
    while (node := makers.get(name)) and node.op_type == "Slice":
        arguments = [numpy_helper.to_array(constants[i]) for i in node.input[1:] if i in constants]
        if [each.size for each in arguments] != [1] * 4 or arguments[3].item() != 2:
            break
        starts[arguments[2].item()], name = arguments[0].item(), node.input[0]
    return (starts.get(2, -1), starts.get(3, -1)) if name == source else (-1, -1)


def _unused_nodes(graph: onnx.GraphProto) -> list[onnx.NodeProto]:
    used = {name for node in graph.node for name in node.input} | {
        each.name for each in graph.output
    }
    return [node for node in graph.node if used.isdisjoint(node.output)]
