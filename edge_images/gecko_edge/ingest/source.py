"""Opens a camera, a file or a folder, and reads its video packets without decoding them."""

import io
import re
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer

from gecko_core import urls
from gecko_core.api.camera import CameraSpec
from gecko_core.api.credentials import Credentials
from gecko_core.api.query import Rate
from gecko_core.messages import Fault
from gecko_edge.ingest import playlist, stills
from gecko_edge.ingest.addresses import file_address, network_address, network_options, unsupported
from gecko_edge.ingest.egress_proxy import EgressProxy
from gecko_edge.ingest.faults import SourceError, explain
from gecko_edge.ingest.frames import padded
from gecko_edge.ingest.logins import unanswerable_challenge
from gecko_edge.ingest.timeline import MAX_GAP_S, Timeline

STALL_S = 8.0
MAX_WIDTH, MAX_HEIGHT = 8192, 4352
DECODER_OPTIONS = {"max_pixels": str(MAX_WIDTH * MAX_HEIGHT)}

_DEFAULT_FPS = 25
_FOLDER_FPS = Rate().max_fps  # so that a query can look at every picture
_MAX_FPS = 240  # some cameras state their clock's rate in place of their frames'
_MAX_PAUSE_S = 86400.0
# These keep no display times, so a packet's place in the file is all that is known of it.
_UNTIMED_FORMATS = ("asf", "avi", "h264", "hevc")
# These have no timestamps at all. FFmpeg makes some up, at 25 a second if it knows no better.
_RAW_FORMATS = ("h264", "hevc", "mpjpeg", "obu")
# These are made to be cut and joined, so their timestamps may start afresh at any packet.
_SPLICED_FORMATS = ("mpegts", "mpeg")
_NOT_FOOTAGE = ("tty", "bin", "xbin", "adf", "idf")  # FFmpeg renders text files as video
_X265_RATE = re.compile(rb"x265 \(build [^\0]*? fps=([1-9]\d*)/([1-9]\d*)")


@dataclass(frozen=True, slots=True)
class Packet:
    raw: "av.Packet[Any]"
    time_s: float
    arrived_s: float
    """On `time.monotonic`, for latency."""
    is_key: bool


