"""Takes one query's measurements on one stream, at each of the places that it names."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from gecko_core.api.camera import CameraSpec
from gecko_core.api.query import Place
from gecko_core.names import digest
from gecko_core.protocol.measurements import BUCKET_S, Measurement, Recording, Span, Transit
from gecko_core.protocol.sync import AssignedQuery
from gecko_core.vision.geometry import Point
from gecko_edge.analysis.measuring.gauges import Gauge, build_gauge
from gecko_edge.analysis.measuring.traces import Tracer
from gecko_edge.analysis.rules.base import Finding, RuleState, View

_SAME_MOMENT_S = 1e-3


@dataclass
class PlaceState:
    gauge: RuleState = field(default_factory=RuleState)
    occupants: int = 0
    is_watched: bool = False
    """Whether it was at the last frame."""


@dataclass
class MeterState:
    """Plain data, so that it fits in a checkpoint. What has been measured is shipped beside that."""

    places: dict[str, PlaceState] = field(default_factory=dict)
    origins: dict[str, str] = field(default_factory=dict)
    """By track, the last place that it passed."""
    paths: dict[str, list[Point]] = field(default_factory=dict)


@dataclass
class _Watched:
    start_s: float
    end_s: float
    occupant_s: float = 0
    peak: int = 0


class _Station:
    """One place, and what has been measured there since the last shipment."""

    def __init__(self, place: Place, gauge: Gauge, state: PlaceState) -> None:
        self.place, self.gauge, self.state = place, gauge, state
        self.spans: list[_Watched] = []
        self.transits: list[Transit] = []

    def watch(self, view: View, since_last_s: float) -> None:
        """The time since the last frame is taken to have had that frame's occupants."""
        start_s = view.unix_s - since_last_s * self.state.is_watched
        while start_s < view.unix_s:
            end_s = min(view.unix_s, (start_s // BUCKET_S + 1) * BUCKET_S)
            self._extend(start_s, end_s)
            start_s = end_s
        self.state.occupants = self.gauge.occupants(view)
        self._extend(view.unix_s, view.unix_s)

    def _extend(self, start_s: float, end_s: float) -> None:
        last = self.spans[-1] if self.spans else None
        if not (
            last
            and abs(start_s - last.end_s) < _SAME_MOMENT_S
            and last.start_s // BUCKET_S == start_s // BUCKET_S
        ):
            self.spans.append(last := _Watched(start_s, end_s))
        last.end_s = end_s
        last.occupant_s += self.state.occupants * (end_s - start_s)
        last.peak = max(last.peak, self.state.occupants)


class Meter:
    def __init__(self, query: AssignedQuery, camera: CameraSpec, state: MeterState) -> None:
        self._query, self.state = query, state
        places = {f"{each.shape}/{each.name}": each for each in query.spec.measured_places}
        state.places = {key: state.places.get(key) or PlaceState() for key in places}
        self._stations = [
            _Station(place, build_gauge(query, place, camera, own.gauge), own)
            for place, own in zip(places.values(), state.places.values(), strict=True)
        ]
        self._tracer = Tracer(state.paths)

    def observe(self, view: View, since_last_s: float, *, is_turned: bool, is_last: bool) -> None:
        """`since_last_s` is 0 after a break. A turned camera's zones and lines lie on other ground."""
        schedule = self._query.spec.schedule
        is_open = schedule is None or schedule.is_open(view.unix_s)
        found: list[tuple[Finding, _Station]] = []
        for station in self._stations:
            findings = station.gauge.evaluate(view) + (station.gauge.close(view) if is_last else [])
            if is_watched := is_open and not (is_turned and station.place.name):
                station.watch(view, since_last_s)
                found += [(each, station) for each in findings]
            station.state.is_watched = is_watched
        # One step of a path may pass several places, and a movement needs their order.
        for finding, station in sorted(found, key=lambda each: each[0].time_s or view.time_s):
            station.transits.append(self._transit(view, finding, station.place))
        first = self._stations[0]
        if first.state.is_watched:
            counted = (each for each in view.tracks if each.visible and first.gauge.counts(each))
            self._tracer.observe(view, counted, since_last_s)
        for track in view.ended:
            self.state.origins.pop(track.id, None)
            self._tracer.finish(track, keep=first.state.is_watched)

    def forget_paths(self) -> None:
        self.state.paths.clear()
        for station in self._stations:
            station.gauge.forget_paths()

    def drain(self, recording: Recording | None) -> Iterator[Measurement]:
        trace = self._tracer.drain()
        for station in self._stations:
            if station.spans:
                yield Measurement(
                    query=self._query.name,
                    part=self._query.part,
                    place=station.place.name,
                    shape=station.place.shape,
                    directions=station.place.directions,
                    spans=tuple(Span(**vars(each)) for each in station.spans),
                    transits=tuple(station.transits),
                    occupants=station.state.occupants,
                    trace=trace if station is self._stations[0] else None,
                    recording=recording,
                )
            station.spans, station.transits = [], []

    def _transit(self, view: View, finding: Finding, place: Place) -> Transit:
        track = finding.track
        assert track
        details: dict[str, Any] = dict(finding.details)
        if place.shape == "line":
            details["speed_kmh"] = track.speed_kmh
        if place.name and finding.transition != "left":
            origin, self.state.origins[track.id] = self.state.origins.get(track.id), place.name
            details["origin"] = None if origin == place.name else origin
        identity = self._query.uid, *place[:2], track.id, finding.transition, finding.occurrence
        return Transit(
            id=digest(*identity, length=24),
            time_s=view.unix_s,
            track=track.id,
            label=track.label.replace("\0", "")[:253],
            **details,
        )
