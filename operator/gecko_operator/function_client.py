"""Finds the functions and calls them. Each call blocks a thread of the `FunctionCaller`."""

from collections.abc import Callable

import httpx
from pydantic import ValidationError

from gecko_core import urls
from gecko_core.errors import GeckoError
from gecko_core.kube import Body, Kube
from gecko_core.messages import Message
from gecko_core.protocol.calls import REFUSAL_HEADER, Function, Request
from gecko_operator.cluster.kinds import KNATIVE_SERVICES
from gecko_operator.settings import LearningSettings

_CONNECT_S = 10


class FunctionClient:
    def __init__(
        self, settings: LearningSettings, namespace: str, kube: Kube, token: Callable[[], str]
    ) -> None:
        self._token = token
        self._settings, self._namespace, self._kube = settings, namespace, kube

    def call(self, request: Request) -> Message:
        url = self._url(request.function)
        try:
            response = httpx.post(
                url.rstrip("/") + request.path,
                content=request.model_dump_json(),
                headers={
                    "Authorization": f"Bearer {self._token()}",
                    "Content-Type": "application/json",
                },
                timeout=httpx.Timeout(self._settings.timeout_seconds, connect=_CONNECT_S),
                trust_env=url.startswith("https"),  # a site's proxy is for the way out
            )
        except httpx.HTTPError as error:
            raise GeckoError(
                f"no answer from {urls.printable(url)} ({type(error).__name__})"
            ) from None
        if REFUSAL_HEADER in response.headers:
            raise GeckoError(response.text[:500])
        if not response.is_success:
            raise GeckoError(f"HTTP {response.status_code} from {urls.printable(url)}")
        try:
            return request.answer.model_validate_json(response.content, extra="ignore")
        except ValidationError:
            raise GeckoError(f"{urls.printable(url)} is not Gecko's function") from None

    def _url(self, function: Function) -> str:
        endpoint = self._settings.functions[function]
        if endpoint.url:
            return endpoint.url
        path = KNATIVE_SERVICES.path_in(self._namespace, endpoint.knative_service)
        status = self._kube.call("GET", path).get("status", {})
        ready: Body = next(
            (each for each in status.get("conditions", ()) if each["type"] == "Ready"), {}
        )
        url: str | None = status.get("address", {}).get("url")
        if ready.get("status") != "True" or not url:
            cause = f" ({ready['reason']})" if ready.get("reason") else ""
            raise GeckoError(f"Knative Service {endpoint.knative_service} is not Ready{cause}")
        return url
