"""The cameras, the queries on them, and the nodes that they get from systems with no scheduler."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from benchmarks.evaluation.footage import Footage

RECHECK_S = 5.0
"""How often RECL asks its gate, as a scene lasts only 15 s."""


@dataclass(frozen=True)
class Phase:
    """What is asked during one lap."""

    name: str = ""
    rate: Mapping[str, float] = field(default_factory=dict)
    gone: tuple[str, ...] = ()
    """Cameras that have been deleted."""


@dataclass(frozen=True)
class Workload:
    by_node: dict[str, list[Footage]]
    """Two, four and six cameras, in proportion to the nodes' limits."""
    queries: dict[str, list[Footage]]
    warm_up: Phase = field(default_factory=Phase)
    laps: tuple[Phase, ...] = (Phase(),)
    most_streams: float | None = None
    """Where a node could take more, all the nodes shrink, so that a rush overloads a fast machine too."""

    @property
    def cameras(self) -> list[Footage]:
        return [camera for cameras in self.by_node.values() for camera in cameras]


def _allotted(**names: str) -> dict[str, list[Footage]]:
    return {node: [Footage(name) for name in own.split()] for node, own in names.items()}


_MIXED = _allotted(
    small="aboda-bag intel-room",
    medium="mall night-yard pets09-campus concourse.towncentre",
    large="""cdnet-highway intel-cars overhead-road tfl-hydepark
        tfl-blackfriars-am.tfl-blackfriars-pm overhead-road.cdnet-highway""",
)
_PEOPLE = _allotted(
    small="aboda-bag intel-room",
    medium="mall night-yard pets09-campus concourse.towncentre",
    large="""concourse pets01-carpark towncentre
        pets01-carpark.pets09-campus intel-room.concourse towncentre.intel-room""",
)
_SWINGING = _allotted(
    large="""aboda-bag intel-room night-yard pets09-campus
        concourse pets01-carpark towncentre concourse.towncentre"""
)
_QUIET = Phase("Quiet", {"maxFps": 1})
_RUSH = Phase("Rush", {"minFps": 7.5, "maxFps": 7.5})
# A JOIN waits for five minutes after a FORK, unless streams have gone.
_AFTER = Phase("Quiet", _QUIET.rate, gone=("aboda-bag", "intel-room"))

WORKLOADS = {
    1: Workload(_MIXED, {each.name: [each] for own in _MIXED.values() for each in own}),
    2: Workload(_MIXED, _MIXED),
    3: Workload(_PEOPLE, {"people": [each for own in _PEOPLE.values() for each in own]}),
    4: Workload(
        _SWINGING,
        {"people": _SWINGING["large"]},
        _QUIET,
        (_RUSH, _RUSH, _AFTER, _AFTER),
        most_streams=12,
    ),
}
