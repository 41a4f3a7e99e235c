"""Real cameras over real sockets, and the ways in which they fail."""

import base64
import contextlib
import gc
import http.client
import http.server
import logging
import socket
import socketserver
import threading
import time
from urllib.parse import quote

import cv2
import psutil
import pytest

from gecko_core.api.credentials import Credentials
from gecko_core.backoff import Backoff
from gecko_core.protocol.sync import Assignment
from gecko_edge.ingest import source
from gecko_edge.runtime import capture
from tests.harness import data, media
from tests.harness.builders import assigned, camera, query
from tests.harness.engines import Rig
from tests.harness.processes import eventually, free_port, http_server
from tests.harness.servers.cameras import PASSWORDS


@pytest.fixture(autouse=True)
def _quiet_afterwards(cameras):
    yield
    cameras.stop_all()


def attach(detector, url, credentials=None, **spec):
    return Rig(detector, assigned(camera("gate", url, **spec), credentials=credentials))


def finds_people(rig):
    eventually(lambda: len(rig.events("appeared")) >= 3 or rig.report().state == "Failed")
    assert rig.report().fault is None
    assert (rig.report().width, rig.events()[0].data.label) == (512, "person")


def mjpeg_camera(images, pauses):
    """Sends each image after its pause, and then holds the socket."""
    jpegs = [cv2.imencode(".jpg", image)[1].tobytes() for image in images]

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace;boundary=frame")
            self.end_headers()
            with contextlib.suppress(OSError):
                for jpeg, pause in zip(jpegs, pauses, strict=True):
                    time.sleep(pause)
                    self.wfile.write(
                        b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n"
                        % (len(jpeg), jpeg)
                    )
                self.rfile.read()

        def log_message(self, *_):
            pass

    return http_server(Handler)


@pytest.fixture(scope="module")
def images():
    return media.read("pets09-campus", 40, (512, 384))


@pytest.mark.parametrize(
    ("encoding", "spec"),
    [
        ({"b_frames": 2}, {}),
        ({"codec": "libx265"}, {}),
        ({}, {"transport": "UDP"}),
        ({}, {"gstreamerDecoder": "avdec_h264"}),
    ],
)
def test_rtsp_in_its_usual_forms(detector, cameras, images, tmp_path, encoding, spec):
    if "gstreamerDecoder" in spec:
        data.tool("gst-launch-1.0")
    with attach(
        detector, cameras.play(media.write(tmp_path / "a.mp4", images, **encoding)), **spec
    ) as rig:
        finds_people(rig)


def test_hls(detector, cameras, walk):
    path = cameras.play(walk).rsplit("/", 1)[1]
    with attach(detector, f"http://127.0.0.1:{cameras.hls_port}/{path}/index.m3u8") as rig:
        finds_people(rig)


def test_mjpeg_over_http(detector, images):
    with mjpeg_camera(images, [0.1] * 40) as url, attach(detector, url) as rig:
        finds_people(rig)


@pytest.mark.parametrize("password", ["p@ss:w/rd", "a#b?c", "100%40", "a+b é"])
def test_awkward_passwords_reach_the_camera_as_they_are(detector, password):
    """MediaMTX cannot check them all: it refuses any password with a colon."""
    heard = []

    class Camera(socketserver.StreamRequestHandler):
        def handle(self):
            while self.rfile.readline():
                headers = http.client.parse_headers(self.rfile)
                heard.append(headers["Authorization"])
                challenge = 'WWW-Authenticate: Basic realm="camera"'
                self.wfile.write(
                    f"RTSP/1.0 401 Unauthorized\r\nCSeq: {headers['CSeq']}\r\n{challenge}\r\n\r\n".encode()
                )

    with socketserver.TCPServer(("127.0.0.1", 0), Camera) as server:
        url = f"rtsp://127.0.0.1:{server.server_address[1]}/a"
        with attach(detector, url, Credentials(username="admin", password=password)):
            server.handle_request()
    assert base64.b64decode(heard[-1].removeprefix("Basic ")).decode() == f"admin:{password}"


@pytest.mark.parametrize("user", PASSWORDS)
def test_awkward_passwords_log_in(detector, cameras, walk, user):
    url = cameras.play(walk, cameras.url("locked"))
    with attach(detector, url, Credentials(username=user, password=PASSWORDS[user])) as rig:
        assert rig.until("Streaming", "Failed").state == "Streaming"


@pytest.mark.parametrize(
    "reason", ["Unauthorized", "PathNotFound", "ConnectionRefused", "UnknownHost"]
)
def test_each_failure_has_its_reason_and_shows_no_secret(
    detector, cameras, walk, caplog, capfd, reason
):
    caplog.set_level(logging.DEBUG)
    url = {
        "Unauthorized": lambda: cameras.play(walk, cameras.url("locked")),
        "PathNotFound": cameras.url,
        "ConnectionRefused": lambda: f"rtsp://127.0.0.1:{free_port()}/a",
        # An empty label fails with no query sent.
        "UnknownHost": lambda: "rtsp://no..such.invalid/a",
    }[reason]()
    with attach(
        detector, url + "?token=t0ken", Credentials(username="first", password="hun/ter2")
    ) as rig:
        report = rig.until("Failed")
        said = (
            report.model_dump_json()
            + repr(rig.streams["gate"].assigned)
            + caplog.text
            + "".join(capfd.readouterr())
        )
    assert report.fault.reason == reason
    assert report.fault.message in caplog.text
    assert not [
        secret for secret in ("t0ken", "hun/ter2", quote("hun/ter2", safe="")) if secret in said
    ]


