from prometheus_client import CollectorRegistry

from gecko_edge.pod.metrics import PodMetrics
from gecko_edge.pod.outbox import Outbox
from tests.harness.engines import run_file


def test_metrics_tell_each_streams_frames(detector, walk, tmp_path):
    rig, registry = run_file(detector, walk), CollectorRegistry()
    registry.register(PodMetrics(rig.streams.values, Outbox(tmp_path / "o.db", 1)))

    def value(name):
        return registry.get_sample_value(
            f"gecko_stream_{name}",
            {"camera_namespace": "default", "camera": "gate", "binding": "gate-0"},
        )

    assert (
        value("frames_received_total"),
        value("frames_dropped_total"),
        value("reconnects_total"),
    ) == (40, 0, 0)
    assert (
        value("frames_analysed_total")
        == value("latency_seconds_count")
        == rig.recorder.recordings[0].analyses
    )
    assert 0.2 <= value("interval_seconds") <= 2
    (counted,) = (each for each in registry.collect() if each.name == "gecko_counted")
    assert [(each.labels["label"], each.value) for each in counted.samples] == [
        ("person", len(rig.events("appeared")))
    ]
