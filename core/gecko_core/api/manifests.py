"""Reads manifests from files, as `kubectl apply -f` would, for use without a cluster."""

import difflib
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from gecko_core import urls
from gecko_core.api import Camera, EdgeModel, VideoQuery
from gecko_core.api.base import Key, ObjectMeta
from gecko_core.api.credentials import Credentials, credentials_of
from gecko_core.errors import InvalidInputError
from gecko_core.names import CREDENTIALS_LABEL, GROUP

MAX_FILE_BYTES = 8 * 2**20
M = TypeVar("M", bound=BaseModel)


@dataclass
class Manifests:
    cameras: dict[Key, Camera] = field(default_factory=dict)
    queries: dict[Key, VideoQuery] = field(default_factory=dict)
    models: dict[str, EdgeModel] = field(default_factory=dict)
    secrets: dict[Key, Credentials] = field(default_factory=dict)
    unlabelled: set[Key] = field(default_factory=set)
    """Secrets that an operator would not read."""
    nodes: dict[str, dict[str, Any]] = field(default_factory=dict)


def load_manifests(paths: Iterable[Path]) -> Manifests:
    """Reads files, folders and "-". Kinds that mean nothing to Gecko are passed over."""
    manifests = Manifests()
    for path in paths:
        for file in _files(path):
            try:
                for document in read_yaml(file):
                    _add(manifests, document, file.parent)
            except InvalidInputError as error:
                raise InvalidInputError(f"{file}: {error}") from None
    return manifests


def read_limited(file: Path) -> bytes:
    try:
        with sys.stdin.buffer if str(file) == "-" else file.open("rb") as stream:
            content = stream.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InvalidInputError(error.strerror) from None
    if len(content) > MAX_FILE_BYTES:
        raise InvalidInputError(f"larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")
    return content


def read_yaml(file: Path) -> list[Any]:
    content = read_limited(file)
    try:
        return [each for each in YAML(typ="safe", pure=True).load_all(content) if each is not None]
    except MarkedYAMLError as error:
        # The whole message would quote the line, and a duplicate's values: either may be a password.
        problem = str(error.problem).split(" with value ")[0]
        raise InvalidInputError(f"line {error.problem_mark.line + 1}: {problem}") from None
    except (YAMLError, ValueError, RecursionError) as error:
        raise InvalidInputError(f"not YAML in UTF-8: {str(error).splitlines()[0]}") from None


def validate(model: type[M], data: object, what: str) -> M:
    """`data` as a `model`, or one line on the first thing that is wrong with it."""
    try:
        return model.model_validate(data, by_name=False)
    except ValidationError as error:
        # A misspelt field is also a missing one, and the misspelling is the cause.
        first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    place = ".".join(map(str, first["loc"]))
    problem = first["msg"].removeprefix("Value error, ")
    if first["type"] == "extra_forbidden":
        near = difflib.get_close_matches(str(first["loc"][-1]), set(_field_names(model)), n=1)
        problem = "unknown field" + (f"; did you mean {near[0]!r}?" if near else "")
    raise InvalidInputError(": ".join(filter(None, (what, place, problem))))


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return sorted(each for each in path.iterdir() if each.suffix in (".yaml", ".yml", ".json"))


def _add(manifests: Manifests, document: Any, folder: Path) -> None:
    if not isinstance(document, dict) or not {"kind", "apiVersion"} <= document.keys():
        raise InvalidInputError("each document needs an apiVersion and a kind")
    kind, metadata = document["kind"], document.get("metadata")
    what = f"{kind} {metadata.get('name', '') if isinstance(metadata, dict) else ''}".strip()
    match kind:
        case "List":
            for item in document.get("items") or ():
                _add(manifests, item, folder)
        case "Camera":
            camera = _beside(folder, validate(Camera, document, what))
            _add_once(manifests.cameras, camera.key, camera, what)
        case "VideoQuery":
            query = validate(VideoQuery, document, what)
            _add_once(manifests.queries, query.key, query, what)
        case "EdgeModel":
            model = validate(EdgeModel, document, what)
            _add_once(manifests.models, model.name, model, what)
        case "Secret":
            meta = validate(ObjectMeta, metadata, what)
            if meta.labels.get(CREDENTIALS_LABEL) != "true":
                manifests.unlabelled.add(Key(meta.namespace, meta.name))
            try:
                manifests.secrets[Key(meta.namespace, meta.name)] = credentials_of(document)
            except (ValueError, TypeError, AttributeError):
                raise InvalidInputError(
                    f"{what}: values must be text, in base64 under data"
                ) from None
        case "Node":
            _add_once(manifests.nodes, validate(ObjectMeta, metadata, what).name, document, what)
        case _ if str(document["apiVersion"]).startswith(GROUP) and kind != "StreamBinding":
            raise InvalidInputError(f"unknown kind {kind!r}: use Camera, VideoQuery or EdgeModel")


def _add_once(found: dict[Any, Any], key: object, value: object, what: str) -> None:
    if key in found:
        raise InvalidInputError(f"{what} is defined twice")
    found[key] = value


def _beside(folder: Path, camera: Camera) -> Camera:
    """A relative path starts at the manifest, wherever the command runs."""
    if urls.scheme(camera.spec.url):
        return camera
    spec = camera.spec.model_copy(update={"url": str(folder / camera.spec.url)})
    return camera.model_copy(update={"spec": spec})


def _field_names(annotation: Any) -> Iterator[str]:
    for name, info in getattr(annotation, "model_fields", {}).items():
        yield info.alias or name
        yield from _field_names(info.annotation)
    for argument in get_args(annotation):
        yield from _field_names(argument)
