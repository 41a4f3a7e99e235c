"""Which models may answer a query, and which of them a stream should be on now."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from gecko_core.api import EdgeModel, VideoQuery
from gecko_core.api.binding import StreamBindingStatus
from gecko_core.api.model import Learned
from gecko_core.errors import InvalidInputError
from gecko_core.messages import Fault
from gecko_core.names import ZOO_LABEL
from gecko_core.vision.labels import PERSON, resolve_labels

LabelsByModel = dict[str, frozenset[str]]
"""By model: the classes that a query means."""

ABOUT_SEVERAL_OBJECTS = "CountAbove", "CountBelow", "Unattended"


def question(query: VideoQuery) -> tuple[object, ...]:
    """All that its models depend on."""
    spec = query.spec
    return (
        query.key.namespace,
        spec.objects,
        *spec.descriptions.items(),
        spec.rule.type,
        spec.model,
        spec.learning.enabled,
    )


def covering_models(
    query: VideoQuery, objects: Sequence[str], models: Mapping[str, EdgeModel]
) -> list[LabelsByModel] | Fault:
    """The models for these objects of the query. They make one part, unless no one model knows them all."""
    if pin := query.spec.model:
        if pin not in models or not _serves(models[pin], query.key.namespace):
            return Fault(
                reason="NoModel", message=f"there is no EdgeModel {pin} for this namespace"
            )
        offered = [models[pin]]
    else:
        offered = [each for each in models.values() if is_offered(each, query) and not _words(each)]

    def covering(words: Sequence[str]) -> LabelsByModel:
        meanings = {
            each.name: _meaning(query, words, each, _vocabulary(each, models)) for each in offered
        }
        return {name: labels for name, labels in meanings.items() if labels}

    if whole := covering(objects):
        return [whole]
    knowers = {word: covering([word]) for word in objects}
    if all(knowers.values()) and query.spec.rule.type not in ABOUT_SEVERAL_OBJECTS:
        return _parts(knowers, models)
    if not offered:
        return Fault(reason="NoModel", message="there is no EdgeModel")
    try:
        resolve_labels(
            objects, {label for model in offered for label in _vocabulary(model, models)}
        )
    except InvalidInputError as error:
        return Fault(reason="UnknownLabel", message=str(error))
    return Fault(
        reason="NoModel",
        message="no one EdgeModel is fit for all the classes that this query needs",
    )


def _parts(
    knowers: Mapping[str, LabelsByModel], models: Mapping[str, EdgeModel]
) -> list[LabelsByModel]:
    """Shares the words out among few models. `knowers` are the models that know each word."""
    left, parts = list(knowers.values()), list[LabelsByModel]()
    while left:
        counts = Counter(name for each in left for name in each)
        widest = min(
            counts,
            key=lambda name: (
                bool(models[name].spec.learned),
                -counts[name],
                generality(models[name]),
            ),
        )
        own, left = (
            [each for each in left if (widest in each) == wanted] for wanted in (True, False)
        )
        names = set(own[0]).intersection(*own).difference(*parts)
        parts.append({name: frozenset().union(*(each[name] for each in own)) for name in names})
    return parts


def generality(model: EdgeModel) -> tuple[bool, bool, bool, str]:
    """Sorts the generic model first."""
    return bool(model.spec.learned), bool(model.spec.parent), is_from_zoo(model), model.name


def is_from_zoo(model: EdgeModel) -> bool:
    return ZOO_LABEL in model.metadata.labels


def base_model(
    candidates: Sequence[EdgeModel], present: str | None, running: Collection[str]
) -> str:
    """Answers first: a stream keeps the model of its pod, or takes one that runs, or the generic one.

    `candidates` are sorted by `generality`. A learned one has pods of its own only if no other will do.
    """
    names = [model.name for model in candidates if not model.spec.learned] or [candidates[0].name]
    return min(names, key=lambda name: (name != present, name not in running))


def learned_model(
    candidates: Sequence[EdgeModel], status: StreamBindingStatus, postponed: Collection[str]
) -> str | None:
    """Improves later: the selected model, or while that cannot serve, the one in use.

    The generic model knows no described class, so for those any student is better than it.
    """
    learned = {each.name: each.spec.learned for each in candidates if each.name not in postponed}
    students = {name: each.f1 for name, each in learned.items() if each and each.descriptions}
    for each in (status.selected, status.owner):
        if each and each.model in (students or learned):
            return each.model if learned[each.model] else None
    return max(students, key=students.__getitem__, default=None)


def _serves(model: EdgeModel, namespace: str) -> bool:
    learned = model.spec.learned
    return not learned or learned.shared or learned.namespace == namespace


def is_offered(model: EdgeModel, query: VideoQuery) -> bool:
    return (
        _serves(model, query.key.namespace)
        and model.spec.decision != "RollBack"
        and (model.status.stage == "Promoted" or not is_from_zoo(model))
        and (query.spec.learning.enabled or not model.spec.learned)
    )


def _words(model: EdgeModel) -> Mapping[str, str]:
    return model.spec.learned.descriptions if model.spec.learned else {}


def _vocabulary(model: EdgeModel, models: Mapping[str, EdgeModel]) -> tuple[str, ...]:
    """A learned model keeps few of its parent's classes, and `vehicle` must not come to mean fewer."""
    parent = models.get(model.spec.parent or "") if model.spec.learned else None
    return (parent if parent and not _words(model) else model).spec.classes


def _meaning(
    query: VideoQuery, objects: Sequence[str], model: EdgeModel, vocabulary: Collection[str]
) -> frozenset[str] | None:
    try:
        words = [resolve_labels([word], vocabulary) for word in objects]
    except InvalidInputError:
        return None
    labels = frozenset().union(*words)
    if query.spec.rule.type == "Unattended":
        if PERSON not in vocabulary:
            return None
        words.append(frozenset([PERSON]))
    return labels if not model.spec.learned or _was_checked(model.spec.learned, words) else None


def _was_checked(learned: Learned, words: Sequence[frozenset[str]]) -> bool:
    """An alias such as `vehicle` may include classes that the scene never showed, but not only those."""
    needed = frozenset().union(*words)
    checked = {label for group in learned.checked if needed.issuperset(group) for label in group}
    return all(word & checked and word <= checked.union(learned.unseen) for word in words)
