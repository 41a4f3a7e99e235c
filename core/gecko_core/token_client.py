"""HTTP calls that carry the pod's ServiceAccount token."""

from collections.abc import Generator
from pathlib import Path

import httpx


class _TokenFile(httpx.Auth):
    def __init__(self, path: Path) -> None:
        self._path = path

    def auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response, None]:
        # Each time, as the kubelet rotates it.
        token = self._path.read_text(encoding="ascii").strip()
        request.headers["Authorization"] = f"Bearer {token}"
        yield request


def client_for(url: str, token_file: Path) -> httpx.Client:
    headers = {"Content-Type": "application/json"}
    return httpx.Client(
        base_url=url, auth=_TokenFile(token_file), headers=headers, timeout=3, trust_env=False
    )
