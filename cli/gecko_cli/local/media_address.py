"""Where a run serves the snapshots and clips that its alerts link to."""

from typing import NamedTuple
from urllib.parse import SplitResult, urlsplit

from gecko_core.errors import InvalidInputError

_OWN_MACHINE = ("127.0.0.1", "localhost")


class MediaAddress(NamedTuple):
    url: str
    """What the links start with."""
    host: str
    port: int


def media_address(url: str | None, listen: str | None) -> MediaAddress | None:
    if url is None:
        if listen:
            raise InvalidInputError("--media-listen needs --media-url")
        return None
    url = url.strip().rstrip("/")
    public = _split(url)
    if not public or public.scheme not in ("http", "https"):
        raise InvalidInputError("--media-url must be a URL such as http://192.168.1.5:8082")
    if listen:
        own = _split(f"//{listen}")
        if not (own and own.hostname and own.port) or own.path:
            raise InvalidInputError("--media-listen must be an address and a port: 127.0.0.1:8082")
        return MediaAddress(url, own.hostname, own.port)
    if public.scheme == "https" or public.path:
        raise InvalidInputError(
            "a --media-url with https or a path needs a proxy; "
            "give --media-listen the address that the proxy forwards to"
        )
    host = public.hostname or ""
    everywhere = "::" if ":" in host else "0.0.0.0"
    return MediaAddress(url, host if host in _OWN_MACHINE else everywhere, public.port or 80)


def _split(url: str) -> SplitResult | None:
    try:
        parts = urlsplit(url)
        sound = parts.hostname and parts.port != 0 and not set(url) & set("@?# ")
    except ValueError:
        return None
    return parts if sound else None
