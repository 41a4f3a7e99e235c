"""kstatus conditions, which are how kubectl, Flux and Argo CD learn whether a resource works."""

from dataclasses import dataclass
from datetime import datetime, timezone
from typing import Literal

from gecko_core.api.base import Condition, Status
from gecko_core.messages import Fault

# Flux gives up on a stalled resource at once. So only a wrong spec stalls: a Secret, a Camera or a
# node that is missing may simply be applied next.
STALLING = frozenset({"InvalidSpec", "UnknownLabel", "UnknownTimeZone", "ModelInvalid"})


@dataclass(frozen=True)
class Readiness:
    ready: bool
    reason: str
    message: str

    @classmethod
    def of(cls, fault: Fault) -> "Readiness":
        return cls(False, fault.reason, fault.message)


def conditions(
    readiness: Readiness, before: Status, generation: int, now_s: float
) -> tuple[Condition, ...]:
    states: dict[str, Literal["True", "False"]] = {"Ready": "True" if readiness.ready else "False"}
    if not readiness.ready and readiness.reason != "Suspended":
        states["Stalled" if readiness.reason in STALLING else "Reconciling"] = "True"
    since = {(each.type, each.status): each.last_transition_time for each in before.conditions}
    return tuple(
        Condition(
            type=kind,
            status=state,
            reason=readiness.reason,
            message=readiness.message,
            observed_generation=generation,
            last_transition_time=since.get((kind, state)) or timestamp(now_s),
        )
        for kind, state in states.items()
    )


def timestamp(unix_s: float) -> str:
    return datetime.fromtimestamp(unix_s, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
