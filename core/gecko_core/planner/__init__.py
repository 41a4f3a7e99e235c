"""Decides, but does not act: `plan` is a pure function of a snapshot, a memory and the time.

The operator, `gecko run` and the simulator each apply its plans. Read `plan` from the top: every
step is one module of this package.
"""

from gecko_core.planner import pods
from gecko_core.planner.builder import Draft
from gecko_core.planner.desired_state import resolve
from gecko_core.planner.learning import catalog, retraining, selection, switching
from gecko_core.planner.memory import Memory
from gecko_core.planner.reporting import status
from gecko_core.planner.result import Plan
from gecko_core.planner.scheduling import assignments, balance, demand, handover, placement
from gecko_core.planner.scheduling.fleet import Fleet
from gecko_core.planner.snapshot import Snapshot

__all__ = ["Memory", "Plan", "Snapshot", "plan"]


def plan(snapshot: Snapshot, memory: Memory, now_s: float) -> tuple[Plan, Memory]:
    if pods.awaits_reports(snapshot, now_s):
        return Plan(), memory
    draft = Draft(
        snapshot,
        memory.next_round(),
        now_s,
        resolve(snapshot, memory.shelved_until_s),
        pods.assess(snapshot, now_s),
    )

    handover.settle_owners(draft)
    demand.measure(draft)
    fleet = Fleet(draft)
    balance.vacate(draft, fleet)
    placement.place_waiting(draft, fleet)
    balance.fork(draft, fleet)
    balance.join(draft, fleet)
    handover.grant_epochs(draft)
    switching.switch_models(draft, fleet)
    steps = catalog.refresh, selection.select, retraining.audit, retraining.retrain
    calls = tuple(call for step in steps for call in step(draft)) if snapshot.learning else ()

    result = Plan(
        create_pods=tuple(draft.new_pods),
        delete_pods=tuple(placement.retire_pods(draft)),
        write_bindings=tuple(status.changed_bindings(draft)),
        delete_bindings=tuple(
            b for key, b in snapshot.bindings.items() if key not in draft.streams
        ),
        write_statuses=tuple(status.changed_statuses(draft)),
        create_models=tuple(catalog.new_models(draft)),
        delete_models=tuple(catalog.dropped_models(draft)),
        calls=calls,
        assignments=assignments.for_pods(draft),
        notices=tuple(draft.notices),
    )
    return result, draft.memory
