"""Prometheus metrics, read from the streams' counters at scrape time so that none outlives its stream."""

from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from gecko_core.names import binding_name
from gecko_edge.counters import LATENCY_BUCKETS_S
from gecko_edge.pod.outbox import Outbox
from gecko_edge.runtime.stream import Stream

_LABELS = ("camera_namespace", "camera", "binding")
_COUNTERS = {
    "received": ("frames_received", "Frames that arrived."),
    "decoded": ("frames_decoded", "Frames that were decoded."),
    "analysed": ("frames_analysed", "Frames that the model saw."),
    "dropped": ("frames_dropped", "Frames that were due, but displaced while the model was busy."),
    "damaged": ("packets_damaged", "Packets that did not decode cleanly."),
    "reconnects": ("reconnects", "Attempts to connect after a failure."),
}


class PodMetrics(Collector):
    def __init__(self, streams: Callable[[], Iterable[Stream]], outbox: Outbox) -> None:
        self._streams, self._outbox = streams, outbox

    def collect(self) -> Iterator[Metric]:
        streams = [
            (
                (
                    *each.assigned.camera,
                    binding_name(each.assigned.camera.name, each.assigned.slot),
                ),
                each,
            )
            for each in self._streams()
        ]
        for attribute, (name, meaning) in _COUNTERS.items():
            counter = CounterMetricFamily(f"gecko_stream_{name}", meaning, labels=_LABELS)
            for labels, stream in streams:
                counter.add_metric(labels, getattr(stream.counters, attribute))
            yield counter
        interval = GaugeMetricFamily(
            "gecko_stream_interval_seconds", "The skipping interval.", labels=_LABELS
        )
        latency = HistogramMetricFamily(
            "gecko_stream_latency_seconds", "From a frame's arrival to its events.", labels=_LABELS
        )
        for labels, stream in streams:
            interval.add_metric(labels, stream.sampler.interval_s)
            buckets = zip(
                map(floatToGoString, LATENCY_BUCKETS_S),
                accumulate(stream.counters.latencies),
                strict=True,
            )
            latency.add_metric(labels, list(buckets), stream.counters.latency_sum_s)
        yield interval
        yield latency
        yield from _figures(streams)
        yield GaugeMetricFamily(
            "gecko_outbox_events", "Events that wait for the console.", self._outbox.events
        )
        yield CounterMetricFamily(
            "gecko_outbox_lost_events", "Events lost to overflow.", self._outbox.lost_events
        )


def _figures(streams: Iterable[tuple[tuple[str, ...], Stream]]) -> Iterator[Metric]:
    place = *_LABELS, "query", "place"
    occupancy = GaugeMetricFamily("gecko_occupancy", "Objects in a zone now.", labels=place)
    counted = CounterMetricFamily(
        "gecko_counted", "Crossings, entries and exits.", labels=(*place, "direction", "label")
    )
    for labels, stream in streams:
        for metric, values in (
            (occupancy, stream.figures.occupants),
            (counted, stream.figures.totals),
        ):
            for own, value in list(values.items()):
                metric.add_metric((*labels, *own), value)
    yield occupancy
    yield counted
