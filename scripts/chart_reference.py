"""Generates the chart's schema and docs/values.md from values.yaml: `make generate`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

VALUES = Path("charts/gecko/values.yaml")
_TYPES = {
    bool: "boolean",
    int: "number",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
}
_OPEN = ("resources", "edge")
"""Maps whose default shows only some of the keys that they take."""
_CHOICES = {
    "functions.knative": ["auto", True, False],
    "images.pullPolicy": ["Always", "IfNotPresent", "Never"],
}

Key = tuple[str, ...]


def generated_files(text: str) -> dict[Path, str]:
    values, notes = YAML(typ="safe").load(text), _notes(text)
    schema = _schema(values, (), notes)
    schema["properties"]["global"] = {"type": "object"}  # Helm adds it to a subchart's values
    rows = "".join(
        f"| `{'.'.join(key)}` | {default} | {notes.get(key, '')} |\n"
        for key, default in _rows(values, (), notes)
    )
    return {
        VALUES.with_name("values.schema.json"): json.dumps(schema, indent=2) + "\n",
        Path("docs/values.md"): (
            "# Chart values\n\nGenerated from `charts/gecko/values.yaml` by `make generate`. "
            "Helm refuses any other key.\n\n"
            f"| Value | Default | Meaning |\n|---|---|---|\n{rows}"
        ),
    }


def _notes(text: str) -> dict[Key, str]:
    """A key's note is the comment above it. Each level is indented by two spaces."""
    notes, path, comment = {}, [], []
    for line in filter(str.strip, text.splitlines()):
        if line.lstrip().startswith("#"):
            comment.append(line.lstrip("# "))
        else:
            path[(len(line) - len(line.lstrip())) // 2 :] = [line.strip().partition(":")[0]]
            notes[tuple(path)], comment = " ".join(comment), []
    return {key: note for key, note in notes.items() if note}


def _is_group(value: Any, key: Key) -> bool:
    return isinstance(value, dict) and bool(value) and not (key and key[-1] in _OPEN)


def _schema(value: Any, key: Key, notes: dict[Key, str]) -> dict[str, Any]:
    choices = _CHOICES.get(".".join(key))
    schema: dict[str, Any] = {"enum": choices} if choices else {"type": _TYPES[type(value)]}
    if key in notes:
        schema["description"] = notes[key]
    if _is_group(value, key):
        schema["additionalProperties"] = False
        schema["properties"] = {
            name: _schema(each, (*key, name), notes) for name, each in value.items()
        }
    return schema


def _rows(value: Any, key: Key, notes: dict[Key, str]) -> Iterator[tuple[Key, str]]:
    if not _is_group(value, key):
        yield key, f"`{json.dumps(value)}`"
        return
    if key in notes:
        yield key, ""
    for name, each in value.items():
        yield from _rows(each, (*key, name), notes)


if __name__ == "__main__":
    for path, content in generated_files(VALUES.read_text(encoding="utf-8")).items():
        path.write_text(content, encoding="utf-8")
