"""Rules that tell of every passage at one line or zone, where a query's own rule alerts on some."""

from collections.abc import Iterable, Iterator

from gecko_core.api.camera import CameraSpec
from gecko_core.api.query import Place
from gecko_core.api.query import Rule as RuleSpec
from gecko_core.protocol.sync import AssignedQuery
from gecko_edge.analysis.rules.base import Finding, RuleState, SubjectState, View
from gecko_edge.analysis.rules.crossing import Crosses
from gecko_edge.analysis.rules.presence import Stay
from gecko_edge.analysis.track import Track

_HIDDEN_S = 1.0
"""An object that has been missed for longer may be back already, as a new track."""


class LineGauge(Crosses):
    def occupants(self, view: View) -> int:
        return 0


class ZoneGauge(Stay):
    def occupants(self, view: View) -> int:
        stays = self.state.memos
        return sum(
            track.id in stays
            and stays[track.id].since_s is not None
            and (track.still or track.missed_s < _HIDDEN_S)
            for track in view.tracks
        )

    def _on_arrival(self, view: View, track: Track, memo: SubjectState) -> Iterator[Finding]:
        memo.speeds_kmh = 0.0, 0
        details: dict[str, object] = {"direction": "In"}
        yield Finding("entered", track.id, memo.occurrence, track, details, memo.since_s)

    def _on_stay(
        self, view: View, track: Track, memo: SubjectState, until_s: float
    ) -> Iterable[Finding]:
        if track.speed_kmh is not None:
            total, count = memo.speeds_kmh
            memo.speeds_kmh = total + track.speed_kmh, count + 1
        return ()

    def _on_departure(
        self, view: View, track: Track, memo: SubjectState, until_s: float
    ) -> Iterator[Finding]:
        assert memo.since_s is not None
        total, count = memo.speeds_kmh
        details: dict[str, object] = {
            "direction": "Out",
            "stay_s": max(0, until_s - memo.since_s),
            "speed_kmh": total / count if count else None,
        }
        yield Finding("left", track.id, memo.occurrence, track, details, until_s)


Gauge = LineGauge | ZoneGauge


def build_gauge(query: AssignedQuery, place: Place, camera: CameraSpec, state: RuleState) -> Gauge:
    is_line = place.shape == "line"
    rule = (
        RuleSpec(type="Crosses", line=place.name) if is_line else RuleSpec(zone=place.name or None)
    )
    spec = query.spec.model_copy(update={"rule": rule, "cooldown_seconds": 0, "schedule": None})
    return (LineGauge if is_line else ZoneGauge)(
        query.model_copy(update={"spec": spec}), camera, state
    )
