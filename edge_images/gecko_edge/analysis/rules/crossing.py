"""Crossing a line: from clearly on one side to clearly on the other, between the line's ends."""

from collections.abc import Iterator

from gecko_core.api.camera import CameraSpec
from gecko_core.protocol.sync import AssignedQuery
from gecko_edge.analysis.rules.base import WOBBLE, Finding, Rule, RuleState, View


class Crosses(Rule):
    def __init__(self, query: AssignedQuery, camera: CameraSpec, state: RuleState) -> None:
        super().__init__(query, camera, state)
        self._ends = next(line.points for line in camera.lines if line.name == self.spec.line)

    def _findings(self, view: View) -> Iterator[Finding]:
        start, end = (complex(x * view.aspect, y) for x, y in self._ends)

        def seen_from_line(point: tuple[float, float]) -> complex:
            """Real part: along the line, from 0 to 1. Imaginary part: to its right, in its lengths."""
            return (complex(point[0] * view.aspect, point[1]) - start) / (end - start)

        for track, memo in self._sighted(view):
            wobble = WOBBLE * (track.box[3] - track.box[1]) / abs(end - start)
            # A track counts only from its second sighting, but its path starts at its first.
            before, now = seen_from_line(memo.point or track.origin), seen_from_line(track.foot)
            if memo.point is None and abs(before.imag) > wobble:
                memo.side = 1 if before.imag > 0 else -1
            memo.point = track.foot
            if (before.imag > 0) != (now.imag > 0):
                along = before.real + (now.real - before.real) * before.imag / (
                    before.imag - now.imag
                )
                memo.through_line = 0 <= along <= 1
            if abs(now.imag) <= wobble:
                continue
            side = 1 if now.imag > 0 else -1
            crossed, memo.side = memo.side == -side and memo.through_line, side
            direction = "LeftToRight" if side > 0 else "RightToLeft"
            if crossed and self.spec.direction in (None, direction) and self._claim_alert(view):
                memo.occurrence += 1
                yield Finding("crossed", track.id, memo.occurrence, track, {"direction": direction})
