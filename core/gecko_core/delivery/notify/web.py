"""Has an Apprise plug-in send an alert, and carries the HTTP requests that it makes."""

import html
import io
import re
from contextvars import ContextVar
from typing import Any

import httpx
import requests
from apprise import NotifyFormat
from apprise.attachment.memory import AttachMemory

from gecko_core.api.camera import Tls
from gecko_core.delivery.http import HttpClient
from gecko_core.delivery.notify.services import NTFY, SLACK, TELEGRAM, Service
from gecko_core.delivery.notify.wording import Alert
from gecko_core.delivery.transport import Addresses
from gecko_core.errors import FaultError
from gecko_core.messages import Fault

_OWN_HEADERS = ("host", "connection", "content-length", "transfer-encoding", "accept-encoding")


class WebSender:
    def __init__(self, service: Service, plugin: Any, tls: Tls, addresses: Addresses) -> None:
        self._service, self._plugin, self._http = service, plugin, HttpClient(tls, addresses)

    def send(self, alert: Alert) -> Fault | None:
        """A picture that is turned down, as by an ntfy server that keeps none, becomes a link."""
        takes_pictures = self._plugin.attachment_support and (
            self._service is not SLACK or self._plugin.mode == "bot"
        )
        picture, adapter = alert.picture if takes_pictures else None, _Adapter(self._http)
        fault = self._notify(alert, picture, adapter)
        if fault and picture:
            if self._service.text_first and adapter.has_posted:  # another try would repeat it
                message = f"the text arrived, but not the picture: {fault.message}"
                return Fault(reason="EventRefused", message=message)
            if fault.reason == "EventRefused":
                fault = self._notify(alert, None, _Adapter(self._http))
        if fault and fault.reason != "EventRefused":
            raise FaultError(fault.reason, fault.message)
        return fault

    def close(self) -> None:
        self._http.close()

    def _notify(self, alert: Alert, picture: bytes | None, adapter: "_Adapter") -> Fault | None:
        picture_link = f"Picture: {alert.picture_url}" if alert.picture_url and not picture else ""
        title, *lines = map(
            _without_markdown if self._service.markdown else str, (alert.title, *alert.lines)
        )
        body, form = "\n".join(filter(None, (*lines, alert.link, picture_link))), NotifyFormat.TEXT
        if self._service is TELEGRAM:  # its plug-in would pass text on as HTML, unescaped
            title, body = html.escape(title), html.escape(body).replace("\n", "<br>")
            form = NotifyFormat.HTML
        attach = picture and AttachMemory(picture, "alert.jpg", "image/jpeg")
        if self._service is NTFY:
            self._plugin.click = alert.link
        entered = _adapter.set(adapter)
        try:
            taken = self._plugin.notify(body=body, title=title, attach=attach, body_format=form)
        except FaultError as error:
            return error.fault
        finally:
            _adapter.reset(entered)
        message = "the service did not take it; check the token and the channel in the Secret"
        return None if taken else Fault(reason="Refused", message=message)


class _Adapter(requests.adapters.BaseAdapter):
    """Apprise lets a `FaultError` pass, so it neither follows a redirect nor sleeps on a rate limit."""

    def __init__(self, http: HttpClient) -> None:
        super().__init__()
        self._http = http
        self._methods: list[str] = []

    @property
    def has_posted(self) -> bool:
        """Whether a POST went through before the last request."""
        return "POST" in self._methods[:-1]

    def send(self, request: requests.PreparedRequest, *_: Any, **__: Any) -> requests.Response:
        self._methods.append(method := str(request.method))
        body: Any = request.body or b""
        headers = {
            name: str(value)
            for name, value in request.headers.items()
            if name.lower() not in _OWN_HEADERS
        }
        answer = self._http.request(method, httpx.URL(str(request.url)), body, headers)
        if not answer.is_success:
            refusal = answer.refusal()
            raise FaultError(refusal.reason, refusal.message)
        response = requests.Response()
        response.status_code, response.raw = answer.status, io.BytesIO(answer.body)
        return response

    def close(self) -> None:
        pass


def _without_markdown(text: str) -> str:
    """The zero-width space breaks a mention, such as @everyone."""
    return re.sub(r"[\\`*_~|<>\[\]#]", r"\\\g<0>", text).replace("@", "@\u200b")


def _get_adapter(session: requests.Session, url: str) -> Any:
    return _adapter.get() or _usual_adapter(session, url)


# Plug-ins call `requests.post`, which takes no adapter. Outside `_notify`, this changes nothing.
_adapter: ContextVar[_Adapter | None] = ContextVar("adapter", default=None)
_usual_adapter = requests.Session.get_adapter
requests.Session.get_adapter = _get_adapter  # type: ignore[method-assign, assignment]
