"""Decides whether a stream's results are published: the pod's side of the handover (§III-C).

At the destination a stream stands by: it keeps its recent observations and emits nothing. At the
source, a cut checkpoints the analyser, and what follows is held back. If the operator commits, the
destination restores the checkpoint and replays what it saw since, and the source's held events die
with its stream. If the operator rolls back, or says nothing for `HOLD_S`, they are published.

An analyser's timers run on one timeline for the whole life of a stream, whichever pod owns it and
however clocks jump. Times are converted to that timeline here, and to the time of day on the way out.
"""

import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Protocol

from gecko_core.protocol.events import ALERTS, Batch, Claim, Event
from gecko_core.protocol.measurements import Recording
from gecko_core.protocol.sync import AssignedStream, Checkpoint
from gecko_core.vision.detectors import Image
from gecko_edge.analysis.analyser import Analyser, Observation
from gecko_edge.analysis.track import Track
from gecko_edge.media.clips import ClipCutter
from gecko_edge.media.shots import Shots
from gecko_edge.media.snapshots import illustrate
from gecko_edge.media.views import Moment, ViewPicker, wants_views
from gecko_edge.runtime.assignments import rate_for
from gecko_edge.runtime.clock import SteadyClock
from gecko_edge.runtime.figures import LiveFigures

HOLD_S = 5.0
CHECKPOINT_EVERY_S = 5.0
IDLE_MEASUREMENT_EVERY_S = 30.0
LONGEST_RECORDING_S = 366 * 86400
"""A recording's times count from its start, so a later time is a live camera's."""
_REPLAY_S = HOLD_S + 3
_MAX_REPLAY = 100
_SAME_FRAME_S = 0.02
_SEAM_S = 1.0
"""A takeover that skips more than this and one frame has left a gap in what was watched."""
_OFFSET = "clock_offset_s"
_VIEWS = "views"


class Publisher(Protocol):
    def publish(self, batch: Batch) -> None:
        """Must not wait for the network."""

    def claim(self, claim: Claim, offered: Checkpoint | None) -> Checkpoint | None:
        """Fences earlier owners off, and gives the latest checkpoint that is known."""


