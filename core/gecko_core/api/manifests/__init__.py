"""Reads manifests from files, as `kubectl apply -f` would, for use without a cluster."""

import difflib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from gecko_core import urls
from gecko_core.api import Camera, EdgeModel, VideoQuery
from gecko_core.api.base import DNS_LABEL, Key, ObjectMeta
from gecko_core.api.credentials import Credentials, credentials_of
from gecko_core.api.flaws import flaws
from gecko_core.api.manifests import api_server
from gecko_core.api.manifests.documents import (
    MAX_FILE_BYTES,
    read_as_kubectl,
    read_limited,
    read_yaml,
)
from gecko_core.errors import InvalidInputError
from gecko_core.names import CREDENTIALS_LABEL, GROUP

__all__ = ["MAX_FILE_BYTES", "Manifests", "load_manifests", "read_limited", "read_yaml", "validate"]

M = TypeVar("M", bound=BaseModel)

_KINDS: dict[str, type[Camera | VideoQuery | EdgeModel]] = {
    "Camera": Camera,
    "VideoQuery": VideoQuery,
    "EdgeModel": EdgeModel,
}
_KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")
_BUILD_IT = "a Kustomization must be built first: pipe `kubectl kustomize {}` into `-f -`"
_PLAINLY = {
    "tuple_type": "must be a list",
    "dict_type": "must be a mapping",
    "model_type": "must be a mapping",
    "string_type": "must be text; put it in quotes",
}


@dataclass
class Manifests:
    cameras: dict[Key, Camera] = field(default_factory=dict)
    queries: dict[Key, VideoQuery] = field(default_factory=dict)
    models: dict[str, EdgeModel] = field(default_factory=dict)
    secrets: dict[Key, Credentials] = field(default_factory=dict)
    unlabelled: set[Key] = field(default_factory=set)
    """Secrets that an operator would not read."""
    nodes: dict[str, dict[str, Any]] = field(default_factory=dict)
    refusals: list[str] = field(default_factory=list)
    """For a cluster: what its API server would refuse. Those documents are left out."""
    doubts: list[str] = field(default_factory=list)
    """For a cluster: what it would take, but hardly as it was meant."""


def load_manifests(paths: Iterable[Path], *, for_cluster: bool = False) -> Manifests:
    """Reads files, folders and "-". Kinds that mean nothing to Gecko are passed over.

    `for_cluster` reads them as kubectl and the API server do, which take less than `gecko run`.
    """
    manifests = Manifests()
    for path in paths:
        for file in _files(path):
            try:
                _add_file(manifests, file, for_cluster)
            except InvalidInputError as error:
                raise InvalidInputError(f"{file}: {error}") from None
    return manifests


def validate(model: type[M], data: object, what: str) -> M:
    """`data` as a `model`, or one line on the first thing that is wrong with it."""
    try:
        result = model.model_validate(data, by_name=False)
    except ValidationError as error:
        problem = _explain(model, error)
    else:
        if not (flaw := next(flaws(result), None)):
            return result
        problem = str(flaw)
    raise InvalidInputError(": ".join(filter(None, (what, problem))))


def _explain(model: type[BaseModel], error: ValidationError) -> str:
    # A misspelt field is also a missing one, and the misspelling is the cause.
    first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    place = ".".join(map(str, first["loc"]))
    problem = first["msg"].removeprefix("Value error, ")
    if first["type"] == "extra_forbidden":
        near = difflib.get_close_matches(str(first["loc"][-1]), set(_field_names(model)), n=1)
        problem = "unknown field" + (f"; did you mean {near[0]!r}?" if near else "")
    elif first["type"] == "string_pattern_mismatch" and DNS_LABEL in problem:
        problem = "a name must be of a-z, 0-9 and '-', with a letter or a digit at each end"
    return ": ".join(filter(None, (place, _PLAINLY.get(first["type"], problem))))


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = sorted(
        each
        for each in path.iterdir()
        if (each.suffix in (".yaml", ".yml", ".json") or each.name in _KUSTOMIZATIONS)
        and not each.is_dir()
    )
    others = [each for each in files if each.name not in _KUSTOMIZATIONS]
    return [each for each in files if each in others or not _only_lists(each, others)]


