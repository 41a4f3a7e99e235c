"""Too many objects, or too few, for long enough."""

from collections.abc import Iterator

from gecko_edge.analysis.rules.base import Finding, Rule, SubjectState, View

_DEFAULT_HOLD_S = 1.0
_HIDDEN_S = 1.0  # a moving object still counts while someone passes in front of it
_WAITING = "waiting"


class Counts(Rule):
    """Its memos are the running timer, and the open episode under an id of its own."""

    def _findings(self, view: View) -> Iterator[Finding]:
        present = [
            track
            for track in view.tracks
            if self.counts(track)
            and (track.still or track.missed_s < _HIDDEN_S)
            and self._in_zone(track, was_in=False)
        ]
        for track in present:
            if track.missed_s and not track.still:
                self.deadline_s = min(self.deadline_s, view.time_s + _HIDDEN_S - track.missed_s)
        above, limit = self.spec.type == "CountAbove", self.spec.count or 0
        passed = len(present) > limit if above else len(present) < limit
        memos = self.state.memos
        episode = next((subject for subject in memos if subject != _WAITING), None)
        if passed == (episode is not None):
            memos.pop(_WAITING, None)
            return
        since_s = memos.setdefault(_WAITING, SubjectState(since_s=view.time_s)).since_s or 0
        if not self._has_lasted(
            view, since_s, _DEFAULT_HOLD_S if self.spec.seconds is None else self.spec.seconds
        ):
            return
        details: dict[str, object] = {"count": len(present)}
        if episode:
            memos.clear()
            yield Finding("count.cleared", episode, details=details)
        elif self._claim_alert(view):
            memos.clear()
            memos[episode := view.mint_id()] = SubjectState(alerted=True)
            yield Finding("count.above" if above else "count.below", episode, details=details)
