"""Reads a Kubernetes Node, from the API server or from a manifest."""

from collections.abc import Mapping, Sequence
from typing import Any

from gecko_core.errors import InvalidInputError
from gecko_core.planner.snapshot import Node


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
    name, labels = body["metadata"]["name"], body["metadata"].get("labels") or {}
    memory = (status.get("allocatable") or {}).get("memory")
    return Node(name, dict(labels), _mebibytes(memory, name) if memory else None, closed)


def node_of_manifest(body: Mapping[str, Any]) -> Node:
    """For a Node from a file, whose spec and status no API server has checked."""
    try:
        return node_of(body)
    except (AttributeError, KeyError, TypeError):
        raise InvalidInputError(
            f"Node {body['metadata']['name']}: its taints, conditions or allocatable memory are "
            "not as `kubectl get nodes -o yaml` prints them"
        ) from None


def _mebibytes(quantity: str | float, node: str) -> int:
    from kubernetes.utils import parse_quantity  # it takes a second to import

    try:
        return int(parse_quantity(quantity) / 2**20)
    except (ValueError, ArithmeticError):
        raise InvalidInputError(
            f"Node {node}: memory {quantity!r} is not a quantity, such as 8Gi"
        ) from None


def _tolerates(toleration: Mapping[str, str], taint: Mapping[str, str]) -> bool:
    return (
        toleration.get("effect", "") in ("", taint["effect"])
        and toleration.get("key", "") in ("", taint["key"])
        and (
            toleration.get("operator") == "Exists"
            or toleration.get("value", "") == taint.get("value", "")
        )
    )
