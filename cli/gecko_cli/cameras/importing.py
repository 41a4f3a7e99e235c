"""Turns the rows of a camera list into Cameras, with their passwords in Secrets."""

import io
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ruamel.yaml import YAML

from gecko_cli.cameras.camera_list import Entry
from gecko_core import urls
from gecko_core.api import Camera
from gecko_core.api.manifests import validate
from gecko_core.errors import InvalidInputError
from gecko_core.names import API_VERSION, CREDENTIALS_LABEL, GROUP, digest

Body = dict[str, Any]
_LOOKS_SECRET = re.compile(
    r"pass|pwd|secret|token|kennwort|credential|\bpin\b|\bkey\b", re.IGNORECASE
)
_SECRET_PARAMETER = re.compile(r"[?&;/_](password|passwd|pwd|pass|token|key)=", re.IGNORECASE)


@dataclass
class Imported:
    cameras: list[Body] = field(default_factory=list)
    secrets: list[Body] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def manifests_of(entries: Sequence[Entry], namespace: str | None) -> Imported:
    result, lines = Imported(), dict[str, int]()
    for heading in dict.fromkeys(
        name for each in entries for name in each.others if not _is_label(name)
    ):
        result.warnings.append(
            f"the column {heading!r} is left out, as it has no heading or may hold a secret"
        )
    for entry in entries:
        camera, secret = _manifests(entry, {"namespace": namespace} if namespace else {})
        name = camera["metadata"]["name"]
        if lines.setdefault(name, entry.line) != entry.line:
            raise InvalidInputError(
                f"lines {lines[name]} and {entry.line} both make a camera named {name}"
            )
        if _SECRET_PARAMETER.search(camera["spec"]["url"]):
            result.warnings.append(
                f"line {entry.line}: the URL itself seems to hold a secret, which stays in the Camera"
            )
        result.cameras.append(camera)
        result.secrets += [secret] if secret else []
    return result


def as_yaml(bodies: Sequence[Body]) -> str:
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style, yaml.width, yaml.version = (
        False,
        4096,
        (1, 1),
    )  # kubectl reads `no` and `0123` as 1.1 does
    yaml.representer.sort_base_mapping_type_on_output = False
    for body in bodies:
        yaml.dump(body, text)
    return re.sub(r"(?m)^%YAML 1\.1\n", "", text.getvalue())


def _manifests(entry: Entry, place: Body) -> tuple[Body, Body | None]:
    url, inside = _address(entry, "url")
    given = entry.fields.get("username"), entry.fields.get("password")
    clips, inside_clips = (
        _address(entry, "clips url") if "clips url" in entry.fields else (None, None)
    )
    username, password = (
        own or other for own, other in zip(given, inside or inside_clips or ("", ""), strict=True)
    )
    if password and not username:
        raise InvalidInputError(f"line {entry.line}: there is a password but no username")
    written = (
        entry.fields.get("name")
        or urls.printable(url).partition("://")[2]
        + re.sub(r"[?#].*", "", url)[len(urls.printable(url)) :]
    )
    name = _label(written)
    metadata: Body = {"name": name, **place}
    if labels := {
        _label(heading): _label(value)
        for heading, value in entry.others.items()
        if _is_label(heading)
    }:
        metadata["labels"] = labels
    if entry.fields.get("name", name) != name:
        metadata["annotations"] = {f"{GROUP}/listed-as": written}
    spec = (
        {"url": url}
        | ({"credentialsSecretRef": {"name": name}} if username else {})
        | ({"clips": {"url": clips}} if clips else {})
    )
    camera = {"apiVersion": API_VERSION, "kind": "Camera", "metadata": metadata, "spec": spec}
    validate(Camera, camera, f"line {entry.line}")
    secret = {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": name, **place, "labels": {CREDENTIALS_LABEL: "true"}},
        "stringData": {"username": username, "password": password},
    }
    return camera, secret if username else None


def _address(entry: Entry, column: str) -> tuple[str, tuple[str, str] | None]:
    url, credentials = urls.split_credentials(entry.fields.get(column, ""))
    if (scheme := urls.scheme(url)) not in ("rtsp", "rtsps", "http", "https"):
        raise InvalidInputError(
            f"line {entry.line}: the {column} must start with rtsp://, rtsps://, http:// or https://"
        )
    return scheme + url[len(scheme) :], credentials


def _is_label(heading: str) -> bool:
    return bool(heading) and not _LOOKS_SECRET.search(heading)


def _label(text: str) -> str:
    """Fit for a name and for a label. Text that loses letters gains a digest, so that it stays distinct."""
    letters = "".join(
        each
        for each in unicodedata.normalize("NFKD", text.casefold())
        if not unicodedata.combining(each)
    )
    plain = re.sub(r"[^a-z0-9]+", "-", letters).strip("-")
    if (
        plain
        and len(plain) <= 63
        and not any(each.isalnum() and not each.isascii() for each in letters)
    ):
        return plain
    return f"{plain[:54].rstrip('-')}-{digest(letters, length=8)}".lstrip("-")
