"""Reads an ONNX file that may come from anyone. Nothing in it is run, and no other file is opened."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import onnx
from google.protobuf.message import DecodeError, Message
from onnx import numpy_helper

from gecko_core.errors import ModelError
from gecko_core.vision.detectors import check_size, yolox
from gecko_core.vision.labels import MAX_CLASSES, MAX_LABEL_LENGTH

_NAME_KEYS = "names", "classes", "class_names", "labels", "id2label"
_LONGEST_METADATA = 200_000


@dataclass(frozen=True)
class ModelFile:
    path: Path
    model: onnx.ModelProto
    yolox_px: int | None
    """Set if the graph is YOLOX's own export. It now takes any batch and size, but was made for this one."""

    @classmethod
    def read(cls, path: Path) -> "ModelFile":
        check_size(path)
        try:
            model = onnx.load_model_from_string(path.read_bytes())
        except OSError as error:
            raise ModelError(f"model {path}: {error.strerror}") from None
        except DecodeError:
            model = onnx.ModelProto()
        if not (model.graph.input and model.graph.output and model.opset_import):
            raise ModelError(f"model {path} is not an ONNX file, or is damaged or cut short")
        if any(each.data_location == each.EXTERNAL for each in _tensors(model)):
            raise ModelError(
                f"model {path} points at data outside itself; export it as a single file"
            )
        return cls(path, model, yolox.rewrite(model.graph))

    def refusal(self, cause: str) -> ModelError:
        return ModelError(f"model {self.path} {cause}")

    @property
    def content(self) -> bytes:
        content: bytes = self.model.SerializeToString()
        return content

    @cached_property
    def metadata(self) -> dict[str, str]:
        return {each.key: each.value for each in self.model.metadata_props}

    def names(self) -> tuple[str, ...]:
        """The classes that it names, if any."""
        if not (key := next((each for each in _NAME_KEYS if each in self.metadata), None)):
            return ()
        names = self._literal(key)
        if isinstance(names, dict):
            numbered = {str(number): name for number, name in names.items()}
            names = [numbered.get(str(number)) for number in range(len(names))]
        if not isinstance(names, list | tuple) or not all(map(_is_label, names)):
            raise self.refusal(
                f"has no list of names of up to {MAX_LABEL_LENGTH} characters in its metadata "
                f"{key!r}; state its classes"
            )
        if len(names) > MAX_CLASSES:
            raise self.refusal(f"has {len(names)} classes, and the limit is {MAX_CLASSES}")
        return tuple(str(each).strip() for each in names)

    def numbers(self, key: str) -> list[int]:
        """The positive whole numbers that a key of its metadata holds."""
        value = self._literal(key)
        values = value if isinstance(value, list | tuple) else [value]
        return [each for each in values if isinstance(each, int) and each > 0]

    def ranked_class_count(self) -> int | None:
        """A graph that gives final boxes ranks all pairs of box and class, and divides the ranks by this."""
        ranks = {node.output[1] for node in self.model.graph.node if node.op_type == "TopK"}
        for node in reversed(self.model.graph.node):
            if node.op_type in ("Div", "Mod") and node.input[0] in ranks:
                count = self._constant(node.input[1])
                return int(count) if count and count >= 1 else None
        return None

    def output_step(self) -> float:
        """How far apart the values of its first output are, if that is quantised."""
        output = self.model.graph.output[0].name
        for node in self.model.graph.node:
            if node.op_type == "DequantizeLinear" and output in node.output:
                return self._constant(node.input[1]) or 0
        return 0

    def _constant(self, name: str) -> float | None:
        graph = self.model.graph
        tensors = [each for each in graph.initializer if each.name == name] + [
            node.attribute[0].t
            for node in graph.node
            if node.op_type == "Constant" and name in node.output
        ]
        values = [numpy_helper.to_array(each) for each in tensors if each.data_type]
        return float(values[0].item()) if values and values[0].size == 1 else None

    def _literal(self, key: str) -> Any:
        """Exporters write Python's literals, or JSON that reads the same."""
        try:
            return ast.literal_eval(self.metadata.get(key, "")[:_LONGEST_METADATA])
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return None


def _is_label(name: object) -> bool:
    text = str(name).strip()
    return isinstance(name, str | int) and 0 < len(text) <= MAX_LABEL_LENGTH and text.isprintable()


def _tensors(message: Message) -> Iterator[onnx.TensorProto]:
    """Also those in attributes, subgraphs and functions."""
    for field, value in message.ListFields():
        if field.message_type:
            for each in [value] if isinstance(value, Message) else value:
                yield from [each] if isinstance(each, onnx.TensorProto) else _tensors(each)
