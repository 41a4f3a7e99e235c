"""Notes what a run's streams saw, and gives the objects of each of their frames."""

from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from gecko_cli.output.interpolation import TrackPoint, fill_in
from gecko_core.api.camera import CameraSpec
from gecko_core.protocol.sync import AssignedStream
from gecko_core.vision.geometry import Box
from gecko_edge.analysis.analyser import Analyser
from gecko_edge.analysis.rules.base import MIN_BELIEF
from gecko_edge.ingest.frames import Frame
from gecko_edge.ingest.source import Packet, Source

BRIDGE_S = 0.9
"""An object that the model misses for longer is left out until it is seen again, unless it is still."""


class TrackRow(NamedTuple):
    track: str
    label: str
    score: float
    box: Box
    """In pixels."""


@dataclass
class Recording:
    binding_uid: str
    camera: str
    spec: CameraSpec
    live: bool
    duration_s: float | None
    frames: int = 0
    analyses: int = 0
    first_s: float = float("inf")
    last_s: float = float("-inf")
    frames_s: "array[float]" = field(default_factory=lambda: array("d"))
    analysed_s: "array[float]" = field(default_factory=lambda: array("d"))
    sizes: list[tuple[int, int]] = field(default_factory=list)
    stays: defaultdict[str, list[list[TrackPoint]]] = field(
        default_factory=lambda: defaultdict(list)
    )
    """By track: its sightings, in a list for each unbroken stay in view."""
    labels: dict[str, str] = field(default_factory=dict)
    """Of the tracks that a query wanted."""

    @property
    def length_s(self) -> float:
        return max(0.0, self.last_s - self.first_s)

    def rows_by_frame(self) -> list[tuple[float, list[TrackRow]]]:
        """Every source frame in display order: its time, and its objects."""
        times_s = np.sort(self.frames_s)
        rows: list[list[TrackRow]] = [[] for _ in times_s]
        latest = np.searchsorted(self.analysed_s, times_s, "right") - 1
        scales = np.tile(self.sizes, 2)[latest.clip(0)] if self.sizes else np.empty((0, 4))
        for track, label in self.labels.items():
            for stay in self.stays[track]:
                frames, boxes, scores = fill_in(stay, self._analyses_around(stay), times_s)
                pixels = (boxes * scales[frames]).tolist()
                for frame, box, score in zip(frames, pixels, scores.tolist(), strict=True):
                    rows[frame].append(TrackRow(track, label, score, tuple(box)))
        return list(zip(times_s.tolist(), rows, strict=True))

    def _analyses_around(self, stay: list[TrackPoint]) -> tuple[float, float]:
        """Before the first analysis nothing is known. The last one stands until the footage ends."""
        before = bisect_left(self.analysed_s, stay[0].time_s)
        after = bisect_right(self.analysed_s, stay[-1].time_s)
        return (
            self.analysed_s[max(0, before - 1)],
            self.analysed_s[after] if after < len(self.analysed_s) else self.last_s,
        )


class Recorder:
    """An engine's `Observer`. Unless it keeps tracks, its memory does not grow."""

    def __init__(self, keep_tracks: bool) -> None:
        self._keep_tracks = keep_tracks
        self._recordings: dict[str, Recording] = {}

    @property
    def recordings(self) -> list[Recording]:
        return sorted(list(self._recordings.values()), key=lambda each: each.binding_uid)  # noqa: C414

    def on_open(self, stream: AssignedStream, source: Source) -> None:
        recording = Recording(
            stream.binding_uid, stream.camera.name, stream.spec, source.live, source.duration_s
        )
        self._recordings.setdefault(stream.binding_uid, recording)

    def on_packet(self, stream: AssignedStream, packet: Packet) -> None:
        if packet.raw.is_discard:  # before the start of an edited file
            return
        recording = self._recordings[stream.binding_uid]
        recording.frames += 1
        recording.first_s, recording.last_s = (
            min(recording.first_s, packet.time_s),
            max(recording.last_s, packet.time_s),
        )
        if self._keep_tracks:
            recording.frames_s.append(packet.time_s)

    def on_analysis(self, stream: AssignedStream, frame: Frame, analyser: Analyser) -> None:
        recording = self._recordings[stream.binding_uid]
        recording.analyses += 1
        if not self._keep_tracks or (
            recording.analysed_s and frame.time_s <= recording.analysed_s[-1]
        ):
            return
        for track in analyser.tracks:
            if wanted := analyser.may_be_wanted(track):
                recording.labels[track.id] = track.label
            elif recording.labels.get(track.id, track.label) != track.label:
                del recording.labels[track.id]  # it has turned out to be something else
            if not (track.visible and (wanted or track.belief >= MIN_BELIEF)):
                continue
            stays = recording.stays[track.id]
            goes_on = bool(stays) and (
                (seen_s := stays[-1][-1].time_s) == recording.analysed_s[-1]
                or track.still
                or frame.time_s - seen_s <= BRIDGE_S
            )
            if not goes_on:
                stays.append([])
            stays[-1].append(TrackPoint(frame.time_s, track.box, track.score))
        recording.analysed_s.append(frame.time_s)
        recording.sizes.append(frame.size)
