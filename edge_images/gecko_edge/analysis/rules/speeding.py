"""An object moves faster than a limit, in a zone or anywhere."""

from collections.abc import Iterator

from gecko_edge.analysis.rules.base import Finding, SubjectState, View
from gecko_edge.analysis.rules.presence import Stay
from gecko_edge.analysis.track import Track


class Speeds(Stay):
    """It takes two sightings in a row, as one misplaced box can pass for a burst of speed."""

    def _on_stay(
        self, view: View, track: Track, memo: SubjectState, until_s: float
    ) -> Iterator[Finding]:
        if (track.speed_kmh or 0) <= (self.spec.kmh or 0):
            memo.fast_s = None
        elif memo.fast_s is None:
            memo.fast_s = track.seen_s
        elif track.seen_s > memo.fast_s and not memo.alerted and self._claim_alert(view):
            memo.alerted = True
            yield Finding("speed.above", track.id, memo.occurrence, track)
