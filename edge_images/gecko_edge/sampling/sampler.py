"""Picks the frames of one stream that the model sees.

AIMD sets the pace for objects that are known. It notices change only by running the model, so a
cheap motion check is added on both sides: new motion wakes the model before the interval is up,
and a picture that has not changed is not analysed again. A scene that stays unchanged goes idle,
and is then decoded only at keyframes or when its packets swell; a wake catches up on the rest.

Every decision follows from frame times and pixels, so a file is sampled as a live stream is.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gecko_core.api.camera import Area
from gecko_core.api.query import Rate
from gecko_core.vision.detections import Detections
from gecko_core.vision.detectors import Image
from gecko_core.vision.geometry import Floats
from gecko_edge.ingest.decoder import LazyDecoder
from gecko_edge.ingest.frames import Frame
from gecko_edge.ingest.source import Packet
from gecko_edge.sampling.aimd import PHI_THRESHOLD, PHI_THRESHOLD_WITH_MOTION_CHECKS, Aimd
from gecko_edge.sampling.motion import Change, thumbnail
from gecko_edge.sampling.pace import Pace

MOTION_CHECK_S = 0.4
IDLE_AFTER_S = 1.0
MAX_INTERVAL_S = 2.0
SWELL = 1.6
_EARLY_S = 0.004  # containers round timestamps to the millisecond


@dataclass(frozen=True)
class Pick:
    frame: Frame
    overdue: bool = False
    """Recovered by catching up, so the next pick follows at once and must not displace it."""


def strictest(rates: Sequence[Rate]) -> Rate:
    return Rate(
        min_fps=max(rate.min_fps for rate in rates),
        max_fps=max(rate.max_fps for rate in rates),
        wake_within_seconds=min(rate.wake_within_seconds for rate in rates),
        skipping="Adaptive" if any(rate.skipping == "Adaptive" for rate in rates) else "AIMD",
    )


class Sampler:
    def __init__(self, rate: Rate, masks: Sequence[Area]) -> None:
        self.rate, self.masks = rate, masks
        self.pace = Pace()
        self._aimd = Aimd()
        self._known: Floats = np.empty((0, 4))
        self._reference: Image | None = None
        self._deadline_s = math.inf
        self._picked_s = self._checked_s = self._changed_s = self._key_s = -math.inf
        self._check_at_s = math.inf
        self._usual_bytes = self._recent_bytes = 0.0

    @property
    def interval_s(self) -> float:
        if self.idle:
            return 1 / self.rate.min_fps
        return max(self._aimd.interval * self._step_s, self._shortest_s)

    @property
    def idle(self) -> bool:
        return self._checked_s - self._changed_s >= IDLE_AFTER_S - _EARLY_S

    def learn(self, output: Detections, deadline_s: float) -> None:
        """Takes the model's answer, and the time by which tracks and rules need another."""
        longest_s, threshold = 1 / self.rate.min_fps, PHI_THRESHOLD
        if self.rate.skipping == "Adaptive":
            longest_s, threshold = min(longest_s, MAX_INTERVAL_S), PHI_THRESHOLD_WITH_MOTION_CHECKS
        self._aimd.update(output, int(longest_s / self._step_s + 1e-6), threshold)
        self._known, self._deadline_s = output.boxes, deadline_s

    def wake(self) -> None:
        """Has the next frame picked that the rate allows."""
        self._deadline_s = -math.inf

    def picks(self, packet: Packet, decoder: LazyDecoder) -> Iterator[Pick]:
        decoder.add(packet, wanted_after_s=self._checked_s)
        if self._is_worth_a_check(packet):
            self._check_at_s = min(self._check_at_s, packet.time_s)
        due_s = self._next_check_s() - _EARLY_S
        # With B-frames, the newest frame that can be shown is older than the newest packet.
        if packet.time_s >= due_s and (frame := decoder.newest()) and frame.time_s >= due_s:
            yield from self._check(frame, decoder)

    def last_picks(self, decoder: LazyDecoder) -> Iterator[Pick]:
        """At the end of a file: its final frame, so that tracks reach it."""
        if (frame := decoder.last()) and frame.time_s > self._picked_s:
            self.wake()
            yield from self._check(frame, decoder)

    @property
    def _step_s(self) -> float:
        return 1 / self.rate.max_fps

    @property
    def _shortest_s(self) -> float:
        """The least time between two picks. Spare accuracy stretches it, within the query's rate."""
        longest_s = min(1 / self.rate.min_fps, self.rate.wake_within_seconds)
        return max(self._step_s, min(self.pace.gap_s, longest_s))

    @property
    def _forced_s(self) -> float:
        return min(self._deadline_s, self._picked_s + 1 / self.rate.min_fps)

    @property
    def _due_s(self) -> float:
        return self._picked_s + self._aimd.interval * self._step_s

    def _next_check_s(self) -> float:
        if self.rate.skipping == "AIMD":
            wanted_s = self._due_s
        elif self.idle:
            wanted_s = min(self._check_at_s, self._checked_s + self.rate.wake_within_seconds)
        else:
            wanted_s = self._checked_s + min(MOTION_CHECK_S, self.rate.wake_within_seconds)
            if self._due_s > self._checked_s + _EARLY_S:
                wanted_s = min(wanted_s, self._due_s)
        return max(min(wanted_s, self._forced_s), self._picked_s + self._shortest_s)

    def _is_worth_a_check(self, packet: Packet) -> bool:
        """A keyframe decodes alone, and swelling packets hint at motion before the next one."""
        if packet.is_key:
            spacing_s, self._key_s = packet.time_s - self._key_s, packet.time_s
            patience_s = min(self.rate.wake_within_seconds, 1 / self.rate.min_fps)
            return packet.time_s + spacing_s > self._checked_s + patience_s
        self._recent_bytes += (packet.raw.size - self._recent_bytes) / 4
        self._usual_bytes += (packet.raw.size - self._usual_bytes) / (32 if self.idle else 8)
        swollen = self._recent_bytes > SWELL * self._usual_bytes + 100
        return swollen and packet.time_s >= self._checked_s + MOTION_CHECK_S

    def _check(self, frame: Frame, decoder: LazyDecoder) -> Iterator[Pick]:
        if self.rate.skipping == "AIMD":
            self._picked_s = self._checked_s = self._changed_s = frame.time_s
            self._deadline_s = math.inf
            yield Pick(frame)
            return
        picture = thumbnail(frame, self.masks)
        if self.idle and self._reference is not None and Change(self._reference, picture).anywhere:
            yield from self._catch_up(frame.time_s, decoder)
        if self._judge(frame, picture):
            yield Pick(frame)

    def _catch_up(self, until_s: float, decoder: LazyDecoder) -> Iterator[Pick]:
        spacing_s = max(MOTION_CHECK_S, self._shortest_s)
        for frame in decoder.replay(self._checked_s, spacing_s - _EARLY_S):
            if frame.time_s > until_s - self._step_s + _EARLY_S:
                break
            if self._judge(frame, thumbnail(frame, self.masks)):
                yield Pick(frame, overdue=True)

    def _judge(self, frame: Frame, picture: Image) -> bool:
        now_s = frame.time_s
        self._checked_s, self._check_at_s = now_s, math.inf
        change = None if self._reference is None else Change(self._reference, picture)
        if change is None or change.anywhere:
            self._changed_s = now_s
            wanted = (
                change is None or now_s >= self._due_s - _EARLY_S or change.outside(self._known)
            )
        else:
            wanted = False
        # While idle, a keyframe shortly before the time saves decoding its whole group later.
        early_s = min(self.rate.wake_within_seconds, 0.25 / self.rate.min_fps) if self.idle else 0
        overdue = now_s + early_s >= self._picked_s + 1 / self.rate.min_fps - _EARLY_S
        if not (wanted or overdue or now_s >= self._deadline_s - _EARLY_S):
            return False
        self._picked_s, self._reference, self._deadline_s = now_s, picture, math.inf
        return True
