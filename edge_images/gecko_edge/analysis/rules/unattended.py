"""The paper's example: an object is still, and no person is near it, for a time."""

import math
from collections.abc import Iterator

from gecko_core.vision.labels import PERSON
from gecko_edge.analysis.foreground import LEFT_OBJECT
from gecko_edge.analysis.rules.base import Finding, SubjectState, View
from gecko_edge.analysis.rules.occupancy import Occupancy
from gecko_edge.analysis.track import Track

_DEFAULT_DISTANCE = 1.0
_HIDDEN_S = 2.0  # a person who bends over a bag is often missed for a moment


class Unattended(Occupancy):
    def would_count(self, track: Track) -> bool:
        if track.label == LEFT_OBJECT:
            return track.confirmed and track.best_height >= self.query.spec.min_size
        return super().would_count(track)

    def _findings(self, view: View) -> Iterator[Finding]:
        people = [track for track in view.tracks if track.label == PERSON and track.confirmed]
        self._follow_all(view)
        things = self._occupants(view)
        memos = self.state.memos = {
            track.id: self.state.memos.get(track.id) or SubjectState()
            for track in view.tracks
            if track.id in self._followed or track.id in self.state.memos
        }
        # Where the model and the foreground both show one object, the model's word comes first.
        for track in sorted(view.tracks, key=lambda track: track.label == LEFT_OBJECT):
            if not (track.visible and (memo := memos.get(track.id))):
                continue
            if memo.since_s is not None and track.still_since_s > memo.since_s:
                memo.since_s, memo.alerted = None, False  # it was moved
            attended = any(self._attends(person, track, view.aspect) for person in people)
            if memo.alerted:
                continue
            if attended or track not in things:
                memo.since_s = None
                continue
            memo.since_s = view.time_s if memo.since_s is None else memo.since_s
            if not self._has_lasted(view.time_s, memo.since_s, self.spec.seconds or 0):
                continue
            if self._is_reported(track, view):
                memo.alerted = True
            elif self._claim_alert(view):
                memo.alerted = True
                memo.occurrence += 1
                details: dict[str, object] = {
                    "duration_seconds": round(view.time_s - memo.since_s, 2),
                    "evidence": "foreground" if track.label == LEFT_OBJECT else "detection",
                }
                yield Finding("unattended", track.id, memo.occurrence, track, details)

    def _attends(self, person: Track, thing: Track, aspect: float) -> bool:
        # A patch that shows where a person was lost may be that person.
        may_be_them = thing.label == LEFT_OBJECT and thing.born_s > person.seen_s
        if not (person.still or person.missed_s < _HIDDEN_S or may_be_them):
            return False
        reach = (self.spec.distance or _DEFAULT_DISTANCE) * (person.box[3] - person.box[1])
        return person is not thing and _gap(person, thing, aspect) <= reach

    def _is_reported(self, track: Track, view: View) -> bool:
        return any(
            (memo := self.state.memos.get(other.id))
            and memo.alerted
            and _gap(other, track, view.aspect) == 0
            for other in view.tracks
        )


def _gap(a: Track, b: Track, aspect: float) -> float:
    """The distance between two boxes, in picture heights."""
    dx, dy = (max(a.box[i] - b.box[i + 2], b.box[i] - a.box[i + 2], 0) for i in (0, 1))
    return math.hypot(dx * aspect, dy)
