"""Opens a camera or a file, and reads its video packets without decoding them."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av
import certifi
from av.container import InputContainer

from gecko_core import urls
from gecko_core.api.camera import CameraSpec
from gecko_core.api.credentials import Credentials
from gecko_edge.ingest.egress_proxy import EgressProxy
from gecko_edge.ingest.faults import SourceError, explain
from gecko_edge.ingest.timeline import Timeline

STALL_S = 8.0
MAX_WIDTH, MAX_HEIGHT = 8192, 4352
DECODER_OPTIONS = {"max_pixels": str(MAX_WIDTH * MAX_HEIGHT)}

_DEFAULT_FPS = 25
# These keep no display times, so a packet's place in the file is all that is known of it.
_UNTIMED_FORMATS = ("avi", "h264", "hevc")
_NOT_FOOTAGE = ("tty", "bin", "xbin", "adf", "idf")  # FFmpeg renders text files as video
_NETWORK_PROTOCOLS = "http,https,tcp,tls,udp,rtp,crypto,httpproxy"


@dataclass(frozen=True, slots=True)
class Packet:
    raw: "av.Packet[Any]"
    time_s: float
    arrived_s: float
    """On `time.monotonic`, for latency."""
    is_key: bool


class Source:
    def __init__(self, container: InputContainer, clock: Callable[[], float] | None) -> None:
        """`clock` is None for footage that is read at its own pace: a file, here or on a server."""
        self.container = container
        self.stream = _video_stream(container)
        self.live = clock is not None
        self.segmented = container.format.name == "hls"
        self.timed = container.format.name not in _UNTIMED_FORMATS
        self.fps = float(self.stream.guessed_rate or self.stream.average_rate or _DEFAULT_FPS)
        self.warning: str | None = None
        self.tap: Callable[[Source, Packet], None] | None = None
        """Sees each packet before its reader does."""
        self._clock = clock

    @property
    def duration_s(self) -> float | None:
        if self.stream.duration and self.stream.time_base:
            return float(self.stream.duration * self.stream.time_base)
        return self.container.duration / av.time_base if self.container.duration else None

    def size(self, key: Packet) -> tuple[int, int]:
        """As stored. A camera is not probed, so it may take this keyframe to find out."""
        if not self.stream.width:
            codec = av.CodecContext.create(self.stream.codec_context.name, "r")
            codec.extradata, codec.options = (
                self.stream.codec_context.extradata,
                dict(DECODER_OPTIONS),
            )
            assert isinstance(codec, av.VideoCodecContext)
            codec.decode(av.Packet(bytes(key.raw)))
            self.stream.width, self.stream.height = codec.width, codec.height
        return self.stream.width, self.stream.height

    def packets(self) -> Iterator[Packet]:
        """From the first keyframe on, as nothing before it can be decoded."""
        tick_s = float(self.stream.time_base or 0)
        first_s = (
            self.stream.start_time * tick_s
            if self.timed and self.stream.start_time is not None
            else None
        )
        timeline = Timeline(1 / self.fps, first_s, self.segmented)
        # MJPEG over HTTP has no timestamps; FFmpeg makes some up at 25 a second.
        stamped = not self.live or self.container.format.name not in (
            "mpjpeg",
            "mjpeg",
            "jpeg_pipe",
        )
        started, count, time_s, last_stamp = False, 0, 0.0, 0
        try:
            for raw in self.container.demux(self.stream):
                if not raw.size:
                    continue
                count, last_stamp = count + 1, max(last_stamp, raw.pts or raw.dts or 0)
                started = started or raw.is_keyframe
                if started:
                    stamp = (raw.pts if self.timed else raw.dts) if stamped else None
                    arrival_s = self._clock() if self._clock else None
                    time_s = timeline.place(None if stamp is None else stamp * tick_s, arrival_s)
                    packet = Packet(raw, time_s, time.monotonic(), raw.is_keyframe)
                    if self.tap:
                        self.tap(self, packet)
                    yield packet
        except av.FFmpegError as error:
            if self.live or not started:
                raise explain(error) from None
            self.warning = f"the file is damaged after {time_s:.1f} s"
        if self.live:
            raise SourceError("Disconnected", "the stream ended")
        promised_s = self.duration_s or 0
        reached_s = max(time_s, last_stamp * tick_s - (first_s or 0))
        if count != self.stream.frames and reached_s + max(1, 2 / self.fps) < promised_s:
            self.warning = f"the file is cut short: it holds {time_s:.1f} s of {promised_s:.1f} s"


@contextmanager
def open_source(
    spec: CameraSpec,
    credentials: Credentials | None,
    clock: Callable[[], float],
    egress_proxy: EgressProxy | None = None,
) -> Iterator[Source]:
    with ExitStack() as stack:
        if urls.scheme(spec.url):
            url = spec.url
            if credentials:
                url = urls.with_credentials(url, credentials.username, credentials.password)
            through = (
                stack.enter_context(egress_proxy.options_for(spec.url)) if egress_proxy else {}
            )
            container = _open(url, _network_options(spec, stack) | through, STALL_S)
        else:
            container = _open(_readable_file(Path(spec.url)), {"protocol_whitelist": "file"}, None)
        stack.enter_context(container)
        recorded = not urls.scheme(spec.url) or (
            urls.scheme(spec.url) in ("http", "https") and container.duration
        )
        yield Source(container, None if recorded else clock)


def _open(url: str, options: dict[str, str], timeout_s: float | None) -> InputContainer:
    began_s = time.monotonic()
    with av.logging.Capture() as log:
        try:
            return av.open(
                url,
                "r",
                options=options | DECODER_OPTIONS,
                timeout=timeout_s,
                metadata_errors="replace",
            )
        except av.FFmpegError as error:
            if timeout_s and time.monotonic() - began_s >= timeout_s:  # RTSP blames the data
                raise SourceError("Stalled", "no video arrived in time") from None
            raise explain(error, log) from None


def _readable_file(path: Path) -> str:
    try:
        with path.open("rb") as file:
            if not file.read(1):
                raise SourceError("NotVideo", "the file is empty")
    except OSError as error:
        raise SourceError("PathNotFound", str(error.strerror).lower()) from None
    return f"file:{path}"  # or a colon in the name would read as a protocol


def _network_options(spec: CameraSpec, stack: ExitStack) -> dict[str, str]:
    options = {"protocol_whitelist": _NETWORK_PROTOCOLS, "fpsprobesize": "0"}
    if urls.scheme(spec.url).startswith("rtsp"):
        # The decoder learns the format from the first keyframe, so probing would only add delay.
        options |= {
            "probesize": "32",
            "allowed_media_types": "video",
            "rtsp_transport": spec.transport.lower(),
        }
    else:
        options |= {"live_start_index": "-1", "analyzeduration": "500000"}
    if urls.scheme(spec.url) in ("rtsps", "https"):
        options["tls_verify"] = "0" if spec.tls.insecure_skip_verify else "1"
        options["ca_file"] = os.environ.get("SSL_CERT_FILE") or certifi.where()
        if spec.tls.ca_certificate:
            trusted = Path(stack.enter_context(tempfile.TemporaryDirectory()), "trusted.pem")
            trusted.write_text(spec.tls.ca_certificate, encoding="utf-8")
            options["ca_file"] = str(trusted)
    return options


def _video_stream(container: InputContainer) -> av.VideoStream:
    moving = [s for s in container.streams.video if not s.disposition & s.disposition.attached_pic]
    if not moving or container.format.name in _NOT_FOOTAGE:
        raise SourceError("NotVideo", "it holds no video")
    stream = moving[0]
    if stream.codec_context is None:
        raise SourceError("NotVideo", "FFmpeg has no decoder for its codec")
    if stream.width * stream.height > MAX_WIDTH * MAX_HEIGHT:
        raise too_large()
    return stream


def too_large() -> SourceError:
    return SourceError(
        "FrameTooLarge", f"its frames pass the limit of {MAX_WIDTH}x{MAX_HEIGHT} pixels"
    )
