"""The resolver is injected, and the refused name does not exist, so nothing can be sent to its address."""

import http.server

import pytest

from gecko_core.errors import FaultError
from gecko_core.security.egress import Egress
from gecko_edge.ingest.egress_proxy import EgressProxy
from tests.harness import builders, media
from tests.harness.engines import Rig
from tests.harness.processes import folder_server, free_port, http_server


def resolver(host):
    return ["169.254.169.254"] if host == "trap.invalid" else ["127.0.0.1"]


def outcome(detector, url, **egress):
    with Rig(
        detector,
        builders.assigned(builders.camera("gate", url)),
        egress_proxy=EgressProxy(Egress(**egress), resolver),
    ) as rig:
        report = rig.until("Ended", "Failed")
    return report.fault.reason if report.fault else len(rig.events("appeared")) > 0


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    connect = EgressProxy._connect

    def checked(addresses, port):
        assert addresses == ["127.0.0.1"]
        return connect(addresses, port)

    monkeypatch.setattr(EgressProxy, "_connect", staticmethod(checked))


def test_a_camera_its_redirects_and_its_playlists_are_all_judged(detector, walk, tmp_path):
    media.remux(walk, tmp_path / "walk.mkv")
    with folder_server(tmp_path) as files:
        targets = {
            "/good": f"{files}/walk.mkv".replace("127.0.0.1", "files.example"),
            "/bad": "http://trap.invalid/a.mp4",
        }

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(302 if self.path in targets else 200)
                self.send_header("Location", targets.get(self.path, ""))
                self.end_headers()
                self.wfile.write(
                    b"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nhttp://trap.invalid/a.ts\n#EXT-X-ENDLIST\n"
                )

            def log_message(self, *_):
                pass

        with http_server(Handler) as url:
            assert outcome(detector, f"{url}/good") is True
            refused = [
                outcome(detector, each)
                for each in (f"{url}/bad", f"{url}/a.m3u8", "rtsp://trap.invalid/a")
            ]
            assert refused == ["HostNotAllowed"] * 3
            assert outcome(detector, f"{url}/good", allowed_hosts=["127.0.0.1"]) is True
            assert (
                outcome(detector, f"{url}/good", allowed_hosts=["files.example"])
                == "HostNotAllowed"
            )
    assert outcome(detector, f"http://127.0.0.1:{free_port()}/a") == "ConnectionRefused"


@pytest.mark.parametrize(
    ("host", "addresses", "allowed"),
    [
        ("A.Cams.example.", ["8.8.8.8"], True),
        ("cams.example.evil", ["8.8.8.8"], False),
        ("any", ["10.1.2.3"], True),
        ("any", ["10.1.2.3", "11.0.0.1"], False),
        ("a.cams.example", ["10.1.2.3", "169.254.1.1"], False),
    ],
)
def test_allowed_hosts_are_patterns_or_networks(host, addresses, allowed):
    egress = Egress(allowed_hosts=["*.cams.example", "10.0.0.0/8"])
    if allowed:
        assert egress.addresses(host, lambda _: addresses) == addresses
    else:
        with pytest.raises(FaultError, match="egress"):
            egress.addresses(host, lambda _: addresses)


def test_a_playlist_cannot_name_a_local_file_or_a_pseudo_protocol(detector, walk, tmp_path):
    def playlist(segment):
        head = "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,"
        (tmp_path / "a.m3u8").write_text(f"{head}\n{segment}\n#EXT-X-ENDLIST\n")
        return outcome(detector, f"{url}/a.m3u8")

    media.remux(walk, local := tmp_path / "walk.ts")
    (tmp_path / "a.ffconcat").write_text(f"ffconcat version 1.0\nfile 'file:{local}'\n")
    with folder_server(tmp_path) as url:
        assert playlist("walk.ts") is True
        prefixes = "file:", "file://", "concat:", "crypto+file:", "subfile,,start,0,end,0,,:"
        outcomes = {playlist(f"{prefix}{local}") for prefix in prefixes}
        outcomes.add(outcome(detector, f"{url}/a.ffconcat"))
    assert outcomes <= {"NotVideo", "Unreadable", "Disconnected"}
