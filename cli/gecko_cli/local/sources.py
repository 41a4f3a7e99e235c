"""Turns `SOURCE... --find LABELS` into the manifests that would say the same."""

from collections.abc import Sequence
from pathlib import Path

from gecko_core import urls
from gecko_core.api import Camera, VideoQuery
from gecko_core.api.base import Key
from gecko_core.api.credentials import Credentials
from gecko_core.api.manifests import Manifests, validate
from gecko_core.errors import InvalidInputError
from gecko_core.names import slug


def manifests_for(sources: Sequence[str], find: Sequence[str]) -> Manifests:
    labels = [word.strip() for words in find for word in words.split(",") if word.strip()]
    if not labels:
        raise InvalidInputError("--find needs a label, such as person")
    manifests = Manifests()
    body = {
        "metadata": {"name": slug("-".join(labels))},
        "spec": {"objects": labels, "cameraSelector": {}},
    }
    query = validate(VideoQuery, body, "--find")
    manifests.queries[query.key] = query
    for source in sources:
        url, credentials = urls.split_credentials(source)
        stem = name = slug(
            urls.printable(url).split("://")[1] if urls.scheme(url) else Path(url).stem
        )
        twin = 1
        while Key("default", name) in manifests.cameras:
            name = f"{stem}-{(twin := twin + 1)}"
        spec = {"url": url} | ({"credentialsSecretRef": {"name": name}} if credentials else {})
        camera = validate(Camera, {"metadata": {"name": name}, "spec": spec}, urls.printable(url))
        manifests.cameras[camera.key] = camera
        if credentials:
            manifests.secrets[camera.key] = Credentials(
                username=credentials[0], password=credentials[1]
            )
    return manifests
