import http.server
import json
import time
from types import SimpleNamespace

import httpx
import pynvml
import pytest
from prometheus_client import CollectorRegistry

from gecko_core.protocol.events import Batch, Claim
from gecko_core.security.token_client import client_for
from gecko_edge.pod.clock import SharedClock
from gecko_edge.pod.metrics import PodMetrics
from gecko_edge.pod.outbox import Outbox
from gecko_edge.pod.shipper import Shipper
from gecko_edge.pod.telemetry import DeviceMonitor
from tests.harness.builders import thing
from tests.harness.engines import run_file
from tests.harness.processes import http_server
from tests.harness.scenes import analyser_for, play


def batch(number, events=True):
    analyser = analyser_for()
    found = play(analyser, lambda t: [thing(0.5)], 0.2, start_s=number)
    return Batch(
        claim=Claim(binding_uid="gate", epoch=1, time_s=0),
        events=found if events else (),
        checkpoint=analyser.checkpoint(number),
    )


def times(shipment):
    return [each["checkpoint"]["time_s"] for each in json.loads(shipment)]


def test_a_full_outbox_loses_the_oldest_counts_them_and_survives_a_restart(tmp_path):
    outbox = Outbox(tmp_path / "o.db", max_bytes=int(3.5 * len(batch(1).model_dump_json())))
    for number in range(1, 9):
        outbox.put(batch(number))
    reopened = Outbox(tmp_path / "o.db", max_bytes=10**6)
    assert (reopened.events, reopened.lost_events, times(reopened.oldest()[1])) == (3, 5, [6, 7, 8])


def test_bare_checkpoints_do_not_pile_up(tmp_path):
    outbox = Outbox(tmp_path / "o.db", 10**6)
    for number in range(1, 9):
        outbox.put(batch(number, events=number == 2))
    assert times(outbox.oldest()[1]) == [2, 8]


def test_events_stay_until_acknowledged_and_carry_the_current_token(tmp_path):
    answers, heard = [503, 204], []

    class Console(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            heard.append(
                (
                    self.headers["Authorization"],
                    times(self.rfile.read(int(self.headers["Content-Length"]))),
                )
            )
            self.send_response(answers.pop(0))
            self.end_headers()

    token, outbox = tmp_path / "token", Outbox(tmp_path / "o.db", 10**6)
    with http_server(Console) as url:
        shipper = Shipper(outbox, client_for(url, token))
        token.write_text("old")
        shipper.publish(batch(1))
        with pytest.raises(httpx.HTTPError):
            shipper.ship_once()
        token.write_text("new")
        shipper.publish(batch(2))
        assert (shipper.ship_once(), shipper.ship_once(), outbox.events) == (True, False, 0)
    assert heard == [("Bearer old", [1]), ("Bearer new", [1, 2])]


@pytest.mark.parametrize("skew_s", [5, -5])
def test_the_clock_follows_the_operator_and_ignores_a_slow_answer(skew_s):
    clock, now_s = SharedClock(), time.monotonic()
    clock.adjust(now_s - 0.001, 1000 + skew_s, now_s + 0.001)
    clock.adjust(now_s, 1000 + skew_s, now_s + 1.9)
    assert clock() - (time.monotonic() - now_s) == pytest.approx(1000 + skew_s, abs=0.05)


def write_files(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content)


def orin(load):
    gpu, other = "sys/class/devfreq/17000000.gpu", "sys/class/devfreq/15340000.vic"
    return {
        f"{other}/device/of_node/name": "vic\0", f"{gpu}/device/of_node/name": "ga10b\0",
        f"{gpu}/device/load": f"{load}\n", f"{gpu}/cur_freq": "650000000\n",
        f"{gpu}/max_freq": "1300000000\n",
        "proc/meminfo": "MemTotal: 8000000 kB\nMemAvailable: 2048000 kB\n",
    }  # fmt: skip


@pytest.fixture
def nvml(monkeypatch):
    """Stands for a driver that initialises and then refuses every query, as an Orin's does."""

    def refuse(_):
        raise pynvml.NVMLError(pynvml.NVML_ERROR_NOT_SUPPORTED)

    calls = {
        "nvmlInit": lambda: None,
        "nvmlDeviceGetHandleByIndex": lambda _: "gpu",
        "nvmlDeviceGetUtilizationRates": refuse,
        "nvmlDeviceGetMemoryInfo": refuse,
    }
    for name, call in calls.items():
        monkeypatch.setattr(pynvml, name, call)


def readings(root, **options):
    clock = SimpleNamespace(now_s=0)
    monitor = DeviceMonitor(
        **{"on_gpu": True, "cpu_limit": None} | options,
        model_busy_s=lambda: 0.4 * clock.now_s,
        root=root,
    )
    assert monitor.read(0) is None  # unknown, not idle
    while True:
        clock.now_s += 1
        yield monitor.read(clock.now_s)


def test_nvml_that_refuses_gives_way_to_busy_time_until_sysfs_appears(nvml, tmp_path):
    reading = readings(tmp_path)
    assert (first := next(reading)).source == "busy"
    assert first.load == pytest.approx(0.4)
    write_files(tmp_path, orin(800))
    next(reading)
    write_files(tmp_path, orin(400))
    averaged = next(reading)
    assert (averaged.source, averaged.free_memory_mib) == ("sysfs", 2000)
    assert averaged.load == pytest.approx(0.3)  # at half the clock


def test_an_older_jetson_and_a_working_nvml_are_read(nvml, tmp_path, monkeypatch):
    monkeypatch.setattr(pynvml, "nvmlDeviceGetUtilizationRates", lambda _: SimpleNamespace(gpu=70))
    assert next(readings(tmp_path)).model_dump() == {
        "load": 0.7,
        "source": "nvml",
        "free_memory_mib": None,
    }
    write_files(tmp_path, {"sys/devices/gpu.0/load": "250\n"})
    assert next(readings(tmp_path)).load == 0.25
    assert next(readings(tmp_path, on_gpu=False)).source == "busy"


@pytest.mark.gpu
def test_a_real_driver_gives_load_and_memory(tmp_path):
    reading = next(readings(tmp_path))
    assert reading.source == "nvml" and 0 <= reading.load <= 1 and reading.free_memory_mib > 0


def test_busy_time_is_measured_against_a_cpu_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(time, "process_time", iter([0, 0.2]).__next__)
    assert next(readings(tmp_path, on_gpu=False, cpu_limit=0.25)).load == pytest.approx(0.8)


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
