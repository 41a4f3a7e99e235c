"""Keeps a wrong password from locking Gecko out, and tells it from a login that was never sent.

Cameras and recorders bar a client's address after a few wrong passwords: Hikvision's do so for half
an hour. They count by account, so refusals are counted here across streams and connections.
"""

import http.client
import re
import socket
import ssl
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from gecko_core import urls
from gecko_core.api.credentials import Credentials
from gecko_core.errors import redact
from gecko_core.names import digest
from gecko_edge.ingest.faults import SourceError

MAX_REFUSALS = 2
PAUSE_S = 1800.0
_TURN_S = 2.0  # a refusal is quick, and a host that is silent must not hold up its other streams
_ANSWER_S = 3.0
_ANSWERABLE = ("md5", "md5-sess")


@dataclass
class _Account:
    """One user name and password at one host and port. Its streams are known by their URLs."""

    refusals: Counter[str] = field(default_factory=Counter)
    admitted: set[str] = field(default_factory=set)
    refused_s: float = 0.0
    turn: threading.Lock = field(default_factory=threading.Lock)

    def is_spent(self, url: str) -> bool:
        """While one stream is admitted the password is right, and another only lacks a permission."""
        return self.refusals[url] >= MAX_REFUSALS or (
            not self.admitted and len(self.refusals) >= MAX_REFUSALS
        )


class LoginGuard:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._accounts: dict[str, _Account] = {}

    @contextmanager
    def attempt(self, url: str, credentials: Credentials | None) -> Iterator[None]:
        """Around the opening of a connection. During a pause it fails without connecting."""
        if not urls.scheme(url) or (not credentials and redact(url) == url):
            yield
            return
        login = (credentials.username, credentials.password) if credentials else url
        account = self._accounts.setdefault(digest(urls.printable(url), login), _Account())
        # Until the password has proved right, a recorder's streams try it one after another.
        has_turn = not account.admitted and account.turn.acquire(timeout=_TURN_S)
        try:
            if account.is_spent(url) and self._clock() < account.refused_s + PAUSE_S:
                raise _paused()
            with self._counted(account, url):
                yield
        finally:
            if has_turn:
                account.turn.release()

    @contextmanager
    def _counted(self, account: _Account, url: str) -> Iterator[None]:
        try:
            yield
        except SourceError as error:
            if error.fault.reason == "Unauthorized":
                if url in account.admitted:  # the password has been changed
                    account.admitted.clear()
                account.refusals[url] += 1
                account.refused_s = self._clock()
            raise
        account.admitted.add(url)
        del account.refusals[url]


def _paused() -> SourceError:
    return SourceError(
        "Unauthorized",
        "the camera refused the user name and password; so that it does not lock Gecko out, they "
        f"are tried only every {PAUSE_S / 60:.0f} minutes, or when they change",
    )


def unanswerable_challenge(url: str, options: Mapping[str, str]) -> SourceError | None:
    """Asks the camera, without a login, how it wants one. `options` are those that FFmpeg had."""
    try:
        ask = _rtsp_challenges if urls.scheme(url).startswith("rtsp") else _http_challenges
        challenges = [each.strip() for each in ask(url, options)]
    except (OSError, ValueError, http.client.HTTPException):
        return None
    kinds = [each.partition(" ")[0].lower() for each in challenges]
    if "digest" in kinds:  # FFmpeg heeds only the last of these, and prefers it to Basic
        last = dict(zip(kinds, challenges, strict=True))["digest"]
        named = re.search(r'algorithm="?([\w-]{1,20})', last, re.IGNORECASE)
        if not named or named[1].lower() in _ANSWERABLE:
            return None
        wanted = f"a {named[1]} digest"
    elif not kinds or "basic" in kinds:
        return None
    else:
        wanted = "neither a Basic nor a Digest login"
    return SourceError(
        "UnsupportedAuthentication",
        f"the camera asks for {wanted}, so no password was sent; "
        "in its settings, choose digest authentication with MD5 alone",
    )


def _rtsp_challenges(url: str, options: Mapping[str, str]) -> list[str]:
    parts, secure = urlsplit(url), urls.scheme(url) == "rtsps"
    address = parts.hostname, parts.port or (322 if secure else 554)
    with (
        socket.create_connection(address, _ANSWER_S) as plain,
        _tls(options).wrap_socket(plain, server_hostname=parts.hostname)
        if secure
        else plain as connection,
        connection.makefile("rb") as answer,
    ):
        connection.sendall(f"DESCRIBE {parts.geturl()} RTSP/1.0\r\nCSeq: 1\r\n\r\n".encode())
        answer.readline(1024)
        return http.client.parse_headers(answer).get_all("WWW-Authenticate") or []


def _http_challenges(url: str, options: Mapping[str, str]) -> list[str]:
    import httpx  # slow to import, and needed only once a camera has refused a login

    try:
        with httpx.stream(
            "GET",
            url,
            proxy=options.get("http_proxy"),
            verify=_tls(options),
            timeout=_ANSWER_S,
            trust_env=False,
        ) as answer:
            return answer.headers.get_list("WWW-Authenticate")
    except (httpx.HTTPError, httpx.InvalidURL):
        return []


def _tls(options: Mapping[str, str]) -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=options.get("ca_file"))
    if options.get("tls_verify") == "0":
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context
