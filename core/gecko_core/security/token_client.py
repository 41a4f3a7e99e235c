"""Calls to the operator and the console, which carry the pod's ServiceAccount token."""

from pathlib import Path

import httpx

from gecko_core.security.tls import TRUSTED, TrustStore


def client_for(url: str, token_file: Path) -> httpx.Client:
    """The certificates to trust lie beside the token. Both are read for each call, as both rotate."""
    trust = TrustStore(token_file.with_name(TRUSTED))

    def prove(request: httpx.Request) -> httpx.Request:
        if request.url.scheme == "https":
            trust.refresh()
        request.headers["Authorization"] = f"Bearer {token_file.read_text('ascii').strip()}"
        return request

    return httpx.Client(
        base_url=url,
        auth=prove,
        verify=trust.context,
        headers={"Content-Type": "application/json"},
        timeout=3,
        trust_env=False,
    )
