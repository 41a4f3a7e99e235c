"""One function over HTTP. Only a caller that holds the operator's token is heard."""

import hmac
import threading
from collections.abc import Awaitable, Callable
from contextlib import nullcontext

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import ValidationError

from gecko_core.errors import GeckoError, ModelError, WeightsUnavailableError
from gecko_core.messages import Message
from gecko_core.protocol import calls

MAX_BODY_BYTES = 2 * 2**20
_KINDS = calls.SelectRequest, calls.CatalogRequest, calls.RetrainRequest, calls.AuditRequest


def function_app(
    function: calls.Function, answer: Callable[[calls.Request], Message], token: Callable[[], str]
) -> FastAPI:
    """`retrain` works on one request at a time, so that a caller's retries cannot pile work up."""
    app, working = FastAPI(openapi_url=None), threading.Lock()

    def work(request: calls.Request) -> Response:
        with working if function == "retrain" else nullcontext():
            try:
                return Response(answer(request).model_dump_json(), media_type="application/json")
            except GeckoError as error:
                hopeless = isinstance(error, ModelError) and not isinstance(
                    error, WeightsUnavailableError
                )
                return _refusal(422 if hopeless else 503, str(error))

    def route(kind: type[calls.Request]) -> Callable[[Request], Awaitable[Response]]:
        async def handle(http: Request) -> Response:
            expected = token()
            if not expected or not hmac.compare_digest(
                http.headers.get("Authorization", "").encode(), f"Bearer {expected}".encode()
            ):
                return _refusal(401, "the operator's token is needed")
            if not 0 < int(http.headers.get("Content-Length", 0)) <= MAX_BODY_BYTES:
                return _refusal(
                    413, f"a body needs a stated length, of at most {MAX_BODY_BYTES} bytes"
                )
            try:
                request = kind.model_validate_json(await http.body(), extra="ignore")
            except ValidationError as error:
                return _refusal(400, str(error))
            return await run_in_threadpool(work, request)

        return handle

    for kind in _KINDS:
        if kind.function == function:
            app.post(kind.path)(route(kind))
    app.get("/healthz")(lambda: "ok")
    return app


def _refusal(status: int, message: str) -> Response:
    return Response(
        message, status, headers={calls.REFUSAL_HEADER: "true"}, media_type="text/plain"
    )
