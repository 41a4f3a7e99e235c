"""Holds a camera's connections to the chart's `egress` rules.

FFmpeg follows HTTP redirects and playlists by itself, so those go through a proxy on loopback, which
judges every host that they lead to.
"""

import select
import socket
import socketserver
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

from gecko_core.errors import FaultError
from gecko_core.security.egress import Egress, Resolver, system_resolver
from gecko_edge.ingest.faults import SourceError

_CONNECT_S = 5
_IDLE_S = 60
_MAX_LINE = 16384


class EgressProxy:
    def __init__(self, egress: Egress, resolver: Resolver = system_resolver) -> None:
        self._egress, self._resolver = egress, resolver

    @contextmanager
    def options_for(self, url: str) -> Iterator[dict[str, str]]:
        """FFmpeg's options for one connection. What the proxy met is raised in place of its error."""
        self._addresses(url)
        if not url.lower().startswith("http"):
            yield {}
            return
        faults: list[SourceError] = []
        egress_proxy = self

        class Handler(socketserver.BaseRequestHandler):
            def handle(self) -> None:
                with suppress(OSError, ValueError):
                    try:
                        egress_proxy._relay(self.request)
                    except SourceError as fault:
                        faults.append(fault)

        with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as proxy:
            proxy.daemon_threads = True
            threading.Thread(target=proxy.serve_forever, daemon=True).start()
            try:
                yield {"http_proxy": f"http://127.0.0.1:{proxy.server_address[1]}"}
            except SourceError as error:
                raise faults[-1] if faults else error from None
            finally:
                proxy.shutdown()

    def _addresses(self, url: str) -> list[str]:
        try:
            return self._egress.addresses(urlsplit(url).hostname or "", self._resolver)
        except FaultError as error:
            raise SourceError(error.fault.reason, error.fault.message) from None
        except ValueError:
            raise SourceError("UnknownHost", "the URL names no host") from None

    def _relay(self, client: socket.socket) -> None:
        client.settimeout(_CONNECT_S)
        with client.makefile("rb", buffering=0) as lines:
            method, target, version = lines.readline(_MAX_LINE).decode("latin-1").split(" ")
            tunnel = method == "CONNECT"
            while tunnel and lines.readline(_MAX_LINE).strip():
                pass
        url = urlsplit(f"//{target}" if tunnel else target)
        with self._connect(self._addresses(url.geturl()), url.port or 80) as camera:
            if tunnel:
                client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                path = url._replace(scheme="", netloc="").geturl() or "/"
                camera.sendall(f"{method} {path} {version}".encode("latin-1"))
            client.settimeout(_IDLE_S)
            while readable := select.select([client, camera], [], [], _IDLE_S)[0]:
                if not (chunk := readable[0].recv(65536)):
                    return
                (camera if readable[0] is client else client).sendall(chunk)

    @staticmethod
    def _connect(addresses: list[str], port: int) -> socket.socket:
        fault = SourceError("HostUnreachable", "there is no route to the host")
        for address in addresses:
            try:
                return socket.create_connection((address, port), _CONNECT_S)
            except ConnectionRefusedError:
                fault = SourceError("ConnectionRefused", "nothing listens on this port")
            except OSError:
                continue
        raise fault
