"""One camera's attachment: its capture, its sampler and its analyser, joined to its model.

Three threads meet here, under one lock: the capture's, the model's, and one that brings assignments
or models. While someone watches, live view's thread joins them.
"""

import logging
import math
import threading
import time
from collections.abc import Collection, Sequence

from gecko_core.messages import Fault
from gecko_core.protocol.events import Batch
from gecko_core.protocol.live import LiveFrame, picture_setup
from gecko_core.protocol.sync import AssignedStream, PictureSize, StreamReport
from gecko_core.vision.detections import Detections
from gecko_core.vision.detectors import Detector, Image
from gecko_core.vision.labels import blurred_labels
from gecko_edge.analysis.analyser import Observation
from gecko_edge.analysis.tracking import START_SCORE
from gecko_edge.counters import Counters
from gecko_edge.ingest.frames import Frame
from gecko_edge.ingest.source import Packet, Source
from gecko_edge.learning.learner import EXAMPLE_PX, Learner
from gecko_edge.media.clips import ClipCutter
from gecko_edge.media.snapshots import encode_jpeg
from gecko_edge.runtime.assignments import (
    claim_for,
    connection_settings,
    labels_to_track,
    rate_for,
    recording_of,
    wants_clips,
)
from gecko_edge.runtime.capture import Capture
from gecko_edge.runtime.context import StreamContext
from gecko_edge.runtime.inference import InferenceScheduler
from gecko_edge.runtime.live import LONGER_PX, QUALITY, LiveFeed, live_boxes
from gecko_edge.runtime.model_input import ModelInput
from gecko_edge.runtime.ownership import Ownership
from gecko_edge.runtime.pictures import LivePictures, Pictures
from gecko_edge.sampling.motion import thumbnail
from gecko_edge.sampling.sampler import Sampler

PREVIEW_EVERY_S = 30.0

log = logging.getLogger(__name__)