class Source:
    def __init__(
        self,
        container: InputContainer,
        clock: Callable[[], float] | None,
        stated_fps: float | None = None,
    ) -> None:
        """`clock` is None for footage that is read at its own pace: a file, here or on a server."""
        self.container = container
        self.stream = _video_stream(container)
        self.live = clock is not None
        self.segmented = container.format.name == "hls"
        self.timed = container.format.name not in _UNTIMED_FORMATS
        self.fps = float(self.stream.guessed_rate or self.stream.average_rate or _DEFAULT_FPS)
        self.warning: Fault | None = None
        self.tap: Callable[[Source, Packet], None] | None = None
        """Sees each packet before its reader does."""
        self._clock = clock
        self._raws: stills.RawPackets = container.demux(self.stream)
        self._stamped = not (
            container.format.name in _RAW_FORMATS or stills.holds_pictures(container)
        )
        shape, coded_shape = self.stream.sample_aspect_ratio, self._codec.sample_aspect_ratio
        self._pixel_aspect = shape if shape != coded_shape else None
        if not (self._stamped or self.live):
            self._take_rate(stated_fps or self._coded_fps())

    @property
    def duration_s(self) -> float | None:
        if not self._stamped:
            return None
        if self.stream.duration and self.stream.time_base:
            return float(self.stream.duration * self.stream.time_base)
        return self.container.duration / av.time_base if self.container.duration else None

    @property
    def pixel_aspect(self) -> float:
        """A pixel's width over its height: the container's word, or else the last decoded frame's."""
        aspect = float(self._pixel_aspect or self._codec.sample_aspect_ratio or 1)
        return aspect if 1 / 4 <= aspect <= 4 else 1.0

    def size(self, key: Packet) -> tuple[int, int]:
        """As stored. A camera is not probed, so it may take this keyframe to find out."""
        if not self.stream.width:
            codec = self.new_decoder()
            codec.decode(padded(bytes(key.raw)))
            self.stream.width, self.stream.height = codec.width, codec.height
        return self.stream.width, self.stream.height

    def new_decoder(self) -> av.VideoCodecContext:
        """One that leaves the stream's own undisturbed, and outlives the connection."""
        codec = av.CodecContext.create(self._codec.name, "r")
        assert isinstance(codec, av.VideoCodecContext)
        codec.extradata, codec.options = self._codec.extradata, dict(DECODER_OPTIONS)
        return codec

    def packets(self) -> Iterator[Packet]:
        """From the first keyframe on, as nothing before it can be decoded."""
        tick_s = float(self.stream.time_base or 0)
        start = self.stream.start_time if self.timed and self._stamped else None
        first_s = None if start is None else start * tick_s
        timeline = Timeline(1 / self.fps, first_s, self.segmented, self._longest_pause_s)
        started, count, time_s, last_stamp = False, 0, 0.0, 0
        try:
            for raw in self._raws:
                if not raw.size:
                    continue
                count, last_stamp = count + 1, max(last_stamp, raw.pts or raw.dts or 0)
                started = started or raw.is_keyframe
                if started:
                    stamp = (raw.pts if self.timed else raw.dts) if self._stamped else None
                    arrival_s = self._clock() if self._clock else None
                    time_s = timeline.place(None if stamp is None else stamp * tick_s, arrival_s)
                    packet = Packet(raw, time_s, time.monotonic(), raw.is_keyframe)
                    if self.tap:
                        self.tap(self, packet)
                    yield packet
        except av.FFmpegError as error:
            if self.live or not started:
                raise explain(error) from None
            self._warn("Truncated", f"the file is damaged after {time_s:.1f} s")
        if self.live:
            raise SourceError("Disconnected", "the stream ended")
        promised_s = self.duration_s or 0
        reached_s = max(time_s, last_stamp * tick_s - (first_s or 0))
        if count != self.stream.frames and reached_s + max(1, 2 / self.fps) < promised_s:
            message = f"the file is cut short: it holds {time_s:.1f} s of {promised_s:.1f} s"
            self._warn("Truncated", message)
        elif timeline.first_jump:
            message = "its timestamps jump at {:.1f} s, and the {:.1f} s between are not counted"
            self._warn("TimestampsJump", message.format(*timeline.first_jump))
        elif count == 1 and not self._stamped:  # a single picture needs no rate
            self.warning = None

    @property
    def _codec(self) -> av.VideoCodecContext:
        return self.stream.codec_context

    @property
    def _longest_pause_s(self) -> float:
        if self.container.format.name in _SPLICED_FORMATS:
            return MAX_GAP_S
        return max(MAX_GAP_S, self.duration_s or _MAX_PAUSE_S)

    def _coded_fps(self) -> float | None:
        """The rate in a raw stream's headers, or else in the note that x265 leaves of its settings."""
        if (
            self._codec.name in ("h264", "hevc", "av1")
            and 0 < (self._codec.framerate or 0) <= _MAX_FPS
        ):
            return float(self._codec.framerate)
        if self._codec.name == "hevc" and (first := next(self._raws, None)):
            self._raws = chain([first], self._raws)
            if noted := _X265_RATE.search(bytes(first)):
                return int(noted[1]) / int(noted[2])
        return None

    def _take_rate(self, fps: float | None, otherwise: float = _DEFAULT_FPS) -> None:
        self.fps, self.warning = fps or otherwise, None
        if not fps:
            self._warn(
                "RateUnknown",
                f"it states no frame rate, so times are reckoned at {otherwise:g} fps; "
                "give the true rate with --fps, or as the Camera's fps",
            )

    def _warn(self, reason: str, message: str) -> None:
        self.warning = Fault(reason=reason, message=message)


