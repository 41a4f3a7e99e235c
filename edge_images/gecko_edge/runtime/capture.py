"""Keeps one camera connected, and offers the frames that its sampler picks to the model."""

import logging
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Literal, Protocol

from tenacity import TryAgain

from gecko_core import urls
from gecko_core.api.camera import CameraSpec
from gecko_core.backoff import Backoff, is_first, start_over
from gecko_core.messages import Fault
from gecko_core.protocol.sync import AssignedStream
from gecko_edge.counters import Counters
from gecko_edge.ingest.decoder import LazyDecoder
from gecko_edge.ingest.egress_proxy import EgressProxy
from gecko_edge.ingest.faults import SourceError
from gecko_edge.ingest.gstreamer import decoded_by_gstreamer
from gecko_edge.ingest.logins import LoginGuard
from gecko_edge.ingest.source import Packet, Source, open_source
from gecko_edge.media.clips import ClipCutter
from gecko_edge.runtime.inference import InferenceClient, InferenceScheduler
from gecko_edge.runtime.live import LiveFeed
from gecko_edge.runtime.pacing import LONGEST_REST_S, rest_until_s
from gecko_edge.sampling.sampler import Pick, Sampler

RECONNECT = Backoff(first_s=0.5, longest_s=30, jitter=0.25)
_LOGINS = LoginGuard()  # one for the process, as a camera counts refusals by their address
_HEALTHY_AFTER_S = 10.0
_UNDECODABLE_AFTER = 100

log = logging.getLogger(__name__)


class CaptureListener(InferenceClient, Protocol):
    sampler: Sampler
    counters: Counters
    live_feed: LiveFeed

    @property
    def inference(self) -> InferenceScheduler: ...

    def await_selection(self) -> bool: ...

    def on_open(self, source: Source) -> None: ...

    def on_packet(self, packet: Packet) -> None: ...

    def on_end(self) -> None: ...

    def on_change(self) -> None: ...


