"""The pod's one port: liveness, readiness and metrics."""

import threading
from http import HTTPStatus
from http.server import ThreadingHTTPServer

from prometheus_client import REGISTRY, MetricsHandler

from gecko_edge.pod.metrics import PodMetrics
from gecko_edge.pod.process import ModelPod


def serve_probes(pod: ModelPod, host: str, port: int) -> None:
    class Handler(MetricsHandler):
        def do_GET(self) -> None:  # noqa: N802
            probes = {"/healthz": pod.is_live, "/readyz": pod.is_ready}
            if self.path not in probes:
                super().do_GET()
                return
            self.send_response(
                HTTPStatus.OK if probes[self.path] else HTTPStatus.SERVICE_UNAVAILABLE
            )
            self.end_headers()

    REGISTRY.register(PodMetrics(lambda: pod.streams, pod.outbox))
    threading.Thread(
        target=ThreadingHTTPServer((host, port), Handler).serve_forever, daemon=True
    ).start()
