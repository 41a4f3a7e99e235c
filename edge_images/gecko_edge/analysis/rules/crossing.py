"""Crossing a line: from clearly on one side to clearly on the other, between the line's ends.

An object that is first or last seen on the move near the line has no chance to be clear of it. Its
exact side counts then.
"""

from collections.abc import Iterator
from dataclasses import replace

from gecko_core.api.camera import CameraSpec
from gecko_core.protocol.sync import AssignedQuery
from gecko_edge.analysis.rules.base import Finding, Rule, RuleState, SubjectState, View
from gecko_edge.analysis.rules.places import Step, side_of
from gecko_edge.analysis.track import Track


class Crosses(Rule):
    def __init__(self, query: AssignedQuery, camera: CameraSpec, state: RuleState) -> None:
        super().__init__(query, camera, state)
        self._line = next(line.points for line in camera.lines if line.name == self.spec.line)

    def close(self, view: View) -> list[Finding]:
        memos = self.state.memos
        followed = (track for track in view.tracks if track.id in memos)
        return [each for track in followed for each in self._finish(view, track, memos[track.id])]

    def _findings(self, view: View) -> Iterator[Finding]:
        for track, memo in self._sighted(view):
            for step in self._steps(view, track, memo):
                if self._follow(step, memo):
                    time_s = step.time_at((step.meets(self._line) or [0])[0])
                    yield from self._tell(view, track, memo, time_s)
            if view.has_ended(track):
                yield from self._finish(view, track, memo)

    def _follow(self, step: Step, memo: SubjectState) -> bool:
        """Whether this step completes a crossing."""
        exact = replace(step, tolerance=0)
        if memo.point is None:
            memo.side = side_of(self._line, step, step.start)
            memo.first_side = side_of(self._line, exact, step.start)
        if memo.stood:
            memo.first_side = 0
        if met := step.meets(self._line):
            memo.through_line = met[1]
        memo.last_side = side_of(self._line, exact, step.end)
        if not (side := side_of(self._line, step, step.end)):
            return False
        crossed = (memo.side or memo.first_side) == -side and memo.through_line
        memo.side, memo.through_line = side, False
        return crossed

    def _finish(self, view: View, track: Track, memo: SubjectState) -> Iterator[Finding]:
        if memo.through_line and memo.side * memo.last_side < 0 and not track.still:
            memo.side, memo.through_line = memo.last_side, False
            yield from self._tell(view, track, memo, track.seen_s)

    def _tell(
        self, view: View, track: Track, memo: SubjectState, time_s: float
    ) -> Iterator[Finding]:
        direction = "LeftToRight" if memo.side > 0 else "RightToLeft"
        if self.spec.direction in (None, direction) and self._claim_alert(view):
            memo.occurrence += 1
            details: dict[str, object] = {"direction": direction}
            yield Finding("crossed", track.id, memo.occurrence, track, details, time_s)
