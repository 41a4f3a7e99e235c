"""Crossing a line: from clearly on one side to clearly on the other, between the line's ends."""

from collections.abc import Iterator

from gecko_core.api.camera import CameraSpec
from gecko_core.protocol.sync import AssignedQuery
from gecko_edge.analysis.rules.base import Finding, Rule, RuleState, SubjectState, View
from gecko_edge.analysis.rules.places import Step, side_of


class Crosses(Rule):
    def __init__(self, query: AssignedQuery, camera: CameraSpec, state: RuleState) -> None:
        super().__init__(query, camera, state)
        self._line = next(line.points for line in camera.lines if line.name == self.spec.line)

    def _findings(self, view: View) -> Iterator[Finding]:
        for track, memo in self._sighted(view):
            for step in self._steps(view, track, memo):
                direction = self._follow(step, memo)
                wanted = direction and self.spec.direction in (None, direction)
                if wanted and self._claim_alert(view):
                    memo.occurrence += 1
                    details: dict[str, object] = {"direction": direction}
                    time_s = step.time_at((step.meets(self._line) or [0])[0])
                    yield Finding("crossed", track.id, memo.occurrence, track, details, time_s)

    def _follow(self, step: Step, memo: SubjectState) -> str | None:
        """The direction of the crossing that this step completes."""
        if memo.point is None:
            memo.side = side_of(self._line, step, step.start)
        if met := step.meets(self._line):
            memo.through_line = met[1]
        if not (side := side_of(self._line, step, step.end)):
            return None
        crossed = memo.side == -side and memo.through_line
        memo.side, memo.through_line = side, False
        return ("LeftToRight" if side > 0 else "RightToLeft") if crossed else None
