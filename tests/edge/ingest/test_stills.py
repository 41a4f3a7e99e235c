"""URLs that give one picture for each request, and folders of pictures."""

import http.server
import itertools
import time
from contextlib import contextmanager

import cv2
import pytest

from gecko_core.api.credentials import Credentials
from gecko_core.security.egress import Egress
from gecko_edge.ingest import stills
from gecko_edge.ingest.egress_proxy import EgressProxy
from gecko_edge.ingest.faults import SourceError
from tests.harness import media
from tests.harness.builders import assigned, camera, query
from tests.harness.engines import Rig
from tests.harness.processes import eventually, http_server
from tests.harness.sources import Reading


@contextmanager
def still_camera(bodies):
    """Gives its URL, and the paths that it is asked for."""
    bodies, asked = itertools.cycle(bodies), []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.send_header("Content-Length", str(len(body := next(bodies))))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with http_server(Handler) as url:
        yield url, asked


def encoded(images, suffix=".jpg"):
    return [cv2.imencode(suffix, each)[1].tobytes() for each in images]


@pytest.mark.parametrize(
    ("path", "suffix"), [("/snap.cgi", ".jpg"), ("/a.jpg", ".jpg"), ("/get?file=a.png", ".png")]
)
def test_a_still_picture_url_is_polled(path, suffix):
    with still_camera(encoded(media.numbered(9), suffix)) as (url, asked):
        reading = Reading(url + path, limit=3)
    assert (reading.live, reading.numbers, asked) == (True, [0, 1, 2], [path] * 3)


def test_it_is_polled_at_the_querys_rate_and_through_the_egress_rules(detector, monkeypatch):
    waits, hosts = [], []

    class Clock:
        monotonic = staticmethod(lambda: 0)
        sleep = staticmethod(lambda seconds: (waits.append(seconds), time.sleep(0.1)))

    monkeypatch.setattr(stills, "time", Clock)
    proxy = EgressProxy(Egress(), lambda host: hosts.append(host) or ["127.0.0.1"])
    with still_camera(encoded(media.read("pets09-campus", 3, (512, 384)))) as (url, asked):
        stream = assigned(camera("gate", f"{url}/get?file=a.jpg"), query("q", rate={"maxFps": 8}))
        with Rig(detector, stream, egress_proxy=proxy) as rig:
            eventually(lambda: rig.events("appeared") and len(asked) > 3)
            assert (rig.report().fault, rig.counters().reconnects) == (None, 0)
            assert len(asked) <= len(hosts)
    assert set(waits) == {1 / 8}


def test_a_login_that_belongs_in_the_url_comes_from_the_secret():
    with still_camera(encoded(media.numbered(1))) as (url, asked):
        login = Credentials(username="me", password="a&b c!")
        Reading(url + "/snap?user={username}&password={password}", login, limit=1)
    assert asked == ["/snap?user=me&password=a%26b%20c!"]


def test_a_web_page_is_refused_with_what_is_supported():
    page = b"<!doctype html><html><body>Log in</body></html>"
    with still_camera([page]) as (url, _), pytest.raises(SourceError, match=r"web page.*rtsp://"):
        Reading(url)


def test_a_folder_of_pictures_is_read_in_order(tmp_path):
    for number, image in enumerate(media.numbered(12)):
        cv2.imwrite(tmp_path / f"100% {number}{('.jpg', '.PNG', '.bmp')[number % 3]}", image)
    (tmp_path / "._100% 1.jpg").write_text("what a Mac leaves")
    (tmp_path / "notes.txt").write_text("not a picture")
    assumed, stated = Reading(tmp_path), Reading(tmp_path, fps=0.5)
    assert (assumed.numbers, assumed.warning) == (list(range(12)), "RateUnknown")
    assert (stated.times, stated.warning) == (pytest.approx(range(0, 24, 2)), None)


@pytest.mark.parametrize("broken", [0, 1])
def test_a_broken_picture_is_counted_and_keeps_its_time(tmp_path, broken):
    for number, jpeg in enumerate(encoded(media.numbered(3))):
        (tmp_path / f"{number}.jpg").write_bytes(b"" if number == broken else jpeg)
    reading = Reading(tmp_path, fps=1)
    assert reading.times == reading.numbers == [n for n in range(3) if n != broken]
    assert reading.counters.damaged == 1


def test_a_folder_without_pictures_is_refused_with_what_is_supported(tmp_path):
    with pytest.raises(SourceError, match=r"holds no pictures.*video files"):
        Reading(tmp_path)
