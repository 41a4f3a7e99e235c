"""The cameras, the queries on them, and the nodes that they get from systems with no scheduler."""

from dataclasses import dataclass

from benchmarks.evaluation.footage import Footage

RECHECK_S = 5.0
"""How often RECL asks its gate, as a scene lasts only 15 s."""


@dataclass(frozen=True)
class Workload:
    by_node: dict[str, list[Footage]]
    """Two, four and six cameras, in proportion to the nodes' limits."""
    queries: dict[str, list[Footage]]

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

WORKLOADS = {
    1: Workload(_MIXED, {each.name: [each] for own in _MIXED.values() for each in own}),
    2: Workload(_MIXED, _MIXED),
    3: Workload(_PEOPLE, {"people": [each for own in _PEOPLE.values() for each in own]}),
}
