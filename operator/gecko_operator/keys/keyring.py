"""Keeps the Secrets that the chart cannot make: a random value would differ at each rendering.

They have no owner, so they outlast an uninstall together with the data that they guard.
"""

import base64
import secrets
from collections.abc import Callable, Mapping
from datetime import datetime, timezone
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlsplit

from gecko_core.kube import ApiRefusedError, Kube
from gecko_core.security.tls import GRANT_KEY, KEY_PAIR, TRUSTED
from gecko_core.storage.object_store import FolderStore
from gecko_operator.cluster.kinds import CONFIG_MAPS, SECRETS
from gecko_operator.keys import certificates
from gecko_operator.settings import Settings

Data = dict[str, str]


class Keyring:
    def __init__(self, settings: Settings, kube: Kube, folder: Path) -> None:
        """`folder` is private to this process: OpenSSL reads keys only from files."""
        self._settings, self._kube, self._files = settings, kube, FolderStore(folder)
        self.key_pair_file = folder / KEY_PAIR
        self.grant_key, self.expires_s = b"", 0.0

    def refresh(self) -> None:
        """Makes or renews each Secret, and loads the keys. It blocks."""
        settings = self._settings
        if settings.s3_secret:
            self._keep(settings.s3_secret, _random("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"))
        if settings.learning:
            self.function_token()
        urls = settings.pods.operator_url, settings.pods.console_url
        hosts = [urlsplit(url).hostname or "" for url in urls]
        tls = self._keep(
            settings.tls_secret,
            lambda old: certificates.renewed(old, hosts, datetime.now(timezone.utc)),
        )
        trust = {
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {"name": settings.tls_secret},
            "data": {TRUSTED: tls[TRUSTED]},
        }
        self._kube.call(
            "PATCH",
            CONFIG_MAPS.path_in(settings.namespace, settings.tls_secret),
            trust,
            {"fieldManager": "gecko", "force": True},
        )
        self._files.put(KEY_PAIR, tls[KEY_PAIR].encode())
        self.grant_key = tls[GRANT_KEY].encode()
        self.expires_s = certificates.expiry(tls[KEY_PAIR]).timestamp()

    def function_token(self) -> str:
        """Read for each call, so that a new one takes effect at once."""
        assert self._settings.learning
        return self._keep(self._settings.learning.token_secret, _random("token"))["token"].strip()

    def _keep(self, name: str, wanted: Callable[[Mapping[str, str]], Data]) -> Data:
        namespace, secret = self._settings.namespace, None
        try:
            secret = self._kube.call("GET", SECRETS.path_in(namespace, name))
        except ApiRefusedError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
        stored = (secret or {}).get("data", {})
        old = {key: base64.b64decode(text).decode(errors="replace") for key, text in stored.items()}
        if (new := wanted(old)).items() <= old.items():
            return new
        if secret:
            self._kube.call("PUT", SECRETS.path_in(namespace, name), secret | {"stringData": new})
        else:
            body = {"metadata": {"name": name}, "stringData": new}
            self._kube.call("POST", SECRETS.path_in(namespace), body)
        return new


def _random(*keys: str) -> Callable[[Mapping[str, str]], Data]:
    return lambda old: {key: old.get(key) or secrets.token_hex(20) for key in keys}