class Capture:
    def __init__(
        self,
        stream: AssignedStream,
        listener: CaptureListener,
        clock: Callable[[], float],
        egress_proxy: EgressProxy | None,
        cutter: ClipCutter | None,
    ) -> None:
        self.state: Literal["Connecting", "Streaming", "Failed", "Ended"] = "Connecting"
        self.fault: Fault | None = None
        """The last failure, until frames arrive again. For a file, it may be a warning."""
        self.failed_s: float | None = None
        self._stream, self._listener, self._clock = stream, listener, clock
        self._egress_proxy, self._cutter = egress_proxy, cutter
        self._stopping = threading.Event()
        self._cutting = threading.Lock()
        self._cuts_analysed = not self._has_clip_stream
        """While the stream at `clips.url` fails, a small clip is better than none."""
        self.thread = threading.Thread(
            target=self._run, name=f"capture {stream.camera}", daemon=True
        )

    def start(self) -> None:
        self.thread.start()
        if self._cutter and self._has_clip_stream:
            threading.Thread(
                target=self._feed_clips, name=f"clips {self._stream.camera}", daemon=True
            ).start()

    def stop(self) -> None:
        """Returns at once: a silent camera holds its thread until the read times out."""
        self._stopping.set()

    def _run(self) -> None:
        for attempt in RECONNECT.attempts(Exception, sleep=self._stopping.wait):
            if self._stopping.is_set():
                return
            self._listener.counters.reconnects += self.state == "Failed"
            began_s = time.monotonic()
            with attempt:
                try:
                    self._read_to_end()
                except Exception as error:  # one camera's surprise must not end the others
                    if self.state == "Streaming" and time.monotonic() - began_s > _HEALTHY_AFTER_S:
                        start_over(attempt)
                    self._fail(error)
                    if urls.scheme(self._stream.spec.url):  # a file will not mend
                        raise

    def _read_to_end(self) -> None:
        with self._open() as source:
            self._read(source)
        self.fault = source.warning
        self.state = "Ended"
        self._listener.on_change()

    def _fail(self, error: Exception) -> None:
        if isinstance(error, SourceError):
            fault, where = error.fault, ""
        else:  # its text may quote the camera's login, so only its kind and its place are told
            fault = Fault(reason="Unreadable", message=f"unexpected {type(error).__name__}")
            where = "\n" + "".join(traceback.format_tb(error.__traceback__))
        if fault != self.fault:
            log.warning("camera %s: %s%s", self._stream.camera, fault.message, where)
        self.state, self.fault, self.failed_s = "Failed", fault, self.failed_s or self._clock()
        self._listener.on_change()

    @property
    def _has_clip_stream(self) -> bool:
        return bool(self._stream.spec.clips.url and urls.scheme(self._stream.spec.url))

    def _feed_clips(self) -> None:
        spec = self._stream.spec.model_copy(update={"url": self._stream.spec.clips.url})
        for attempt in RECONNECT.attempts(TryAgain, sleep=self._stopping.wait):
            if self._stopping.is_set():
                return
            with attempt:
                try:
                    with self._tapped(spec, self._cut_from_sharper) as source:
                        for _ in source.packets():
                            start_over(attempt)
                            if self._stopping.is_set():
                                return
                except SourceError as error:
                    if is_first(attempt):
                        log.warning("camera %s: clips.url: %s", self._stream.camera, error)
                self._cuts_analysed = True
                raise TryAgain

    def _cut_from_sharper(self, source: Source, packet: Packet) -> None:
        assert self._cutter
        with self._cutting:
            if self._cuts_analysed:
                self._cuts_analysed = False
                self._cutter.flush()
            self._cutter.add(source, packet)

    def _cut_from_analysed(self, source: Source, packet: Packet) -> None:
        assert self._cutter
        with self._cutting:
            if self._cuts_analysed:
                self._cutter.add(source, packet)

    @contextmanager
    def _tapped(self, spec: CameraSpec, tap: Callable[[Source, Packet], None]) -> Iterator[Source]:
        credentials = self._stream.credentials
        with ExitStack() as stack:
            with _LOGINS.attempt(spec.url, credentials):
                source = stack.enter_context(
                    open_source(spec, credentials, self._clock, self._egress_proxy, self._max_fps)
                )
            source.tap = tap if self._cutter else None
            try:
                yield source
            finally:
                if self._cutter:
                    self._cutter.flush(source)

    def _max_fps(self) -> float:
        return self._listener.sampler.rate.max_fps

    @contextmanager
    def _open(self) -> Iterator[Source]:
        spec = self._stream.spec
        with self._tapped(spec, self._cut_from_analysed) as source:
            if spec.gstreamer_decoder:
                with decoded_by_gstreamer(source, spec.gstreamer_decoder, self._clock) as decoded:
                    yield decoded
            else:
                yield source

    def _read(self, source: Source) -> None:
        listener, decoder = self._listener, LazyDecoder(source, self._listener.counters)
        listener.on_open(source)
        counters = listener.counters
        decoded, damaged = counters.decoded, counters.damaged
        # Only TCP holds packets back without loss, and only RTSP's stamps say when they were sent.
        may_rest = source.container.format.name == "rtsp" and self._stream.spec.transport == "TCP"
        looked_s, ready_s = None, time.monotonic()
        for packet in source.packets():
            if self._stopping.is_set():
                return
            listener.on_packet(packet)
            before = counters.decoded
            for pick in listener.sampler.picks(packet, decoder):
                self._offer(pick, source)
                self.state, self.fault, self.failed_s = "Streaming", None, None
            if counters.decoded > before:
                looked_s = packet.time_s
            listener.live_feed.add(packet, decoder)
            if listener.inference.is_waiting(listener):
                if frame := decoder.newest():
                    listener.inference.refresh(listener, frame)
            elif may_rest and looked_s is not None and not decoder.reorders:
                waited_s = packet.arrived_s - ready_s
                self._rest(rest_until_s(packet.time_s, waited_s, looked_s, listener.sampler.rate))
            ready_s = time.monotonic()
            if counters.decoded == decoded and counters.damaged > damaged + _UNDECODABLE_AFTER:
                break
        for pick in listener.sampler.last_picks(decoder):
            self._offer(pick, source)
        if counters.decoded == decoded:
            raise SourceError("NotVideo", "none of its frames can be decoded")
        listener.on_end()

    def _rest(self, until_s: float) -> None:
        if (rest_s := until_s - self._clock()) > 0:
            time.sleep(min(rest_s, LONGEST_REST_S))

    def _offer(self, pick: Pick, source: Source) -> None:
        self._listener.counters.dropped += self._listener.inference.offer(
            self._listener, pick.frame
        )
        if not source.live:
            self._listener.inference.wait_until_served(self._listener, None)
            if self._listener.await_selection():
                self._offer(pick, source)
        elif pick.overdue or source.segmented:
            # These come faster than real time. Waiting for less than one step cannot build up lag.
            self._listener.inference.wait_until_served(self._listener, 0.5 / self._max_fps())
