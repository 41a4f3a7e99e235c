"""Runs a web app on a port of this process."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from fastapi import FastAPI
from starlette.middleware.trustedhost import TrustedHostMiddleware

from gecko_core.errors import GeckoError

LOOPBACK = "127.0.0.1"


def listen(address: str, port: int, option: str = "--port") -> tuple[socket.socket, str]:
    """The socket, and its URL. `option` is what the user can change if that fails."""
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        listener = socket.create_server((address, port), family=family)
    except OSError as error:
        raise GeckoError(
            f"{address}:{port}: {str(error.strerror).partition(' (')[0]}; give another {option}"
        ) from None
    return listener, f"http://{address}:{listener.getsockname()[1]}"


@contextmanager
def serving(app: FastAPI, listener: socket.socket, *, any_host: bool = False) -> Iterator[None]:
    # Or another site's page could reach it by pointing its name here.
    if listener.getsockname()[0] == LOOPBACK and not any_host:
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=[LOOPBACK, "localhost"])
    server = uvicorn.Server(
        uvicorn.Config(app, log_level="critical", lifespan="off", timeout_graceful_shutdown=0)
    )
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join(2)
