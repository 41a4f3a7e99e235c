"""Shares streams out among the pods that are about to start, when a move still costs nothing.

Placement fills one pod before it plans the next, which keeps pods few. But the first would then
start full, by a demand that nobody has measured, while the last stands nearly idle.
"""

import numpy as np

from gecko_core.planner.builder import PlanBuilder, PlannedStream
from gecko_core.planner.scheduling.demand import known_demand
from gecko_core.planner.scheduling.fleet import Fleet, Nodes

GUESSED_LOAD = 2 / 3
"""Leaves room for streams that need half as much again as was guessed."""
WORTH_A_POD = 4
"""An idle pod has a cost too, so headroom alone starts none for fewer streams than this."""


def spread(builder: PlanBuilder, fleet: Fleet, model: str) -> None:
    movable: dict[int, list[PlannedStream]] = {}
    for node in np.flatnonzero(fleet.hosts[model] & ~fleet.warm[model]).tolist():
        if own := [each for each in fleet.residents[node] if _has_not_started(each, model)]:
            movable[node] = own
    spare = _spare_nodes(builder, fleet, model, movable)
    while movable:
        node = max(movable, key=fleet.load.__getitem__)
        stream = movable[node].pop()
        if not movable[node]:
            del movable[node]
        fits = (fleet.hosts[model] | spare) & _open_to(fleet, stream)
        fits &= fleet.room(stream, min(1.0, fleet.load[node] - 1e-6)).all(axis=0)
        if fits.any() and len(fleet.residents[node]) > 1:
            target = fleet.most_idle(fits)
            fleet.remove(stream, node)
            stream.give_to(fleet.pod_for(model, target))
            fleet.add(stream, target)


def _spare_nodes(
    builder: PlanBuilder, fleet: Fleet, model: str, movable: dict[int, list[PlannedStream]]
) -> Nodes:
    """Empty nodes that bring a guessed load down to `GUESSED_LOAD`, the largest first."""
    snapshot, spare = builder.snapshot, fleet.none()
    guessed = [
        node
        for node in movable
        if not known_demand(
            snapshot.models[model], snapshot.nodes[fleet.names[node]].device_class or ""
        )
    ]
    streams = [stream for node in guessed for stream in movable[node]]
    free = fleet.none()
    for stream in streams:
        free |= _open_to(fleet, stream)
    free &= fleet.empty & ~fleet.hosts[model]
    needed = sum(fleet.load[node] * fleet.max_streams(node) for node in guessed) / GUESSED_LOAD
    places = sum(map(fleet.max_streams, guessed))
    for _ in range(len(streams) // WORTH_A_POD - len(guessed)):
        if places >= needed - 1e-6 or not free.any():
            break
        node = fleet.largest(free)
        spare[node], free[node] = True, False
        places += fleet.max_streams(node)
    return spare


def _open_to(fleet: Fleet, stream: PlannedStream) -> Nodes:
    return fleet.eligible(stream) & ~fleet.avoided[stream.desired.base]


def _has_not_started(stream: PlannedStream, model: str) -> bool:
    owner = stream.owner
    return bool(owner and owner.model == model and not owner.boot_id and not stream.handover)