class Stream:
    def __init__(self, assigned: AssignedStream, context: StreamContext) -> None:
        self.assigned, self._context = assigned, context
        self.counters = Counters()
        self.sampler = Sampler(rate_for(assigned), assigned.spec.masks)
        self.priority = 1
        self.labels: frozenset[str] = frozenset()
        """What the model is asked for: the classes to track, and those to blur."""
        self.live_feed = LiveFeed(self, context.live)
        self._tracked: frozenset[str] = frozenset()
        self._blurred: frozenset[str] | None = None
        self._labelled_s = self._connected_s = math.inf
        """When the model or its labels last changed, and the connection. A frame may be older."""
        self._previewed_s = -math.inf
        self._lock = threading.Lock()
        self._model = context.model
        self._ownership = Ownership(assigned, context.model.name, context.publisher, context.clock)
        self.figures = self._ownership.figures
        self._pictures, self._live_pictures = Pictures(assigned.spec), LivePictures()
        self._input = ModelInput(self._pictures)
        self._learner: Learner | None = None
        self._progress = threading.Condition(self._lock)
        self._stopped = self._set_aside = False
        self._capture: Capture | None = None
        self._size = 0, 0
        self._analysed: Frame | None = None
        self._live = True
        self._fault: Fault | None = None
        self._answered: dict[str, int] = {}
        context.inference.join(self)

    def configure(self, assigned: AssignedStream) -> None:
        analyser = self._ownership.analyser
        takes_over = assigned.epoch is not None and (
            analyser is None or analyser.epoch != assigned.epoch
        )
        if assigned.epoch is not None and takes_over:
            # Before the lock: this may wait for the console, and frames should go on meanwhile.
            clock = self._context.clock
            claim = claim_for(assigned, assigned.epoch, clock() + clock.offset_s)
            checkpoint = (
                self._context.publisher.claim(claim, assigned.checkpoint)
                if claim.epoch > 1
                else None
            )
        with self._lock:
            reconnects = connection_settings(assigned) != connection_settings(self.assigned)
            if picture_setup(assigned.spec) != picture_setup(self.assigned.spec):
                self._previewed_s = -math.inf
            self.assigned = assigned
            self._pictures.configure(assigned.spec)
            self.priority = max(query.spec.priority for query in assigned.queries)
            self._take_model()
            self.sampler.rate = rate_for(assigned)
            self.sampler.masks = assigned.spec.masks
            if assigned.epoch is None or takes_over:
                self._ownership.stand_by()
            self._ownership.configure(assigned)
            if takes_over:
                self._ownership.take_over(claim, checkpoint, self._pictures.replayed)
            self._configure_learning(assigned)
            if self._live:  # a file's frames must not depend on when its assignment came
                self.sampler.wake()
            # A camera that allows one client has just been freed, so do not sit out the back-off.
            if not self._capture or reconnects or (takes_over and self._capture.state == "Failed"):
                self._connect()
            elif self._capture.state == "Ended" and self._analysed:  # no other frame will come
                self._preview(self._analysed)

    def watch(self, sizes: tuple[PictureSize, ...] | None) -> None:
        """It is no part of `configure`, which has a frame analysed."""
        self.live_feed.sizes = None if self.assigned.epoch is None else sizes

    def on_model_loaded(self) -> None:
        with self._lock:
            self._take_model()

    def stop(self) -> None:
        self._context.inference.leave(self)
        with self._lock:
            self._stopped = True
            self._progress.notify_all()
            if self._ownership.cutter:
                self._ownership.cutter.flush()
            self._ownership.ship_measurements()
            self._ownership.ship_views()
            self._ownership.stand_by()
            if self._capture:
                self._capture.stop()

    def report(self) -> StreamReport:
        """Also keeps time for a camera that sends no frames to keep it by."""
        with self._lock:
            assert self._capture
            capture, ownership, now_s = self._capture, self._ownership, self._context.clock()
            if capture.state != "Streaming":
                away_s = now_s - (capture.failed_s or now_s)
                offline = capture.fault and away_s >= self.assigned.spec.offline_after_seconds
                ownership.without_frames(
                    now_s, capture.fault.reason if capture.fault and offline else None
                )
            received, analysed, dropped = self.counters.rates(time.monotonic())
            state, fault = capture.state, capture.fault
            if self._fault and state != "Failed":
                state, fault = "Failed", self._fault
            elif state == "Streaming" and not self._answered:
                state = "Connecting"
            return StreamReport(
                state=state,
                fault=fault,
                epoch=ownership.analyser.epoch if ownership.analyser else None,
                camera_generation=self.assigned.camera_generation,
                queries=self._answered,
                width=self._size[0],
                height=self._size[1],
                received_fps=received,
                analysed_fps=analysed,
                dropped_fps=dropped,
                cut=ownership.cut[0] if ownership.cut else None,
                checkpoint=ownership.cut[1] if ownership.cut else None,
                takeover_gap_s=ownership.takeover_gap_s,
                turned=bool(ownership.analyser and ownership.analyser.is_turned),
                learned=None if self._model is self._context.model else self._model.name,
                learning=self._learner and self._learner.report(live=self._live),
            )

    @property
    def inference(self) -> InferenceScheduler:
        return self._context.inference

    # On the capture's thread.

    def await_selection(self) -> bool:
        """A file waits for its model. Tells whether its last frame was set aside for that model."""
        with self._progress:
            self._progress.wait_for(
                lambda: self._stopped or not (self._learner and self._learner.awaits_selection)
            )
            set_aside, self._set_aside = self._set_aside, False
            return set_aside

    def on_open(self, source: Source) -> None:
        with self._lock:
            self._live = source.live
            self.sampler = Sampler(self.sampler.rate, self.sampler.masks)
            clock = self._context.clock
            now_s = clock() + clock.offset_s
            self._ownership.on_connected(recording_of(self.assigned, source, now_s))
        if self._context.observer:
            self._context.observer.on_open(self.assigned, source)

    def on_packet(self, packet: Packet) -> None:
        self.counters.received += 1
        if self._context.observer:
            self._context.observer.on_packet(self.assigned, packet)

    def on_end(self) -> None:
        with self._lock:
            if not self._live and (frame := self._analysed):
                self._ownership.close(self._pictures.shots(frame))

    def on_change(self) -> None:
        self._context.on_change()

    # On live view's thread.

    def live_frame(self, taken: Frame | Packet, sizes: Collection[PictureSize]) -> LiveFrame | None:
        with self._lock:
            claim, analyser = self._ownership.claim, self._ownership.analyser
            if not (claim and analyser) or taken.arrived_s < self._connected_s:
                return None
            assigned, analysed = self.assigned, self._analysed
            boxes = live_boxes(analyser, taken.time_s - analysed.time_s) if analysed else ()
            to_blur = self._pictures.to_blur(analysed.time_s) if analysed else None
        pictures = {
            size: self._live_pictures.picture(
                assigned.spec, taken, LONGER_PX[size], analysed, to_blur
            )
            for size in sizes
            if isinstance(taken, Frame)
        }
        behind_s = self._context.clock() - taken.time_s if self._live else 0
        return LiveFrame(
            claim=claim,
            camera=assigned.camera,
            setup=picture_setup(assigned.spec),
            age_s=max(behind_s, time.monotonic() - taken.arrived_s),
            jpegs={size: encode_jpeg(each, QUALITY) for size, each in pictures.items()},
            boxes=boxes,
        )

    # On the model's thread.

    @property
    def detector(self) -> Detector:
        return self._model.detector

    def images(self, frame: Frame, detector: Detector) -> list[Image]:
        return self._input.images(frame, detector, self.labels, self.sampler.rate)

    def accept(self, frame: Frame, answers: Sequence[Detections]) -> None:
        images, found = self._input.joined(answers)
        with self._lock:
            ownership = self._ownership
            seen = self._pictures.observation(frame, images, found, self._tracked)
            if self._blurred:
                self._note_blurred(frame, found, self._blurred)
            if self._learner and ownership.analyser and self._learn(self._learner, frame, seen):
                return
            before = self._answered, ownership.cut
            if ownership.analyser:
                self.sampler.pace.learn(ownership.analyser.tracks, seen, self.assigned.spare_f1)
            ownership.observe(seen, self._pictures.shots(frame))
            self.sampler.learn(seen.found[seen.found.scores >= START_SCORE], self._deadline_s())
            self._size = frame.size
            if frame.arrived_s >= self._connected_s:  # or it may be of another URL
                self._analysed = frame
                self._preview(frame)
            self._answered = {query.uid: query.generation for query in self.assigned.queries}
            if self._live:  # a recording's results stay incomplete
                self._fault = None
            self.counters.count_analysis(time.monotonic() - frame.arrived_s)
            if self._context.observer and ownership.analyser:
                self._context.observer.on_analysis(self.assigned, frame, ownership.analyser)
            if before != (self._answered, ownership.cut):
                self._context.on_change()

    def fail(self, detector: Detector, error: Exception) -> None:
        """A learned model gives way to the pod's own. If that one fails, the stream says so."""
        first_line = str(error).partition("\n")[0]
        cause = f"{type(error).__name__}: {first_line[:200]}"
        fault = Fault(reason="AnalysisFailed", message=f"a frame could not be analysed ({cause})")
        with self._lock:
            if detector is not self._context.model.detector:
                if self.assigned.learned and detector is self.detector:
                    self._context.learned.discard(self.assigned.learned, fault)
                    self._model, self._labelled_s = self._context.model, time.monotonic()
                    self._take_model()
                self.sampler.wake()
            elif not self._fault:
                log.warning("camera %s: %s", self.assigned.camera, fault.message, exc_info=error)
                self._fault = fault
        self._context.on_change()

    def _note_blurred(
        self, frame: Frame, found: Sequence[Detections], labels: Collection[str]
    ) -> None:
        """A learned model is checked only for its queries' classes, so the pod's own looks too."""
        own = self._context.model
        if self._model is not own or frame.arrived_s <= self._labelled_s:
            images = self._pictures.for_model(frame, own.detector.input_px)
            found = own.detector.detect(images, labels)
        self._pictures.note_blurred(frame, found, labels)

    def _preview(self, frame: Frame) -> None:
        claim, clock = self._ownership.claim, self._context.clock
        if claim and not frame.damaged and frame.time_s >= self._previewed_s + PREVIEW_EVERY_S:
            self._previewed_s = frame.time_s
            self._context.publisher.publish(
                Batch(
                    claim=claim,
                    camera=self.assigned.camera,
                    preview=encode_jpeg(self._pictures.snapshot(frame)),
                    preview_s=(frame.time_s if self._live else clock()) + clock.offset_s,
                    preview_setup=picture_setup(self.assigned.spec),
                )
            )

    def _learn(self, learner: Learner, frame: Frame, seen: Observation) -> bool:
        """Whether the frame is set aside."""
        if learner.watch(seen, lambda: self._pictures.snapshot(frame), live=self._live):
            self._context.on_change()
            if not self._live:
                self._set_aside = True
                return True
        if self.assigned.spec.blur:  # clear examples would show people, and blurred ones mislead
            return False
        learner.mine(
            seen,
            self._tracked,
            lambda: thumbnail(frame, self.assigned.spec.masks),
            lambda: self._pictures.snapshot(frame, EXAMPLE_PX),
            live=self._live,
            clock_offset_s=self._context.clock.offset_s if self._live else 0,
        )
        return False

    def _deadline_s(self) -> float:
        """When the model must next see a frame, however still the picture is."""
        deadline_s = self._ownership.deadline_s
        return min(deadline_s, self._learner.deadline_s) if self._learner else deadline_s

    def _take_model(self) -> None:
        """Until the assigned model is loaded, the present one goes on."""
        wanted, context = self.assigned.learned, self._context
        before = self._model, self.labels
        self._model = (context.learned.get(wanted) or self._model) if wanted else context.model
        self._tracked = labels_to_track(self.assigned, self.detector.classes)
        self._blurred = blurred_labels(self.assigned.spec.blur, context.model.detector.classes)
        self.labels = self._tracked.union(
            self._blurred or () if self._model is context.model else ()
        )
        if before != (self._model, self.labels):
            self._labelled_s = time.monotonic()
        self._ownership.credit(self._model.name)

    def _configure_learning(self, assigned: AssignedStream) -> None:
        if not (assigned.learning and self._context.learning_client):
            self._learner = None
        elif self._learner:
            self._learner.assigned = assigned.learning
        else:
            self._learner = Learner(
                self._context.learning_client, assigned.camera, assigned.learning
            )
        self._progress.notify_all()

    def _connect(self) -> None:
        if self._capture:
            self._capture.stop()
        self._answered, self._analysed, self._connected_s = {}, None, time.monotonic()
        context, ownership = self._context, self._ownership
        if ownership.cutter:
            ownership.cutter.flush()
        wanted = context.keeps_clips and wants_clips(self.assigned)
        ownership.cutter = (
            ClipCutter(self.assigned.spec.clips, ownership.ship_clip) if wanted else None
        )
        self._capture = Capture(
            self.assigned, self, context.clock, context.egress_proxy, ownership.cutter
        )
        self._capture.start()