def test_an_unforeseen_error_is_logged_with_its_place_and_without_its_text(
    detector, monkeypatch, caplog
):
    def changed_library(address, *_, **__):
        raise TypeError(address)

    monkeypatch.setattr(source.av, "open", changed_library)
    with attach(detector, f"rtsp://127.0.0.1:{free_port()}/t0ken") as rig:
        assert rig.until("Failed").fault.message == "unexpected TypeError"
    assert "in changed_library" in caplog.text
    assert "t0ken" not in caplog.text


def test_retries_back_off_to_a_limit():
    delays = [capture.RECONNECT.delay_s(failures) for failures in (0, 1, 2, 3, 4, 5, 10_000)]
    assert delays[:6] == sorted(delays[:6])
    assert delays[0] <= 0.5
    assert 20 < delays[-1] <= 30


@pytest.mark.parametrize("trust", ["none", "certificate", "skip"])
def test_a_self_signed_camera_needs_trust_or_an_opt_out(detector, cameras, walk, trust):
    url = (
        cameras.play(walk)
        .replace("rtsp:", "rtsps:")
        .replace(str(cameras.port), str(cameras.tls_port))
    )
    tls = {
        "certificate": {"caCertificate": cameras.certificate.read_text()},
        "skip": {"insecureSkipVerify": True},
    }
    with attach(detector, url, tls=tls.get(trust, {})) as rig:
        fault = rig.until("Streaming", "Failed").fault
    assert (fault and fault.reason) == ("UntrustedCertificate" if trust == "none" else None)


def test_a_camera_that_accepts_and_says_nothing_is_stalled_and_delays_no_other(
    detector, cameras, walk, monkeypatch
):
    assert source.STALL_S < 10
    monkeypatch.setattr(source, "STALL_S", 3)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        dead = assigned(camera("dead", f"rtsp://127.0.0.1:{mute.getsockname()[1]}/a"))
        with Rig(detector, dead, assigned(camera("gate", cameras.play(walk)))) as rig:
            assert rig.until("Failed", name="dead").fault.reason == "Stalled"
            assert rig.counters().analysed >= 3
            assert rig.counters().reconnects == 0


def test_a_camera_that_sends_and_then_holds_the_socket_is_stalled_and_reconnected(
    detector, images, monkeypatch
):
    monkeypatch.setattr(source, "STALL_S", 1.5)
    with mjpeg_camera(images[:20], [0.05] * 20) as url, attach(detector, url) as rig:
        rig.until("Streaming")
        assert rig.until("Failed").fault.reason == "Stalled"
        rig.until("Streaming")
        assert rig.counters().reconnects == 1


def test_a_burst_after_a_pause_ends_on_the_newest_frame_without_a_restart(detector):
    empty, visit = ([image[::2, ::2] for image in part] for part in media.room())
    images, pauses = empty[:1] * 110 + visit[:1] * 20, [0.05] * 20 + [1] + [0] * 99 + [0.1] * 10
    alert = query("q", rate={"wakeWithinSeconds": 0.3})
    with (
        mjpeg_camera(images, pauses) as url,
        Rig(detector, assigned(camera("gate", url), alert)) as rig,
    ):
        eventually(lambda: rig.events("appeared"))
        assert rig.counters().analysed <= 5
        assert rig.counters().reconnects == 0


def test_a_camera_that_stays_away_raises_offline_once_on_each_query_and_then_online(
    detector, cameras, walk
):
    url = cameras.play(walk)
    with Rig(
        detector,
        assigned(camera("gate", url, offlineAfterSeconds=1), query("a"), query("b", ["car"])),
    ) as rig:
        rig.until("Streaming")
        cameras.stop(url)
        eventually(lambda: rig.report() and rig.events("camera.offline"))
        cameras.play(walk, url)
        eventually(lambda: rig.report() and rig.events("camera.online"))
    told = [(e.data.query, e.transition) for e in rig.events() if e.transition.startswith("camera")]
    assert told == [
        ("a", "camera.offline"),
        ("b", "camera.offline"),
        ("a", "camera.online"),
        ("b", "camera.online"),
    ]


def test_a_thousand_failed_opens_leave_nothing_behind(detector, cameras, monkeypatch):
    monkeypatch.setattr(capture, "RECONNECT", Backoff(0, 0))
    process = psutil.Process()

    def usage_after(opens):
        eventually(lambda: rig.counters().reconnects >= opens, 90)
        gc.collect()
        return process.memory_info().rss / 2**20, threading.active_count(), process.num_fds()

    with attach(detector, cameras.url()) as rig:
        before, after = usage_after(50), usage_after(1050)
    assert after[0] - before[0] < 5
    assert after[1] <= before[1]
    assert after[2] <= before[2] + 2


def test_a_query_joins_an_attached_camera_without_a_new_connection(detector, cameras, walk):
    body = camera("gate", cameras.play(walk))
    with Rig(detector, assigned(body, query("a"))) as rig:
        rig.until("Streaming")
        connection = rig.streams["gate"].sampler
        rig.engine.apply(Assignment(streams=[assigned(body, query("a"), query("b"))]))
        eventually(lambda: any(e.data.query == "b" for e in rig.events()))
        assert rig.streams["gate"].sampler is connection
