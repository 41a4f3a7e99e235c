"""MediaMTX as a set of cameras, each fed by a file that is looped in real time."""

import base64
import hashlib
import http.client
import itertools
import json
import socketserver
import subprocess
import threading
import time
from contextlib import contextmanager, suppress

import av

from tests.harness.data import tool
from tests.harness.processes import Process, eventually, free_port

PASSWORDS = {"first": "p@ssw/rd", "second": "a#b?c", "third": "100%40"}


def config(host, port):
    off = ("rtmp", "hls", "webrtc", "srt", "api", "metrics", "pprof", "playback")
    return dict.fromkeys(off, False) | {
        "rtspAddress": f"{host}:{port}",
        "rtspTransports": ["tcp"],
        "paths": {"all_others": {}},
    }


@contextmanager
def refusing_camera(*challenges):
    """Answers 401 in RTSP or HTTP. Gives its host and port, and the logins that it has heard."""
    logins = []

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            with suppress(OSError):
                while request := self.rfile.readline():
                    headers = http.client.parse_headers(self.rfile)
                    logins.extend(headers.get_all("Authorization") or [])
                    lines = [
                        f"{request.split()[-1].decode()} 401 Unauthorized",
                        f"CSeq: {headers['CSeq']}",
                        "Content-Length: 0",
                        *(f"WWW-Authenticate: {each}" for each in challenges),
                    ]
                    self.wfile.write("\r\n".join([*lines, "", ""]).encode())

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"127.0.0.1:{server.server_address[1]}", logins
        server.shutdown()


class Feed:
    """Sends frame n at `began_s + n / fps`."""

    def __init__(self, clip, url, began_s=None):
        self.began_s = began_s or time.time()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._send, args=(clip, url), daemon=True)
        self._thread.start()

    def stop(self):
        self._stop.set()
        self._thread.join()

    def _send(self, clip, url):
        options = {"rtsp_transport": "tcp"}
        time.sleep(max(0, self.began_s - time.time()))
        with (
            suppress(av.FFmpegError),
            av.open(clip) as source,
            av.open(url, "w", "rtsp", options) as out,
        ):
            video = source.streams.video[0]
            stream, fps = out.add_stream_from_template(video), video.guessed_rate
            packets = [
                (bytes(p), p.pts, p.dts, p.is_keyframe) for p in source.demux(video) if p.size
            ]
            lap = round(len(packets) / fps / video.time_base)
            for count in itertools.count():
                laps, index = divmod(count, len(packets))
                content, pts, dts, is_key = packets[index]
                if self._stop.wait(max(0, self.began_s + count / fps - time.time())):
                    return
                packet = av.Packet(content)
                packet.pts, packet.dts, packet.time_base = (
                    pts + laps * lap,
                    dts + laps * lap,
                    video.time_base,
                )
                packet.is_keyframe, packet.stream = is_key, stream
                out.mux(packet)


class CameraServer:
    """Paths that start with `locked` need a password, and those with `single` allow one client."""

    def __init__(self, folder):
        self.port, self.tls_port, self.hls_port = free_port(), free_port(), free_port()
        self.certificate, key = folder / "camera.crt", folder / "camera.key"
        request = (
            "req -x509 -newkey rsa:2048 -nodes -subj /CN=camera -addext subjectAltName=IP:127.0.0.1"
        )
        subprocess.run(
            [tool("openssl"), *request.split(), "-keyout", key, "-out", self.certificate],
            check=True,
            capture_output=True,
        )
        rtp_port = next(
            port for port in iter(free_port, 0) if port % 2 == 0 and free_port() == port + 1
        )
        users = [
            {
                "user": user,
                "pass": "sha256:"
                + base64.b64encode(hashlib.sha256(password.encode()).digest()).decode(),
                "permissions": [{"action": "read"}],
            }
            for user, password in PASSWORDS.items()
        ]
        anyone = {
            "user": "any",
            "permissions": [{"action": "publish"}, {"action": "read", "path": "~^(open|single)"}],
        }
        settings = config("127.0.0.1", self.port) | {
            "rtspTransports": ["tcp", "udp"],
            "rtpAddress": f"127.0.0.1:{rtp_port}",
            "rtcpAddress": f"127.0.0.1:{rtp_port + 1}",
            "srtpAddress": f"127.0.0.1:{rtp_port + 10000}",
            "srtcpAddress": f"127.0.0.1:{rtp_port + 10001}",
            "rtspEncryption": "optional",
            "rtspsAddress": f"127.0.0.1:{self.tls_port}",
            "rtspServerKey": str(key),
            "rtspServerCert": str(self.certificate),
            "hls": True,
            "hlsAddress": f"127.0.0.1:{self.hls_port}",
            "hlsVariant": "mpegts",
            "authInternalUsers": [anyone, *users],
            "paths": {"~^single": {"maxReaders": 1}, "all_others": {}},
        }
        (folder / "mediamtx.yml").write_text(json.dumps(settings))
        self._process = Process(
            [tool("mediamtx"), folder / "mediamtx.yml"], folder / "log", cwd=folder
        ).wait_for_port(self.port)
        self._feeds = {}
        self._numbers = itertools.count()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop_all()
        self._process.kill()

    def url(self, kind="open"):
        return f"rtsp://127.0.0.1:{self.port}/{kind}-{next(self._numbers)}"

    def play(self, clip, url=None):
        url = url or self.url()
        online = f"[path {url.rsplit('/', 1)[1]}] stream is available"
        before = self._process.log.read_text().count(online)
        self._feeds[url] = Feed(clip, url)
        eventually(lambda: self._process.log.read_text().count(online) > before)
        return url

    def stop(self, url):
        self._feeds.pop(url).stop()

    def stop_all(self):
        for url in list(self._feeds):
            self.stop(url)
