"""Small ONNX files in the layouts of exporters whose real files the test data lacks."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

PICTURE = {"images": (np.float32, (1, 3, 64, 64))}


def write(path, outputs, inputs=PICTURE, **metadata):
    """It gives these `outputs`, whatever it is shown."""

    def described(name, dtype, shape):
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        return helper.make_tensor_value_info(name, kind, shape)

    graph = helper.make_graph(
        [
            helper.make_node("Constant", [], [name], value=numpy_helper.from_array(each))
            for name, each in outputs.items()
        ],
        "export",
        [described(name, *each) for name, each in inputs.items()],
        [described(name, each.dtype, each.shape) for name, each in outputs.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=7)
    helper.set_model_props(model, metadata)
    onnx.save(model, path)
    return path


def table(rows, first, rest=None):
    """`(1, rows, columns)`, with this first row. The others are `rest`, or its box with no score."""
    values = np.tile(np.float32(rest or [*first[:4], *[0] * len(first[4:])]), (1, rows, 1))
    values[0, 0] = first
    return values


def one_hot(count, index, high=0.9, low=0):
    return [high if each == index else low for each in range(count)]


def edited(source, path, change):
    model = onnx.load(source)
    change(model)
    path.write_bytes(model.SerializeToString())
    return path
