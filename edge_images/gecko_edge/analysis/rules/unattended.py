"""The paper's example: an object is still, and no person is near it, for a time."""

import math
from collections.abc import Iterator

from gecko_core.vision.labels import PERSON
from gecko_edge.analysis.foreground import LEFT_OBJECT
from gecko_edge.analysis.rules.base import Finding, Rule, View
from gecko_edge.analysis.tracking import Track

_DEFAULT_DISTANCE = 1.0
_HIDDEN_S = 2.0  # a person who bends over a bag is often missed for a moment


class Unattended(Rule):
    def counts(self, track: Track) -> bool:
        if track.label == LEFT_OBJECT:
            return track.best_height >= self.query.spec.min_size
        return super().counts(track)

    def _findings(self, view: View) -> Iterator[Finding]:
        people = [
            track
            for track in view.tracks
            if track.label == PERSON
            and track.confirmed
            and (track.still or track.missed_s < _HIDDEN_S)
        ]
        # Where the model and the foreground both show one object, the model's word comes first.
        for track, memo in sorted(
            self._sighted(view), key=lambda pair: pair[0].label == LEFT_OBJECT
        ):
            if memo.since_s is not None and track.still_since_s > memo.since_s:
                memo.since_s, memo.alerted = None, False  # it was moved
            attended = any(self._is_near(person, track, view.aspect) for person in people)
            if memo.alerted:
                continue
            if attended or not self._in_zone(track, was_in=False):
                memo.since_s = None
                continue
            memo.since_s = view.time_s if memo.since_s is None else memo.since_s
            if not self._has_lasted(view, memo.since_s, self.spec.seconds or 0):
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

    def _is_near(self, person: Track, thing: Track, aspect: float) -> bool:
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
