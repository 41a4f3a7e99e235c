"""CloudEvents over HTTP, in structured mode, signed as Standard Webhooks are."""

import base64
import binascii
import hmac
import time
import urllib.request
from collections.abc import Callable, Iterator, Sequence

import httpx

from gecko_console.delivery.transport import TIMEOUT_S, explain, tls_context
from gecko_core.api.credentials import Credentials
from gecko_core.errors import FaultError
from gecko_core.messages import Fault
from gecko_core.protocol.console_sync import SinkAssignment
from gecko_core.protocol.events import Event

_MAX_REDIRECTS = 3
_KEEPS_THE_BODY = (httpx.codes.TEMPORARY_REDIRECT, httpx.codes.PERMANENT_REDIRECT)
_MAX_ANSWER_BYTES = 65536
_SIGN_IN = (401, 403, 407)
_ADDRESS = (404, 405, 410, 421)
_NOT_NOW = (402, 408, 423, 425, 429)
_NOT_ABOUT_THE_EVENT = (*_SIGN_IN, *_ADDRESS, *_NOT_NOW)
"""The next event would fare no better, so all wait until the receiver is mended."""


class WebhookTransport:
    def __init__(self, assignment: SinkAssignment, addresses: Callable[[str], list[str]]) -> None:
        assert assignment.sink.webhook
        try:
            self._url = httpx.URL(assignment.sink.webhook.url)
        except (httpx.InvalidURL, ValueError):
            raise FaultError("UnknownHost", "the URL is not valid") from None
        self._addresses, self._credentials = (
            addresses,
            assignment.credentials or Credentials(username="", password=""),
        )
        self._key = _signing_key(self._credentials.signing_key)
        self._context = tls_context(assignment.sink.tls)
        self._clients: dict[tuple[str, str], httpx.Client] = {}

    def prepare(self) -> None:
        pass

    def send(self, events: Sequence[Event]) -> Iterator[Fault | None]:
        return map(self._deliver, events)

    def close(self) -> None:
        while self._clients:
            self._clients.popitem()[1].close()

    def _deliver(self, event: Event) -> Fault | None:
        body, url = event.to_line().encode(), self._url
        for _ in range(_MAX_REDIRECTS + 1):
            own = (url.scheme, url.netloc) == (self._url.scheme, self._url.netloc)
            headers = self._signature(event.id, body) | (self._authorization() if own else {})
            response = self._post(
                url, body, headers | {"Content-Type": "application/cloudevents+json; charset=utf-8"}
            )
            if response.is_success:
                return None
            status = response.status_code
            answered = f"the receiver answered HTTP {status}"
            if response.is_client_error and status not in _NOT_ABOUT_THE_EVENT:
                return Fault(reason="EventRefused", message=answered)
            if status not in _KEEPS_THE_BODY or "Location" not in response.headers:
                raise FaultError("Unauthorized" if status in _SIGN_IN else "Refused", answered)
            following = url.join(response.headers["Location"])
            if following.scheme not in ("https", url.scheme):
                raise FaultError("Refused", "the receiver redirects to a scheme that is less safe")
            url = following
            self.close()
        raise FaultError("Refused", "the receiver redirects too often")

    def _post(self, url: httpx.URL, body: bytes, headers: dict[str, str]) -> httpx.Response:
        """To the address that was judged, so that a second look-up cannot give another."""
        host, failure = url.raw_host.decode(), None
        addresses, proxy = self._addresses(host), _proxy_for(url)
        if (url.scheme, host) not in self._clients:
            self._clients[url.scheme, host] = httpx.Client(
                verify=self._context, timeout=TIMEOUT_S, trust_env=False, proxy=proxy
            )
        for address in [host] if proxy else addresses:
            try:
                with self._clients[url.scheme, host].stream(
                    "POST",
                    url.copy_with(host=address),
                    content=body,
                    headers=headers | {"Host": url.netloc.decode()},
                    extensions={} if proxy else {"sni_hostname": host},
                ) as response:
                    _drain(response)
                    return response
            except (httpx.ConnectError, httpx.ConnectTimeout) as error:
                failure = error
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                raise explain(error) from None
        raise explain(failure or OSError())

    def _signature(self, id_: str, body: bytes) -> dict[str, str]:
        now = str(int(time.time()))
        headers = {"webhook-id": id_, "webhook-timestamp": now}
        if self._key:
            digest = hmac.digest(self._key, f"{id_}.{now}.".encode() + body, "sha256")
            headers["webhook-signature"] = f"v1,{base64.b64encode(digest).decode()}"
        return headers

    def _authorization(self) -> dict[str, str]:
        given = self._credentials
        if given.token:
            if not (given.token.isascii() and given.token.isprintable()):
                raise FaultError("SecretInvalid", "the token holds characters that a header cannot")
            return {"Authorization": f"Bearer {given.token.strip()}"}
        basic = base64.b64encode(f"{given.username}:{given.password}".encode()).decode()
        return {"Authorization": f"Basic {basic}"} if given.username else {}


def _signing_key(text: str) -> bytes:
    try:
        return (
            base64.b64decode(text.removeprefix("whsec_"), validate=True)
            if text.startswith("whsec_")
            else text.encode()
        )
    except (binascii.Error, ValueError):
        raise FaultError(
            "SecretInvalid", "what follows whsec_ in signingKey must be base64"
        ) from None


def _proxy_for(url: httpx.URL) -> str | None:
    return (
        None
        if urllib.request.proxy_bypass(url.host)
        else urllib.request.getproxies().get(url.scheme)
    )


def _drain(response: httpx.Response) -> None:
    """A short answer is read, so that the connection can be used again. An endless one is dropped."""
    deadline_s = time.monotonic() + TIMEOUT_S
    for _ in response.iter_raw():
        if response.num_bytes_downloaded > _MAX_ANSWER_BYTES or time.monotonic() > deadline_s:
            return
