"""Reads a Kubernetes Node, from the API server or from a manifest."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from gecko_core.planner.snapshot import Node

_UNITS = {
    "": 1,
    "m": 1e-3,
    "k": 1e3,
    "M": 1e6,
    "G": 1e9,
    "T": 1e12,
    "Ki": 2**10,
    "Mi": 2**20,
    "Gi": 2**30,
    "Ti": 2**40,
}


def node_of(body: Mapping[str, Any], tolerations: Sequence[Mapping[str, str]] = ()) -> Node:
    spec, status = body.get("spec") or {}, body.get("status") or {}
    barring = [
        taint
        for taint in spec.get("taints") or ()
        if taint["effect"] != "PreferNoSchedule"
        and not any(_tolerates(each, taint) for each in tolerations)
    ]
    closed = None
    if any(
        each["type"] == "Ready" and each["status"] != "True"
        for each in status.get("conditions") or ()
    ):
        closed = "not ready"
    elif spec.get("unschedulable"):
        closed = "cordoned"
    elif barring:
        closed = "tainted"
    memory = re.fullmatch(
        r"([\d.]+)(\w*)", str((status.get("allocatable") or {}).get("memory", ""))
    )
    memory_mib = (
        int(float(memory[1]) * _UNITS[memory[2]] / 2**20)
        if memory and memory[2] in _UNITS
        else None
    )
    return Node(
        body["metadata"]["name"], dict(body["metadata"].get("labels") or {}), memory_mib, closed
    )


def _tolerates(toleration: Mapping[str, str], taint: Mapping[str, str]) -> bool:
    return (
        toleration.get("effect", "") in ("", taint["effect"])
        and toleration.get("key", "") in ("", taint["key"])
        and (
            toleration.get("operator") == "Exists"
            or toleration.get("value", "") == taint.get("value", "")
        )
    )
