"""Two apps on two ports: one that pods write to, and one that people read from."""

from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from gecko_console.access import Access, NotSignedInError
from gecko_console.api import events, media, sessions, site
from gecko_console.api.middleware import BodyLimit, SafeHeaders
from gecko_console.service import Console
from gecko_core.errors import StoreError
from gecko_core.kube import ApiRefusedError, ApiUnavailableError

WEB = Path(__file__).parents[1] / "web"
MAX_BODY_BYTES = 64 * 2**10


def reading_app(console: Console, access: Access) -> FastAPI:
    app = FastAPI(title="Gecko", version="1", docs_url=None, redoc_url=None)
    app.state.console, app.state.access = console, access
    for module in (events, media, site, sessions):
        app.include_router(module.router, responses={401: {"description": "Not signed in"}})
    app.mount("/", StaticFiles(directory=WEB, html=True))
    app.add_middleware(BodyLimit, max_bytes=MAX_BODY_BYTES)
    app.add_middleware(SafeHeaders)

    @app.exception_handler(NotSignedInError)
    def refuse(_: Request, error: NotSignedInError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 401, {"WWW-Authenticate": "Bearer"})

    @app.exception_handler(StoreError)
    @app.exception_handler(ApiUnavailableError)
    @app.exception_handler(ApiRefusedError)
    def postpone(_: Request, error: Exception) -> JSONResponse:
        away = "the store" if isinstance(error, StoreError) else "Kubernetes' access review"
        return JSONResponse({"detail": f"{away} is not available"}, 503)

    return app
