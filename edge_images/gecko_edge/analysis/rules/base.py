"""What all rules share: which tracks count, zones, the schedule, the cooldown, and their memory."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from gecko_core.api.camera import CameraSpec
from gecko_core.protocol.events import Transition
from gecko_core.protocol.sync import AssignedQuery
from gecko_edge.analysis.tracking import Track

WOBBLE = 0.1
"""How far a box's foot strays while the object stands still, as a share of the box's height."""
EARLY_S = 0.005
"""Timers fire this much early, as containers round timestamps."""


@dataclass(frozen=True)
class View:
    """One analysed frame, as rules see it."""

    time_s: float
    unix_s: float
    aspect: float
    tracks: Sequence[Track]
    ended: Sequence[Track]
    mint_id: Callable[[], str]


@dataclass(frozen=True)
class Finding:
    transition: Transition
    subject: str
    """The id of a track, or of an episode that has none, such as an outage."""
    occurrence: int = 0
    track: Track | None = None
    details: dict[str, object] = field(default_factory=dict)


@dataclass
class SubjectState:
    """What a rule remembers of one subject."""

    occurrence: int = 0
    since_s: float | None = None
    alerted: bool = False
    side: int = 0
    point: tuple[float, float] | None = None
    through_line: bool = False


@dataclass
class RuleState:
    """Plain data, so that it fits in a checkpoint."""

    memos: dict[str, SubjectState] = field(default_factory=dict)
    alerted_s: float | None = None


class Rule(ABC):
    def __init__(self, query: AssignedQuery, camera: CameraSpec, state: RuleState) -> None:
        self.query, self.spec, self.state = query, query.spec.rule, state
        self.deadline_s = math.inf
        """When a timer next runs out. A frame must be analysed then, however still the scene is."""
        zones = [zone.points for zone in camera.zones if zone.name == self.spec.zone]
        self._zone = np.array(zones[0], np.float32) if zones else None

    def evaluate(self, view: View) -> list[Finding]:
        self.deadline_s = math.inf
        findings = list(self._findings(view))
        for track in view.ended:
            self.state.memos.pop(track.id, None)
        return findings

    def close(self, view: View) -> list[Finding]:
        """The footage has ended."""
        return []

    def counts(self, track: Track) -> bool:
        return (
            track.confirmed
            and track.label in self.query.labels
            and track.best_score >= self.query.spec.min_score
            and track.best_height >= self.query.spec.min_size
        )

    def in_schedule(self, unix_s: float) -> bool:
        return self.query.spec.schedule is None or self.query.spec.schedule.is_open(unix_s)

    @abstractmethod
    def _findings(self, view: View) -> Iterator[Finding]: ...

    def _sighted(self, view: View) -> Iterator[tuple[Track, SubjectState]]:
        for track in view.tracks:
            if track.visible and (track.id in self.state.memos or self.counts(track)):
                yield track, self.state.memos.setdefault(track.id, SubjectState())

    def _claim_alert(self, view: View) -> bool:
        """Whether an alert may be raised now. If so, the cooldown starts."""
        last_s = self.state.alerted_s
        cooling = last_s is not None and view.time_s < last_s + self.query.spec.cooldown_seconds
        if cooling or not self.in_schedule(view.unix_s):
            return False
        self.state.alerted_s = view.time_s
        return True

    def _has_lasted(self, view: View, since_s: float, seconds: float) -> bool:
        if view.time_s >= since_s + seconds - EARLY_S:
            return True
        self.deadline_s = min(self.deadline_s, since_s + seconds)
        return False

    def _in_zone(self, track: Track, was_in: bool) -> bool:
        """Leaving takes a clear step out, so that a box that wobbles on the edge stays in."""
        if self._zone is None:
            return True
        depth = cv2.pointPolygonTest(self._zone, track.foot, measureDist=True)
        return depth >= (-WOBBLE * (track.box[3] - track.box[1]) if was_in else 0)