class Ownership:
    def __init__(
        self, stream: AssignedStream, model: str, publisher: Publisher, clock: SteadyClock
    ) -> None:
        self._clock = clock
        self._ahead_s = 0.0
        """How far the analyser's timeline is ahead of this pod's steady clock."""
        self._cut_s = 0.0
        self._stream, self._model, self._publisher = stream, model, publisher
        self.analyser: Analyser | None = None
        """None while standing by."""
        self.cut: tuple[str, Checkpoint] | None = None
        self.takeover_gap_s: float | None = None
        self.cutter: ClipCutter | None = None
        self.figures = LiveFigures()
        self._views = ViewPicker()
        self._claim: Claim | None = None
        self._recent: deque[Observation] = deque(maxlen=_MAX_REPLAY)
        self._held: list[Batch] = []
        self._answered_cut: str | None = None
        self._inherited_s: float | None = None
        self._checkpointed_s = self._measured_s = -math.inf

    @property
    def claim(self) -> Claim | None:
        """None while standing by."""
        return self._claim if self.analyser else None

    @property
    def wants_frame(self) -> bool:
        return self.analyser is None or self._stream.cut not in (None, self._answered_cut)

    @property
    def deadline_s(self) -> float:
        if not self.analyser or self.wants_frame:
            return -math.inf
        return self.analyser.deadline_s - self._ahead_s

    def configure(self, stream: AssignedStream) -> None:
        self._stream = stream
        if self.cut and self.cut[0] != stream.cut:
            self._release()
        if self.analyser:
            self.analyser.configure(stream)

    def stand_by(self) -> None:
        """Another pod has owned the stream meanwhile, so what was held is void."""
        self.analyser, self.cut, self._held = None, None, []
        self.figures.occupants = {}

    def take_over(
        self,
        claim: Claim,
        checkpoint: Checkpoint | None,
        snapshot_of: Callable[[Observation], Image] = lambda seen: seen.image,
    ) -> None:
        """`snapshot_of` masks and blurs the observations that are replayed."""
        self.stand_by()
        since_s = self._clock.when_it_was(checkpoint.time_s if checkpoint else claim.time_s)
        self._ahead_s, self._inherited_s = 0.0, None
        if checkpoint:
            own_time_s = checkpoint.time_s - checkpoint.state.get(_OFFSET, 0)
            checkpoint = checkpoint.model_copy(update={"time_s": own_time_s})
            self._ahead_s, self._inherited_s = own_time_s - since_s, since_s
        self.analyser = Analyser(self._stream, self._model, claim.epoch, checkpoint)
        self._views = ViewPicker(checkpoint.state.get(_VIEWS) if checkpoint else None)
        self._claim = claim
        while self._recent:
            if (seen := self._recent.popleft()).time_s > since_s + _SAME_FRAME_S:
                self.observe(seen, Shots.of_snapshot(partial(snapshot_of, seen)))

    def on_connected(self, recording: Recording | None) -> None:
        # A recording cannot go on from a live camera's checkpoint, as all its frames lie before that.
        inherits_live = (self._inherited_s or 0) > LONGEST_RECORDING_S
        if recording and inherits_live and self.analyser and self._claim:
            self.take_over(self._claim, None)
        if self.analyser:
            self.ship_measurements()
            self.analyser.interrupt()
            self.analyser.recording = recording

    def credit(self, model: str) -> None:
        """Names the model in the events that follow."""
        self._model = model
        if self.analyser:
            self.analyser.model = model

    def observe(self, seen: Observation, shots: Shots) -> None:
        if self.analyser is None:
            self._recent.append(seen)
            while self._recent[0].time_s < seen.time_s - _REPLAY_S:
                self._recent.popleft()
            return
        if seen.time_s + self._ahead_s <= self.analyser.time_s:
            return
        if self._inherited_s is not None:
            self.takeover_gap_s, self._inherited_s = seen.time_s - self._inherited_s, None
            if self.takeover_gap_s > _SEAM_S + 1 / rate_for(self._stream).max_fps:
                self.analyser.interrupt()
        self.analyser.clock_offset_s, had_tracks = self._offset_s, bool(self.analyser.tracks)
        events = self.analyser.observe(replace(seen, time_s=seen.time_s + self._ahead_s))
        if events or (
            self.analyser.tracks and seen.time_s >= self._checkpointed_s + CHECKPOINT_EVERY_S
        ):
            self._emit(seen.time_s, events, shots)
        elif seen.time_s >= self._measured_s + IDLE_MEASUREMENT_EVERY_S or (
            had_tracks and not self.analyser.tracks
        ):
            self.ship_measurements()
        self._pick_views(seen, shots)
        self._follow_cut(seen.time_s)

    def ship_clip(self, name: str, mp4: bytes) -> None:
        self._ship(clips={name: mp4})

    def ship_measurements(self) -> None:
        if self.analyser and (measured := self.analyser.measurements()):
            self._measured_s = self.analyser.time_s - self._ahead_s
            self._publish(measurements=tuple(measured))

    def ship_views(self) -> None:
        """All that still wait for a better one, as this pod may see no more of their tracks."""
        if self.analyser:
            self._publish_views(math.inf, self.analyser.tracks)

    def without_frames(self, now_s: float, offline_reason: str | None) -> None:
        """Time passes while the camera is away."""
        self.ship_measurements()
        self.ship_views()
        self.figures.occupants = {}
        if (
            self.analyser
            and offline_reason
            and (events := self.analyser.go_offline(now_s + self._clock.offset_s, offline_reason))
        ):
            self._emit(now_s, events, None)
        self._follow_cut(now_s)

    def close(self, shots: Shots) -> None:
        if self.analyser and (events := self.analyser.close()):
            self._emit(self.analyser.time_s - self._ahead_s, events, shots)
        self.ship_measurements()
        self.ship_views()

    @property
    def _offset_s(self) -> float:
        """The time of day, less the analyser's time."""
        return self._clock.offset_s - self._ahead_s

    def _checkpoint(self, time_s: float) -> Checkpoint:
        assert self.analyser
        saved = self.analyser.checkpoint(time_s + self._clock.offset_s)
        own = {_OFFSET: self._offset_s, _VIEWS: self._views.dump()}
        return saved.model_copy(update={"state": saved.state | own})

    def _pick_views(self, seen: Observation, shots: Shots) -> None:
        analyser = self.analyser
        assert analyser
        if not seen.damaged and wants_views(self._stream):
            time_s, recording = analyser.time_s, analyser.recording
            unix_s = time_s + (recording.start_s if recording else self._offset_s)
            seconds = round(time_s, 3) if recording else None
            moment = Moment(time_s, unix_s, seconds, seen.size, shots.view)
            self._views.look(moment, analyser.tracks, analyser.may_be_wanted)
        self._publish_views(analyser.time_s, analyser.tracks)

    def _publish_views(self, time_s: float, tracks: Sequence[Track]) -> None:
        if views := self._views.take(time_s, tracks):
            self._publish(views=tuple(views))

    def _ship(self, **media: Any) -> None:
        if self._claim:
            self._publisher.publish(Batch(claim=self._claim, camera=self._stream.camera, **media))

    def _with_clip(self, event: Event, time_s: float) -> Event:
        wanted = any(
            each.name == event.data.query and each.spec.clips for each in self._stream.queries
        )
        if (
            self.cutter
            and wanted
            and event.transition in ALERTS
            and (clip := self.cutter.cover(time_s))
        ):
            return event.with_data(clip=clip[0], clip_offset_seconds=clip[1])
        return event

    def _follow_cut(self, time_s: float) -> None:
        if self.cut and time_s > self._cut_s + HOLD_S:
            self._release()
        if self.analyser and self._stream.cut and self.wants_frame:
            self.ship_measurements()
            self.ship_views()
            self.cut = self._stream.cut, self._checkpoint(time_s)
            self._answered_cut, self._cut_s = self._stream.cut, time_s

    def _emit(self, time_s: float, events: Sequence[Event], shots: Shots | None) -> None:
        assert self.analyser and self._claim
        self._views.note_events(each.data.track for each in events if each.data.track)
        pictures: dict[str, bytes] = {}
        if events and shots:
            events, pictures = illustrate(events, shots.snapshot())
        events, checkpoint = (
            [self._with_clip(each, time_s) for each in events],
            self._checkpoint(time_s),
        )
        if not events:  # the outbox drops such a checkpoint for a later one
            self.ship_measurements()
        self._publish(
            events=tuple(events),
            measurements=tuple(self.analyser.measurements()),
            snapshots=pictures,
            checkpoint=checkpoint,
        )
        self._checkpointed_s = self._measured_s = time_s

    def _publish(self, **results: Any) -> None:
        """After a cut, they are held."""
        assert self._claim
        self._held.append(Batch(claim=self._claim, camera=self._stream.camera, **results))
        if not self.cut:
            self._release()

    def _release(self) -> None:
        for batch in self._held:
            self._publisher.publish(batch)
            self.figures.add(batch.measurements)
        self.cut, self._held = None, []
