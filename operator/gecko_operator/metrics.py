"""The operator's Prometheus metrics, read from its latest snapshot so that none outlives its resource."""

from collections.abc import Callable, Iterator

from aiohttp import web
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from gecko_core.api import VideoQuery
from gecko_core.planner import Plan, Snapshot
from gecko_core.planner.reporting.console_view import node_views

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
_NODE_GAUGES = {
    "streams": "Streams that the node serves.",
    "max_streams": "Its device class's limit.",
    "load": "The busy share of its device.",
}


class OperatorMetrics(Collector):
    def __init__(self, certificate_expiry_s: Callable[[], float]) -> None:
        self._snapshot = Snapshot()
        self._registry = CollectorRegistry()
        self._planning = Histogram(
            "gecko_plan_seconds", "The time that one plan takes.", registry=self._registry
        )
        self._decisions = Counter(
            "gecko_decisions", "Kubernetes Events raised.", ["reason"], registry=self._registry
        )
        self.api_failures = Counter(
            "gecko_api_failures", "Rounds that the API server cut short.", registry=self._registry
        )
        Gauge(
            "gecko_certificate_expiry_timestamp_seconds",
            "When the certificate in use expires.",
            registry=self._registry,
        ).set_function(certificate_expiry_s)
        self._registry.register(self)

    def note(self, snapshot: Snapshot, plan: Plan, planning_s: float) -> None:
        self._snapshot = snapshot
        for notice in plan.notices:
            self._decisions.labels(notice.reason).inc()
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
        yield from self._node_gauges()

    def _node_gauges(self) -> Iterator[Metric]:
        streams, limit, load = (
            GaugeMetricFamily(f"gecko_node_{name}", meaning, labels=["node"])
            for name, meaning in _NODE_GAUGES.items()
        )
        for node in node_views(self._snapshot):
            streams.add_metric([node.name], node.streams)
            limit.add_metric([node.name], node.max_streams)
            if node.load is not None:
                load.add_metric([node.name], node.load)
        return iter((streams, limit, load))


def _figures(query: VideoQuery) -> dict[str, float]:
    status = query.status
    counts: dict[str, float] = {
        name: getattr(status, name) for name in ("cameras", "streaming", "retraining", "queued")
    }
    counts["suspended"] = query.spec.suspend
    counts["failing_sinks"] = sum(each.healthy == "False" for each in status.sinks)
    accuracy = status.accuracy
    return counts | ({"f1": accuracy.f1, "audited_frames": accuracy.frames} if accuracy else {})
