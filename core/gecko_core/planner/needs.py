"""From queries to streams: which cameras must be attached, for which queries, to which model."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from gecko_core.api import Camera, EdgeModel, VideoQuery
from gecko_core.api.base import Key
from gecko_core.api.selector import LabelIndex
from gecko_core.errors import InvalidInputError
from gecko_core.labels import PERSON, resolve_labels
from gecko_core.names import CREDENTIALS_LABEL, binding_name
from gecko_core.planner.snapshot import Snapshot
from gecko_core.sync import Credentials, Fault


@dataclass(frozen=True)
class Need:
    camera: Camera
    slot: int
    model: str
    queries: tuple[VideoQuery, ...]
    credentials: Credentials | None
    fault: Fault | None
    """Why it cannot be attached yet."""


@dataclass
class Resolution:
    needs: dict[Key, Need] = field(default_factory=dict)
    """By the binding's key."""
    labels: dict[Key, dict[str, frozenset[str]]] = field(default_factory=dict)
    """By query, and by each model that covers it: the classes that it means."""
    matches: dict[Key, list[Key]] = field(default_factory=dict)
    """By query: its cameras."""
    query_faults: dict[Key, Fault] = field(default_factory=dict)
    camera_faults: dict[tuple[Key, Key], Fault] = field(default_factory=dict)
    """By query and camera."""


def resolve(snapshot: Snapshot) -> Resolution:
    result = Resolution()
    labels_by_namespace: defaultdict[str, dict[Key, dict[str, str]]] = defaultdict(dict)
    for key, camera in snapshot.cameras.items():
        labels_by_namespace[key.namespace][key] = camera.metadata.labels
    indexes = {namespace: LabelIndex(labels) for namespace, labels in labels_by_namespace.items()}
    asking: defaultdict[Key, list[VideoQuery]] = defaultdict(list)
    meanings: dict[tuple[tuple[str, ...], bool], dict[str, frozenset[str]] | Fault] = {}

    for key, query in sorted(snapshot.queries.items()):
        index = indexes.get(key.namespace)
        result.matches[key] = sorted(index.select(query.spec.camera_selector)) if index else []
        words = query.spec.objects, query.spec.rule.type == "Unattended"
        if words not in meanings:
            meanings[words] = _covering_models(*words, list(snapshot.models.values()))
        meaning = _query_fault(query) or meanings[words]
        if isinstance(meaning, Fault):
            result.query_faults[key] = meaning
            continue
        result.labels[key] = meaning
        for camera_key in result.matches[key]:
            if fault := _missing_place(query, snapshot.cameras[camera_key]):
                result.camera_faults[key, camera_key] = fault
            else:
                asking[camera_key].append(query)

    running = {pod.model for pod in snapshot.pods.values()}
    for camera_key, queries in sorted(asking.items()):
        result.needs.update(
            _needs_of(snapshot.cameras[camera_key], queries, result, snapshot, running)
        )
    return result


def secret_fault(camera: Camera, snapshot: Snapshot) -> Fault | None:
    if not (reference := camera.spec.credentials_secret_ref):
        return None
    credentials = snapshot.secrets.get(Key(camera.key.namespace, reference.name))
    if credentials is None:
        message = (
            f"Secret {reference.name} does not exist, or lacks the label {CREDENTIALS_LABEL}=true"
        )
        return Fault(reason="SecretNotFound", message=message)
    if not credentials.username:
        return Fault(
            reason="SecretInvalid",
            message=f"Secret {reference.name} needs the keys username and password, as text",
        )
    return None


def _query_fault(query: VideoQuery) -> Fault | None:
    if query.spec.suspend:
        return Fault(reason="Suspended", message="spec.suspend is true")
    if schedule := query.spec.schedule:
        try:
            ZoneInfo(schedule.time_zone)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            message = f"unknown time zone {schedule.time_zone!r}; use a name such as Europe/London"
            return Fault(reason="UnknownTimeZone", message=message)
    return None


def _covering_models(
    words: tuple[str, ...], needs_people: bool, models: list[EdgeModel]
) -> dict[str, frozenset[str]] | Fault:
    covering = {}
    for model in models:
        try:
            if not needs_people or PERSON in model.spec.classes:
                covering[model.name] = resolve_labels(words, model.spec.classes)
        except InvalidInputError:
            continue
    if covering:
        return covering
    if not models:
        return Fault(reason="NoModel", message="there is no EdgeModel")
    try:
        resolve_labels(words, {label for model in models for label in model.spec.classes})
    except InvalidInputError as error:
        return Fault(reason="UnknownLabel", message=str(error))
    return Fault(
        reason="NoModel", message="no one EdgeModel has all the classes that this query needs"
    )


def _missing_place(query: VideoQuery, camera: Camera) -> Fault | None:
    rule = query.spec.rule
    if rule.zone and all(zone.name != rule.zone for zone in camera.spec.zones):
        return Fault(reason="ZoneNotFound", message=f"there is no zone {rule.zone!r}")
    if rule.line and all(line.name != rule.line for line in camera.spec.lines):
        return Fault(reason="LineNotFound", message=f"there is no line {rule.line!r}")
    return None


def _needs_of(
    camera: Camera,
    queries: list[VideoQuery],
    known: Resolution,
    snapshot: Snapshot,
    running: set[str],
) -> Iterator[tuple[Key, Need]]:
    """As few attachments as a greedy cover gives: nearly always one."""
    namespace, reference = camera.key.namespace, camera.spec.credentials_secret_ref
    credentials = snapshot.secrets.get(Key(namespace, reference.name)) if reference else None
    slot = 0
    while queries:
        key = Key(namespace, binding_name(camera.name, slot))
        binding = snapshot.bindings.get(key)
        current = binding.status.owner.model if binding and binding.status.owner else None
        covered = {
            name: [query for query in queries if name in known.labels[query.key]]
            for name in snapshot.models
        }
        *_, model = min(
            (
                -len(served),
                name != current,
                name not in running,
                bool(snapshot.models[name].spec.parent),
                name,
            )
            for name, served in covered.items()
        )
        yield (
            key,
            Need(
                camera,
                slot,
                model,
                tuple(covered[model]),
                credentials,
                secret_fault(camera, snapshot),
            ),
        )
        queries, slot = (
            [query for query in queries if model not in known.labels[query.key]],
            slot + 1,
        )
