"""Opens a large pretrained model: from the zoo if it was pushed there, and otherwise by its name."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from gecko_core.storage.zoo import Zoo, layout

T = TypeVar("T")


def open_pretrained(zoo: Zoo, cache: Path, name: str, load: Callable[[str], T]) -> T:
    """`load` takes a name, a folder or an ONNX file."""
    if not (keys := zoo.store.keys(layout.golden(name))):
        return load(name)
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as folder:
        files = [Path(folder, key.rsplit("/", 1)[1]) for key in keys]
        for key, file in zip(keys, files, strict=True):
            file.write_bytes(stored.content if (stored := zoo.store.get(key)) else b"")
        return load(str(files[0]) if files[0].suffix == ".onnx" else folder)
