"""Too many objects, or too few, for long enough."""

import math
from collections.abc import Iterator

from gecko_edge.analysis.rules.base import Finding, SubjectState, View
from gecko_edge.analysis.rules.occupancy import Occupancy

_DEFAULT_HOLD_S = 1.0
_HIDDEN_S = 1.0  # as while someone passes in front of it
_WAITING = "waiting"


class Counts(Occupancy):
    """Its memos are the running timer, and the open episode under an id of its own.

    The count is entries less exits, so it includes objects that are lost but not yet given up. One
    of those may be back as a new track, so they can keep a count up but never raise it.
    """

    def _findings(self, view: View) -> Iterator[Finding]:
        passages, present = self._follow_all(view), self._occupants(view)
        lost = sum(not track.still and track.missed_s >= _HIDDEN_S for track in present)
        count = len(present) - sum(1 if passage.inward else -1 for passage in passages)
        from_s = view.time_s if self.state.counted_s is None else self.state.counted_s
        for passage in passages:
            if passage.time_s > from_s:
                yield from self._hold(view, count, lost, from_s, passage.time_s)
                from_s = passage.time_s
            count += 1 if passage.inward else -1
        self.deadline_s = math.inf  # only the timer of the final count still runs
        yield from self._hold(view, count, lost, from_s, view.time_s)
        self.state.counted_s = view.time_s

    def _hold(
        self, view: View, count: int, lost: int, from_s: float, until_s: float
    ) -> Iterator[Finding]:
        """The zone has held `count` objects between these times."""
        memos = self.state.memos
        episode = next((subject for subject in memos if subject != _WAITING), None)
        above, limit = self.spec.type == "CountAbove", self.spec.count or 0
        awaits_rise = above == (episode is None)
        certain = count - lost if awaits_rise else count
        passed = certain > limit if above else certain < limit
        if passed == (episode is not None):
            memos.pop(_WAITING, None)
            return
        since_s = memos.setdefault(_WAITING, SubjectState(since_s=from_s)).since_s or 0
        hold_s = _DEFAULT_HOLD_S if self.spec.seconds is None else self.spec.seconds
        if not self._has_lasted(until_s, since_s, hold_s):
            return
        details: dict[str, object] = {"count": count}
        if episode:
            memos.clear()
            yield Finding("count.cleared", episode, details=details)
        elif self._claim_alert(view):
            memos.clear()
            memos[episode := view.mint_id()] = SubjectState(alerted=True)
            yield Finding("count.above" if above else "count.below", episode, details=details)
