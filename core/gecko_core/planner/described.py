"""Sets apart the objects of a query that are defined in words, and finds the models for them.

They get a stream of their own, so that the query's other objects are served meanwhile. Until they are
learned, that stream runs the generic model, which finds none of them and only picks frames to learn from.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gecko_core.api import EdgeModel, VideoQuery
from gecko_core.messages import Fault
from gecko_core.planner.candidates import (
    ABOUT_SEVERAL_OBJECTS,
    LabelsByModel,
    covering_models,
    generality,
    is_offered,
)
from gecko_core.vision.descriptions import Identity, identity
from gecko_core.vision.labels import class_named


class Cover(NamedTuple):
    """The models that can answer one part of a query."""

    labels: LabelsByModel
    descriptions: Identity = ()


def covers(query: VideoQuery, models: Mapping[str, EdgeModel]) -> list[Cover] | Fault:
    spec = query.spec
    offered = [each for each in models.values() if not spec.model and is_offered(each, query)]
    unlearned = sorted((each for each in offered if not each.spec.learned), key=generality)
    if fault := _description_fault(query, unlearned):
        return fault
    plain, described = list[str](), defaultdict[Identity, set[str]](set)
    for word in spec.objects:
        descriptions = _descriptions_of(word, query, offered) if unlearned else {}
        if name := class_named(word, descriptions):
            described[identity(descriptions)].add(name)
        else:
            plain.append(word)
    parts = len(described) + bool(plain) + (spec.rule.type == "Unattended")
    if described and parts > 1 and spec.rule.type in ABOUT_SEVERAL_OBJECTS:
        message = f"{spec.rule.type} cannot take a described class together with other classes"
        return Fault(reason="InvalidSpec", message=message)
    found = covering_models(query, plain, models) if plain else []
    if isinstance(found, Fault):
        return found
    return [
        *map(Cover, found),
        *(_cover(names, each, unlearned[0], offered) for each, names in described.items()),
    ]


def _description_fault(query: VideoQuery, unlearned: Sequence[EdgeModel]) -> Fault | None:
    spec = query.spec
    asked = {class_named(word, spec.descriptions) for word in spec.objects}
    for name in spec.descriptions:
        if name not in asked:
            message = f"{name!r} is described, but is not among the objects to find"
        elif spec.model or not spec.learning.enabled:
            message = (
                f"{name!r} has to be learned, which a pinned model or disabled learning prevents"
            )
        elif unlearned and class_named(name, unlearned[0].spec.classes):
            message = f"{name!r} is a class of {unlearned[0].name} already; give yours another name"
        else:
            continue
        return Fault(reason="InvalidSpec", message=message)
    return None


def _descriptions_of(
    word: str, query: VideoQuery, offered: Sequence[EdgeModel]
) -> Mapping[str, str]:
    """The query's own. Or else, if no other model has such a class, those that were learned last."""
    if class_named(word, query.spec.descriptions):
        return query.spec.descriptions
    taught = [
        learned
        for each in offered
        if (learned := each.spec.learned) and class_named(word, learned.descriptions)
    ]
    if not taught or any(class_named(word, e.spec.classes) for e in offered if not e.spec.learned):
        return {}
    return max(taught, key=lambda each: each.unix_seconds or 0).descriptions


def _cover(
    names: set[str], descriptions: Identity, generic: EdgeModel, offered: Sequence[EdgeModel]
) -> Cover:
    students = (
        each.name
        for each in offered
        if (learned := each.spec.learned)
        and identity(learned.descriptions) == descriptions
        and any(learned.knows(name) for name in names)
    )
    return Cover(dict.fromkeys((generic.name, *students), frozenset(names)), descriptions)
