"""Turns `SOURCE... --find LABELS` into the manifests that would say the same."""

import os
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from urllib.parse import unquote

from gecko_core import urls
from gecko_core.api import Camera, VideoQuery
from gecko_core.api.base import Key
from gecko_core.api.camera import CameraSpec
from gecko_core.api.credentials import Credentials
from gecko_core.api.manifests import Manifests, validate
from gecko_core.errors import InvalidInputError
from gecko_core.names import slug
from gecko_edge.ingest.addresses import check_address
from gecko_edge.ingest.faults import SourceError


def manifests_for(
    sources: Sequence[str],
    find: Sequence[str],
    fps: float | None = None,
    target_accuracy: float | None = None,
    descriptions: Mapping[str, str] | None = None,
) -> Manifests:
    """`fps` is the rate of those sources that have no timestamps."""
    labels = [word.strip() for words in find for word in words.split(",") if word.strip()]
    if not labels:
        raise InvalidInputError("--find needs a label, such as person")
    manifests = Manifests()
    body = {
        "metadata": {"name": slug("-".join(labels))},
        "spec": {
            "objects": labels,
            "cameraSelector": {},
            "targetAccuracy": target_accuracy,
            "descriptions": descriptions or {},
        },
    }
    query = validate(VideoQuery, body, "--find and --describe" if descriptions else "--find")
    manifests.queries[query.key] = query
    for source in sources:
        url, credentials = _address(source)
        stem = name = slug(
            urls.printable(url).split("://")[1] if urls.scheme(url) else Path(url).absolute().stem
        )
        twin = 1
        while Key("default", name) in manifests.cameras:
            name = f"{stem}-{(twin := twin + 1)}"
        spec: dict[str, object] = {"url": url} | ({} if fps is None else {"fps": fps})
        if credentials:
            spec["credentialsSecretRef"] = {"name": name}
        camera = validate(Camera, {"metadata": {"name": name}, "spec": spec}, urls.printable(url))
        manifests.cameras[camera.key] = camera
        if credentials:
            manifests.secrets[camera.key] = Credentials(
                username=credentials[0], password=credentials[1]
            )
    return manifests


def date_recordings(manifests: Manifests, start: datetime) -> None:
    """A Camera that states a start of its own keeps it."""
    if all(urls.scheme(each.spec.url).startswith("rtsp") for each in manifests.cameras.values()):
        raise InvalidInputError("--start is for recordings, and no source is one")
    for key, camera in manifests.cameras.items():
        spec = validate(CameraSpec, {"start": start} | camera.spec.to_json(), "--start")
        manifests.cameras[key] = camera.model_copy(update={"spec": spec})


def _address(typed: str) -> tuple[str, tuple[str, str] | None]:
    """A path or a URL, and the login that was in it."""
    if os.path.exists(typed):  # noqa: PTH110 - Path.exists raises for a name that is too long
        return str(Path(typed).absolute()) if urls.is_mistyped(typed) else typed, None
    if urls.scheme(typed) == "file":
        return unquote(typed.partition("://")[2]), None
    url, credentials = urls.split_credentials(typed.strip())
    try:
        check_address(url)
    except SourceError as error:
        raise InvalidInputError(f"{urls.printable(url)}: {error}") from None
    return url, credentials
