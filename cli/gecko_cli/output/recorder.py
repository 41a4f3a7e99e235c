"""Notes what a run's streams saw, and fills in the frames that were skipped."""

from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gecko_core.api.camera import CameraSpec
from gecko_core.protocol.sync import AssignedStream
from gecko_core.vision.geometry import Box
from gecko_edge.analysis.analyser import Analyser
from gecko_edge.analysis.rules.base import MIN_BELIEF
from gecko_edge.ingest.frames import Frame
from gecko_edge.ingest.source import Packet, Source
from gecko_edge.sampling.sampler import MOTION_CHECK_S

BRIDGE_S = 0.9
"""An object that the model misses for longer is left out until it is seen again, unless it is still."""


class Sighting(NamedTuple):
    time_s: float
    box: Box
    """In pixels."""
    score: float
    bridged: bool
    """Whether the object is taken to have been in view since the sighting before."""


class TrackRow(NamedTuple):
    track: str
    label: str
    score: float
    box: Box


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
    sightings: defaultdict[str, list[Sighting]] = field(default_factory=lambda: defaultdict(list))
    labels: dict[str, str] = field(default_factory=dict)
    """Of the tracks that a query wanted."""

    @property
    def length_s(self) -> float:
        return max(0.0, self.last_s - self.first_s)

    def rows_by_frame(self) -> list[tuple[float, list[TrackRow]]]:
        """Every source frame in display order: its time, and its objects."""
        frames: list[tuple[float, list[TrackRow]]] = [
            (time_s, []) for time_s in sorted(self.frames_s)
        ]
        times = np.array([time_s for time_s, _ in frames])
        for track, label in self.labels.items():
            for run in self._runs(self.sightings[track]):
                first, last = np.searchsorted(times, (run[0].time_s - 1e-6, run[-1].time_s + 1e-6))
                known, values = (
                    [each.time_s for each in run],
                    np.array([(*each.box, each.score) for each in run]),
                )
                filled = np.transpose(
                    [np.interp(times[first:last], known, column) for column in values.T]
                )
                for (_, rows), (x1, y1, x2, y2, score) in zip(
                    frames[first:last], filled.tolist(), strict=True
                ):
                    rows.append(TrackRow(track, label, score, (x1, y1, x2, y2)))
        return frames

    def _runs(self, sightings: list[Sighting]) -> Iterator[list[Sighting]]:
        """Unbroken stretches in view, each carried part of the way to the analyses that lacked it."""
        breaks = [index for index, each in enumerate(sightings) if not each.bridged]
        for start, end in pairwise([*breaks, len(sightings)]):
            run = sightings[start:end]
            before, after = (
                bisect_left(self.analysed_s, run[0].time_s),
                bisect_right(self.analysed_s, run[-1].time_s),
            )
            back_s = run[0].time_s - self.analysed_s[before - 1] if before else 0
            on_s = (self.analysed_s[after] if after < len(self.analysed_s) else self.last_s) - run[
                -1
            ].time_s
            # A long wait for the next analysis means that nothing changed until shortly before it.
            head = self._carried(
                run[0], run[:2][-1], -min(back_s, MOTION_CHECK_S) / 2, self.sizes[before]
            )
            tail = self._carried(
                run[-1], run[-2:][0], max(on_s / 2, on_s - MOTION_CHECK_S), self.sizes[after - 1]
            )
            yield [head, *run, tail]

    @staticmethod
    def _carried(
        end: Sighting, neighbour: Sighting, seconds: float, size: tuple[int, int]
    ) -> Sighting:
        apart_s = end.time_s - neighbour.time_s
        reach = min(abs(seconds / apart_s), 0.5) if apart_s else 0
        moved = np.array(end.box) + (np.array(end.box) - neighbour.box) * reach
        x1, y1, x2, y2 = moved.clip(0, size * 2).tolist()
        return end._replace(
            time_s=end.time_s + seconds, box=(x1, y1, x2, y2) if x2 > x1 and y2 > y1 else end.box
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
        width, height = frame.size
        for track in analyser.tracks:
            if wanted := analyser.may_be_wanted(track):
                recording.labels[track.id] = track.label
            elif recording.labels.get(track.id, track.label) != track.label:
                del recording.labels[track.id]  # it has turned out to be something else
            if not (track.visible and (wanted or track.belief >= MIN_BELIEF)):
                continue
            earlier = recording.sightings[track.id]
            bridged = bool(earlier) and (
                earlier[-1].time_s == recording.analysed_s[-1]
                or track.still
                or frame.time_s - earlier[-1].time_s <= BRIDGE_S
            )
            x1, y1, x2, y2 = track.box
            earlier.append(
                Sighting(
                    frame.time_s,
                    (x1 * width, y1 * height, x2 * width, y2 * height),
                    track.score,
                    bridged,
                )
            )
        recording.analysed_s.append(frame.time_s)
        recording.sizes.append(frame.size)
