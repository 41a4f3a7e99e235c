"""Decides which of a camera's queries share one stream. Nearly always, they all do."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import count
from typing import NamedTuple

from gecko_core.api import EdgeModel, VideoQuery
from gecko_core.planner.candidates import generality
from gecko_core.vision.descriptions import Identity


class Part(NamedTuple):
    """A query, or those of its objects that one model knows."""

    query: VideoQuery
    models: frozenset[str]
    """Those that can answer it. No two parts of a query with equal descriptions have one in common."""
    slot: int | None
    """Where it is now. If that changed, it would lose its tracks."""
    descriptions: Identity


class Group(NamedTuple):
    slot: int
    queries: tuple[VideoQuery, ...]
    candidates: list[EdgeModel]
    """The models that can answer all of them, the generic one first."""
    descriptions: Identity


def group_queries(parts: Sequence[Part], models: Mapping[str, EdgeModel]) -> list[Group]:
    groups: dict[int, list[Part]] = {}
    if _shared_by(parts):
        present = Counter(part.slot for part in parts if part.slot is not None)
        groups[min(present, key=lambda slot: (-present[slot], slot), default=0)] = list(parts)
        parts = []
    unplaced = []
    for part in sorted(parts, key=lambda each: each.slot is None):
        choices = [] if part.slot is None else [part.slot]
        fitting = (
            each for each in (*choices, *groups) if _shared_by([*groups.get(each, ()), part])
        )
        if (slot := next(fitting, None)) is None:
            unplaced.append(part)
        else:
            groups.setdefault(slot, []).append(part)
    while unplaced:  # greedily, so that few streams are needed
        descriptions = min(part.descriptions for part in unplaced)
        alike = [part for part in unplaced if part.descriptions == descriptions]
        counts = Counter(name for part in alike for name in part.models)
        widest = min(counts, key=lambda name: (-counts[name], generality(models[name])))
        free = next(slot for slot in count() if slot not in groups)
        groups[free] = [part for part in alike if widest in part.models]
        unplaced = [part for part in unplaced if part not in groups[free]]
    return [
        Group(
            slot,
            tuple(sorted((part.query for part in own), key=lambda query: query.key)),
            sorted((models[name] for name in _shared_by(own)), key=generality),
            own[0].descriptions,
        )
        for slot, own in sorted(groups.items())
    ]


def _shared_by(parts: Sequence[Part]) -> frozenset[str]:
    if len({part.descriptions for part in parts}) > 1:
        return frozenset()
    return frozenset.intersection(*(part.models for part in parts))
