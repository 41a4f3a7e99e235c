"""TLS between Gecko's parts, from files that the kubelet replaces while the process runs."""

import ssl
from functools import lru_cache
from pathlib import Path

PORT = 8443
KEY_PAIR, TRUSTED, GRANT_KEY = "tls.pem", "ca.crt", "grant.key"
"""The keys of the operator's Secret. Model pods get only the second, from a ConfigMap."""


def server_context(key_pair: Path) -> ssl.SSLContext:
    """Each new connection gets the certificate that the file holds by then."""

    @lru_cache(maxsize=1)
    def context_for(_content: bytes) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.minimum_version = ssl.TLSVersion.TLSv1_3
        context.load_cert_chain(key_pair)
        return context

    def greet(connection: ssl.SSLSocket | ssl.SSLObject, *_: object) -> None:
        connection.context = context_for(key_pair.read_bytes())

    first = context_for.__wrapped__(b"")
    first.sni_callback = greet
    return first


class TrustStore:
    """A client's context, which trusts the file's certificates and no others."""

    def __init__(self, trusted: Path) -> None:
        self._path, self._loaded = trusted, ""
        self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

    def refresh(self) -> None:
        if (content := self._path.read_text("ascii")) != self._loaded:
            self.context.load_verify_locations(cadata=content)
            self._loaded = content