class _Folder(Source):
    def __init__(self, container: InputContainer, paths: list[Path], fps: float | None) -> None:
        super().__init__(container, None)
        self._take_rate(fps, _FOLDER_FPS)
        self._raws = map(stills.as_keyframe, stills.jpegs(paths, _open_file))
        self._count = len(paths)

    @property
    def duration_s(self) -> float:
        return self._count / self.fps


class _StillCamera(Source):
    def __init__(
        self, container: InputContainer, clock: Callable[[], float], pictures: stills.RawPackets
    ) -> None:
        super().__init__(container, clock)
        self._raws = pictures


@contextmanager
def open_source(
    spec: CameraSpec,
    credentials: Credentials | None,
    clock: Callable[[], float],
    egress_proxy: EgressProxy | None = None,
    wanted_fps: Callable[[], float] = lambda: Rate().max_fps,
) -> Iterator[Source]:
    """A URL that gives one picture for each request is polled at `wanted_fps`."""
    with ExitStack() as stack:
        if not urls.scheme(spec.url):
            yield _open_path(Path(spec.url), spec.fps, stack)
            return
        address, options = network_address(spec.url, credentials), network_options(spec, stack)
        if egress_proxy:
            options |= stack.enter_context(egress_proxy.options_for(spec.url))
        fetch = partial(_open, address, options, STALL_S)
        try:
            container = stack.enter_context(fetch())
        except SourceError as error:
            if error.fault.reason == "Unauthorized" and credentials:
                raise unanswerable_challenge(spec.url, options) or error from None
            if error.fault.reason == "NotVideo" and urls.scheme(spec.url).startswith("http"):
                raise unsupported(
                    "the answer is no video; it may be a web page", "NotVideo"
                ) from None
            raise
        if not urls.scheme(spec.url).startswith("http"):
            yield Source(container, clock)
        elif stills.holds_pictures(container):
            pictures = stills.polled(container, fetch, lambda: 1 / wanted_fps())
            yield _StillCamera(container, clock, pictures)
        else:
            raw_file = container.format.name in ("h264", "hevc") and (container.size or 0) > 0
            yield Source(container, None if container.duration or raw_file else clock, spec.fps)


def _open_path(path: Path, fps: float | None, stack: ExitStack) -> Source:
    if not path.is_dir():
        return Source(stack.enter_context(_open_file(file_address(path))), None, fps)
    paths, videos = (stills.files_in(path, each.SUFFIXES) for each in (stills, playlist))
    if videos and len(videos) >= len(paths):  # a recorder may keep a thumbnail of each
        joined = playlist.joined(videos, _open_file, DECODER_OPTIONS)
        return Source(stack.enter_context(joined), None, fps)
    if not paths:
        kinds = ", ".join((*stills.SUFFIXES, *playlist.SUFFIXES))
        raise unsupported(f"the folder holds no pictures or videos ({kinds})")
    first = io.BytesIO(next(stills.jpegs(paths, _open_file)))
    container = av.open(first, "r", "jpeg_pipe", dict(DECODER_OPTIONS))
    return _Folder(stack.enter_context(container), paths, fps)


def _open_file(address: str) -> InputContainer:
    options = {"protocol_whitelist": "file", "pattern_type": "none"}
    try:
        return _open(address, options, None)
    except SourceError:
        if not address.lower().endswith((".h264", ".264")):
            raise
        # FFmpeg does not recognise raw H.264 with a vendor's own units between its frames.
        return _open(address, options, None, "h264")


def _open(
    url: str, options: dict[str, str], timeout_s: float | None, format_name: str | None = None
) -> InputContainer:
    began_s = time.monotonic()
    with av.logging.Capture() as log:
        try:
            return av.open(
                url,
                "r",
                format_name,
                options=options | DECODER_OPTIONS,
                timeout=timeout_s,
                metadata_errors="replace",
            )
        except av.FFmpegError as error:
            if timeout_s and time.monotonic() - began_s >= timeout_s:  # RTSP blames the data
                raise SourceError("Stalled", "no video arrived in time") from None
            raise explain(error, log) from None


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