def _only_lists(kustomization: Path, files: list[Path]) -> bool:
    """Whether a folder's files say the same without their Kustomization."""
    try:
        (body,) = read_yaml(kustomization)
        listed = {kustomization.parent / name for name in body["resources"]}
    except (InvalidInputError, KeyError, TypeError, ValueError):
        return False
    harmless = {"apiVersion", "kind", "metadata", "resources", "namespace", "commonAnnotations"}
    return listed == set(files) and body.keys() <= harmless


def _add_file(manifests: Manifests, file: Path, for_cluster: bool) -> None:
    def doubt(*parts: str) -> None:
        if not for_cluster:
            raise InvalidInputError(": ".join(parts))
        manifests.doubts.append(": ".join((str(file), *parts)))

    if file.name in _KUSTOMIZATIONS:
        raise InvalidInputError(_BUILD_IT.format(file.parent))
    for document in _objects(read_as_kubectl(file, doubt) if for_cluster else read_yaml(file)):
        metadata = document.get("metadata")
        name = metadata.get("name") if isinstance(metadata, dict) else None
        what = f"{document['kind']} {name}" if isinstance(name, str) else document["kind"]
        if for_cluster and (
            found := list(api_server.refusals(document, _KINDS.get(document["kind"])))
        ):
            manifests.refusals += [f"{file}: {what}: {each}" for each in found]
        else:
            _add(manifests, document, what, file.parent, partial(doubt, what))


def _objects(documents: list[Any]) -> Iterator[dict[str, Any]]:
    """The documents, with each List replaced by its items."""
    for document in documents:
        match document:
            case {"apiVersion": str(), "kind": str(kind)}:
                if kind == "List" or (kind not in _KINDS and "items" in document):
                    if not isinstance(items := document.get("items"), list | None):
                        raise InvalidInputError(f"{kind}: items: must be a list")
                    yield from _objects(items or [])
                else:
                    yield document
            case _:
                raise InvalidInputError("each document needs an apiVersion and a kind")


def _add(
    manifests: Manifests,
    document: dict[str, Any],
    what: str,
    folder: Path,
    doubt: Callable[[str], None],
) -> None:
    kind, metadata = document["kind"], document.get("metadata")
    group = document["apiVersion"].rpartition("/")[0]
    if kind in _KINDS:
        document = api_server.without_nulls(document, api_server.schema_of(_KINDS[kind]), doubt)
    match kind:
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
            _add_secret(manifests, document, what, doubt)
        case "Node" if not group:
            _add_once(manifests.nodes, validate(ObjectMeta, metadata, what).name, document, what)
        case "Kustomization" | "Component" if group == "kustomize.config.k8s.io":
            raise InvalidInputError(_BUILD_IT.format(folder))
        case _ if document["apiVersion"].startswith(GROUP) and kind != "StreamBinding":
            raise InvalidInputError(f"unknown kind {kind!r}: use Camera, VideoQuery or EdgeModel")


def _add_secret(
    manifests: Manifests, secret: dict[str, Any], what: str, doubt: Callable[[str], None]
) -> None:
    meta = validate(ObjectMeta, secret.get("metadata"), f"{what}: metadata")
    key = Key(meta.namespace, meta.name)
    if meta.labels.get(CREDENTIALS_LABEL) != "true":
        manifests.unlabelled.add(key)
    try:
        manifests.secrets[key] = credentials_of(secret)
        values = (secret.get("data") or {}) | (secret.get("stringData") or {})
    except (ValueError, TypeError, AttributeError):
        raise InvalidInputError(
            f"{what}: values must be text, in base64 under data; put a number in quotes"
        ) from None
    if values.get("password", "") is None:
        doubt("password: has no value; put one that starts with # in quotes")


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
