"""What the API server does to a manifest that the models do not: nulls, exact types and metadata.

The models take `"60"` for a number and any text for a label, and `gecko run` always has.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from gecko_core.api import AnyResource
from gecko_core.api.base import DNS_LABEL
from gecko_core.api.crds import Schema, structural_schema

_WORD = "[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
_WORD_RULE = "up to 63 of A-Z, a-z, 0-9, '-', '_' and '.', with a letter or a digit at each end"
_PREFIX = rf"(?=[^/]{{1,253}}/){DNS_LABEL}(\.{DNS_LABEL})*/"
_KEY = re.compile(f"({_PREFIX})?{_WORD}")
_SECRET_KEY = re.compile(r"(?!\.$|\.\.)[-._A-Za-z0-9]{1,253}")
_BASE64 = re.compile("([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")
_MAX_ANNOTATION_BYTES = 256 * 2**10
_CEL_MATCH = re.compile(r"self\.matches\('([^'\\]*)'\)")

_CORE_KINDS = (
    "Binding", "ComponentStatus", "ConfigMap", "Endpoints", "Event", "LimitRange", "Namespace",
    "Node", "PersistentVolume", "PersistentVolumeClaim", "Pod", "PodTemplate",
    "ReplicationController", "ResourceQuota", "Secret", "Service", "ServiceAccount",
)  # fmt: skip

_TEXTS: Schema = {"type": "object", "additionalProperties": {"type": "string"}}
_METADATA: Schema = {
    "type": "object",
    "properties": {
        "name": {"type": "string"},
        "namespace": {"type": "string"},
        "labels": _TEXTS,
        "annotations": _TEXTS,
    },
}
_TYPES: dict[str, tuple[tuple[type, ...], str]] = {
    "string": ((str,), "text"),
    "integer": ((int,), "a whole number"),
    "number": ((int, float), "a number"),
    "boolean": ((bool,), "true or false"),
    "array": ((list,), "a list"),
    "object": ((dict,), "a mapping"),
}


@cache
def schema_of(kind: type[AnyResource]) -> Schema:
    schema = structural_schema(kind)
    del schema["properties"]["metadata"]  # the API server has its own rules for that
    return schema


def without_nulls(value: Any, schema: Schema, warn: Callable[[str], None], place: str = "") -> Any:
    """A field with no value, such as a bare `sinks:`, counts as left out."""
    if isinstance(value, list) and "items" in schema:
        return [
            without_nulls(each, schema["items"], warn, f"{place}{index}.")
            for index, each in enumerate(value)
        ]
    if not isinstance(value, dict):
        return value
    kept = {}
    for name, each in value.items():
        field = _field(schema, name)
        if each is not None or not field:
            kept[name] = without_nulls(each, field, warn, f"{place}{name}.")
        elif "additionalProperties" in schema:  # a selector that loses a label matches more
            warn(f"{place}{name}: has no value, so a cluster would ignore it")
    return kept


def refusals(document: dict[str, Any], kind: type[AnyResource] | None) -> Iterator[str]:
    """Why the API server would refuse a document, whatever the models say of it."""
    metadata = document.get("metadata")
    if wrong := list(_against_schema(metadata, _METADATA, "metadata")):
        yield from wrong
    elif metadata:
        yield from _of_labels(metadata.get("labels") or {})
        yield from _of_annotations(metadata.get("annotations") or {})
    if kind:
        yield from _against_schema(document.get("spec"), _field(schema_of(kind), "spec"), "spec")
    elif "/" not in document["apiVersion"]:
        if document["apiVersion"] != "v1" or document["kind"] not in _CORE_KINDS:
            yield f"there is no kind {document['kind']!r} in apiVersion {document['apiVersion']!r}"
        elif document["kind"] == "Secret":
            yield from _of_secret(document)


def _field(schema: Schema, name: str) -> Schema:
    field: Schema = schema.get("properties", {}).get(name, schema.get("additionalProperties", {}))
    return field


def _against_schema(value: Any, schema: Schema, place: str) -> Iterator[str]:
    if value is None or not schema:
        return
    types, wanted = _TYPES[schema["type"]]
    if type(value) not in types:
        yield f"{place}: must be {wanted}{_hint(value, schema['type'])}"
    elif isinstance(value, dict):
        for name, each in value.items():
            yield from _against_schema(each, _field(schema, name), f"{place}.{name}")
    elif isinstance(value, list):
        for index, each in enumerate(value):
            yield from _against_schema(each, schema["items"], f"{place}.{index}")
    elif schema["type"] == "integer" and abs(value) >= 2**63:
        yield f"{place}: is too large"
    elif isinstance(value, str):
        # Rules of this form have no twin in Python, as they hold only in a cluster.
        for rule in schema.get("x-kubernetes-validations", ()):
            if (pattern := _CEL_MATCH.fullmatch(rule["rule"])) and not re.search(pattern[1], value):
                yield f"{place}: in a cluster, it {rule['message']}"


def _hint(value: object, wanted: str) -> str:
    if wanted == "string" and isinstance(value, int | float):
        read = str(value).lower() if isinstance(value, bool) else "a number"
        return f", but kubectl reads it as {read}; put it in quotes"
    return (
        ", with no quotes" if isinstance(value, str) and wanted not in ("array", "object") else ""
    )


def _of_labels(labels: dict[str, str | None]) -> Iterator[str]:
    for key, value in labels.items():
        if not _KEY.fullmatch(key):
            yield f"metadata.labels: the key {key!r} must be {_WORD_RULE}"
        elif value and not re.fullmatch(_WORD, value):
            yield f"metadata.labels.{key}: a value must be {_WORD_RULE}"


def _of_annotations(annotations: dict[str, str | None]) -> Iterator[str]:
    for key in annotations:
        if not _KEY.fullmatch(key.lower()):
            yield f"metadata.annotations: the key {key!r} must be {_WORD_RULE}"
    size = sum(len(f"{key}{value or ''}".encode()) for key, value in annotations.items())
    if size > _MAX_ANNOTATION_BYTES:
        yield f"metadata.annotations: larger than the limit of {_MAX_ANNOTATION_BYTES // 2**10} KiB"


def _of_secret(secret: dict[str, Any]) -> Iterator[str]:
    known = {"apiVersion", "kind", "metadata", "data", "stringData", "type", "immutable"}
    yield from (f"{name}: unknown field" for name in secret if name not in known)
    for field in ("data", "stringData"):
        if wrong := list(_against_schema(secret.get(field), _TEXTS, field)):
            yield from wrong
            continue
        for key, text in (secret.get(field) or {}).items():
            if not _SECRET_KEY.fullmatch(key):
                yield f"{field}: a key may hold only A-Z, a-z, 0-9, '-', '_' and '.'"
            elif field == "data" and not _BASE64.fullmatch(re.sub("[\r\n]", "", text or "")):
                yield f"data.{key}: must be base64; plain text goes under stringData"
