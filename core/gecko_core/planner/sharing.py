"""Decides which of a camera's queries share one stream. Nearly always, they all do."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import count
from typing import NamedTuple

from gecko_core.api import EdgeModel, VideoQuery
from gecko_core.api.base import Key
from gecko_core.planner.candidates import LabelsByModel, generality


class Group(NamedTuple):
    slot: int
    queries: tuple[VideoQuery, ...]
    candidates: list[EdgeModel]
    """The models that can answer all of them, the generic one first."""


def group_queries(
    queries: Sequence[VideoQuery],
    labels: Mapping[Key, LabelsByModel],
    models: Mapping[str, EdgeModel],
    slots: Mapping[str, int],
) -> list[Group]:
    """`slots` says, by name, where queries are now. One that changed its slot would lose its tracks."""

    def shared_by(some: Sequence[VideoQuery]) -> set[str]:
        return set.intersection(*(set(labels[query.key]) for query in some))

    groups: dict[int, list[VideoQuery]] = {}
    if shared_by(queries):
        present = Counter(slots[query.name] for query in queries if query.name in slots)
        groups[min(present, key=lambda slot: (-present[slot], slot), default=0)] = list(queries)
        queries = []
    unplaced = []
    for query in sorted(queries, key=lambda each: each.name not in slots):
        choices = [slots[query.name]] if query.name in slots else []
        fitting = (
            each for each in (*choices, *groups) if shared_by([*groups.get(each, ()), query])
        )
        if (slot := next(fitting, None)) is None:
            unplaced.append(query)
        else:
            groups.setdefault(slot, []).append(query)
    while unplaced:  # greedily, so that few streams are needed
        counts = Counter(name for query in unplaced for name in labels[query.key])
        widest = min(counts, key=lambda name: (-counts[name], generality(models[name])))
        free = next(slot for slot in count() if slot not in groups)
        groups[free] = [query for query in unplaced if widest in labels[query.key]]
        unplaced = [query for query in unplaced if widest not in labels[query.key]]
    return [
        Group(
            slot,
            tuple(sorted(own, key=lambda query: query.key)),
            sorted((models[name] for name in shared_by(own)), key=generality),
        )
        for slot, own in sorted(groups.items())
    ]
