"""Serves a cluster's web page on this machine, and relays its requests through the API server."""

import re
from collections.abc import AsyncIterator
from http.cookiejar import DefaultCookiePolicy

import httpx
from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse, StreamingResponse
from fastapi.staticfiles import StaticFiles

from gecko_cli.cluster.console_client import ConsoleClient
from gecko_console.api import MAX_BODY_BYTES, WEB
from gecko_console.api.middleware import BodyLimit, SafeHeaders

_FORWARDED = ("accept", "content-type", "cookie", "last-event-id", "range", "gecko-token")
_NOT_RETURNED = (
    "connection",
    "content-encoding",
    "content-length",
    "date",
    "server",
    "transfer-encoding",
)


def relay_app(console: ConsoleClient) -> FastAPI:
    """It adds no session of its own: the browser signs in to the console like any other."""
    app = FastAPI(openapi_url=None)
    client = httpx.AsyncClient(
        base_url=console.base_url, verify=console.verify, headers=console.headers, timeout=60
    )
    # Or one visitor's session would be everyone's.
    client.cookies.jar.set_policy(DefaultCookiePolicy(allowed_domains=[]))

    @app.api_route("/v1/{path:path}", methods=["GET", "POST"])
    async def relay(request: Request, path: str) -> Response:
        # The request goes out with the kubeconfig's rights, so it must not climb out of the console's path.
        if not re.fullmatch(r"[\w-]+([./][\w-]+)*", path, re.ASCII):
            return JSONResponse({"detail": "no such route"}, 404)
        headers = {name: value for name, value in request.headers.items() if name in _FORWARDED}
        outgoing = client.build_request(
            request.method,
            f"/v1/{path}",
            params=request.url.query,
            headers=headers,
            content=await request.body(),
        )
        try:
            answer = await client.send(outgoing, stream=True)
        except httpx.HTTPError:
            return JSONResponse({"detail": "the cluster does not answer"}, 502)
        kept = {name: value for name, value in answer.headers.items() if name not in _NOT_RETURNED}
        return StreamingResponse(_body(answer), answer.status_code, kept)

    app.mount("/", StaticFiles(directory=WEB, html=True))
    app.add_middleware(BodyLimit, max_bytes=MAX_BODY_BYTES)
    app.add_middleware(SafeHeaders)
    return app


async def _body(answer: httpx.Response) -> AsyncIterator[bytes]:
    try:
        async for chunk in answer.aiter_bytes():
            yield chunk
    except httpx.HTTPError:
        return
    finally:
        await answer.aclose()
