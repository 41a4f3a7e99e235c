"""Turns the rows of a camera list into Cameras, with their passwords in Secrets."""

import io
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from ruamel.yaml import YAML

from gecko_cli.cameras.camera_list import Entry
from gecko_core import urls
from gecko_core.api import Camera
from gecko_core.api.manifests import validate
from gecko_core.errors import HIDDEN, InvalidInputError, redact
from gecko_core.names import API_VERSION, CREDENTIALS_LABEL, GROUP, digest

Body = dict[str, Any]
_TELLING_LENGTH = 6
_LOOKS_SECRET = re.compile(
    r"pass|pwd|secret|token|credential|\bpin\b|\bkey\b|\bpw\b"
    r"|kennwort|wachtwoord|contrase|senha|lösenord|hasło|heslo|пароль|密码|密碼|パスワード",
    re.IGNORECASE,
)
# A value ends at the next parameter, which XMEye recorders join with "_".
_PARAMETER = r"([?&;/_](?:{})=)(.+?)(?=[&;][\w.]+=|_(?:password|channel)=|$)"
_USERNAME_PARAMETER = re.compile(_PARAMETER.format("user(?:name)?|usr|loginuse"), re.IGNORECASE)
_PASSWORD_PARAMETER = re.compile(_PARAMETER.format("pass(?:word|wd)?|pwd?|loginpas"), re.IGNORECASE)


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
        addresses = camera["spec"]["url"], camera["spec"].get("clips", {}).get("url", "")
        if any(_holds_secret(_PASSWORD_PARAMETER.sub("", each), "") for each in addresses):
            result.warnings.append(
                f"line {entry.line}: the URL itself seems to hold a secret, which stays in the Camera"
            )
        result.warnings += [
            f"line {entry.line}: the cell under {heading!r} is left out, as it may hold a secret"
            for heading in entry.others
            if _is_label(heading) and _label(heading) not in camera["metadata"].get("labels", {})
        ]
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
    if any(each and each[1] not in ("", password) for each in (inside, inside_clips)) and (
        urls.PASSWORD in url + (clips or "")
    ):
        raise InvalidInputError(f"line {entry.line}: it gives two different passwords")
    listed = entry.fields.get("name", "")
    if _holds_secret(listed, ""):  # an address, pasted in the wrong column
        listed = ""
    written = listed or redact(re.sub(r"[?#].*", "", url)).partition("://")[2]
    name = _label(written)
    metadata: Body = {"name": name, **place}
    if labels := {
        _label(heading): _label(value)
        for heading, value in entry.others.items()
        if _is_label(heading) and not _holds_secret(value, password)
    }:
        metadata["labels"] = labels
    if listed not in ("", name):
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
    if (scheme := urls.scheme(url)) not in urls.CAMERA_SCHEMES:
        raise InvalidInputError(
            f"line {entry.line}: the {column} must start with rtsp://, rtsps://, http:// or https://"
        )
    if urls.printable(url).endswith(HIDDEN):
        raise InvalidInputError(f"line {entry.line}: the {column} has no valid host and port")
    url = scheme + url[len(scheme) :]
    if (password := _PASSWORD_PARAMETER.search(url)) and password[2] != urls.PASSWORD:
        if credentials and credentials[1] != unquote(password[2]):
            raise InvalidInputError(f"line {entry.line}: it gives two different passwords")
        username = _USERNAME_PARAMETER.search(url)
        credentials = credentials or (
            unquote(username[2]) if username else "",
            unquote(password[2]),
        )
        url = _PASSWORD_PARAMETER.sub(rf"\g<1>{urls.PASSWORD}", url)
    return url, credentials


def _holds_secret(text: str, password: str) -> bool:
    """A short password, such as 1, is found in innocent text too."""
    return redact(text) != text or (len(password) >= _TELLING_LENGTH and password in text)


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
