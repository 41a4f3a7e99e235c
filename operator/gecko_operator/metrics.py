"""The operator's Prometheus metrics, read from its latest snapshot so that none outlives its resource."""

from collections.abc import Iterator

from aiohttp import web
from prometheus_client import CollectorRegistry, Histogram, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from gecko_core.api import VideoQuery
from gecko_core.planner import Snapshot

_QUERY_GAUGES = {
    "cameras": "Cameras that the query selects.",
    "streaming": "Cameras that are being analysed for it.",
    "suspended": "1 if it is suspended.",
    "failing_sinks": "Its sinks whose deliveries fail.",
    "retraining": "Its cameras whose model is being retrained.",
    "queued": "Its cameras that wait for a retraining.",
    "f1": "F1 against the golden model, on the latest random frames.",
    "audited_frames": "How many frames gecko_query_f1 rests on.",
}


class OperatorMetrics(Collector):
    def __init__(self) -> None:
        self._snapshot = Snapshot()
        self._registry = CollectorRegistry()
        self._planning = Histogram(
            "gecko_plan_seconds", "The time that one plan takes.", registry=self._registry
        )
        self._registry.register(self)

    def note(self, snapshot: Snapshot, planning_s: float) -> None:
        self._snapshot = snapshot
        self._planning.observe(planning_s)

    async def serve(self, _: web.Request) -> web.Response:
        return web.Response(body=generate_latest(self._registry), content_type="text/plain")

    def collect(self) -> Iterator[Metric]:
        gauges = {
            name: GaugeMetricFamily(
                f"gecko_query_{name}", meaning, labels=("query_namespace", "query")
            )
            for name, meaning in _QUERY_GAUGES.items()
        }
        for key, query in self._snapshot.queries.items():
            for name, value in _figures(query).items():
                gauges[name].add_metric(key, value)
        yield from gauges.values()


def _figures(query: VideoQuery) -> dict[str, float]:
    status = query.status
    counts: dict[str, float] = {
        name: getattr(status, name) for name in ("cameras", "streaming", "retraining", "queued")
    }
    counts["suspended"] = query.spec.suspend
    counts["failing_sinks"] = sum(each.healthy == "False" for each in status.sinks)
    accuracy = status.accuracy
    return counts | ({"f1": accuracy.f1, "audited_frames": accuracy.frames} if accuracy else {})
