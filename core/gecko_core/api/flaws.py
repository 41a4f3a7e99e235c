"""Specs that fit their schema but cannot work, such as a zone with no area.

A `Check` on a model would make such a resource unreadable, and earlier versions have stored some.
So flaws are refused only where a spec comes in, and a stored one is told of them in its status.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gecko_core import urls
from gecko_core.api import AnyResource, Camera, EdgeModel, VideoQuery
from gecko_core.api.base import Check
from gecko_core.api.camera import NO_CREDENTIALS
from gecko_core.messages import Fault

INVALID_SPEC = "InvalidSpec"

_TOLERANCE = 1e-6  # the square of a thousandth of the picture, which is about a pixel
_NETWORK = "(?i)^(rtsps?|https?|mqtts?|s3)://"
_HOST = r"(\[[^/ ]+\]|[^\[:/?# ]+)"
_PORT = "0*([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5])"
_ADDRESS = f"{_NETWORK}([^/?#]*@)?{_HOST}(:({_PORT})?)?([/?#].*)?$"


@dataclass(frozen=True)
class Flaw:
    place: str
    """The field, such as spec.zones.0."""
    message: str

    def __str__(self) -> str:
        return f"{self.place}: {self.message}"


def _offset(point: str, axis: int) -> str:
    return f"({point}[{axis}] - it.points[0][{axis}])"


def _has_area(area: Any) -> bool:
    (x0, y0), *others = area.points
    offsets = [(x - x0, y - y0) for x, y in others]
    return any(px * qy - py * qx > _TOLERANCE for px, py in offsets for qx, qy in offsets)


def _has_length(line: Any) -> bool:
    (x0, y0), (x1, y1) = line.points
    return bool((x1 - x0) * (x1 - x0) + (y1 - y0) * (y1 - y0) > _TOLERANCE)


# In these checks' CEL, `it` is the value at the path that they are listed under.
_HAS_AREA = Check(
    "the points enclose no area, as they lie on one line",
    "it.points.exists(p, it.points.exists(q, "
    f"{_offset('p', 0)} * {_offset('q', 1)} - {_offset('p', 1)} * {_offset('q', 0)} > {_TOLERANCE}))",
    _has_area,
)
_DX, _DY = _offset("it.points[1]", 0), _offset("it.points[1]", 1)
_HAS_LENGTH = Check(
    "a line needs two different points, over a thousandth of the picture apart",
    f"{_DX} * {_DX} + {_DY} * {_DY} > {_TOLERANCE}",
    _has_length,
)
_HAS_ADDRESS = Check(
    "a URL needs a host, and a port must be from 1 to 65535",
    f"!it.matches(r'{_NETWORK}') || it.matches(r'{_ADDRESS}')",
    lambda url: not re.match(_NETWORK, url) or re.fullmatch(_ADDRESS, url),
)
_HAS_NO_LOGIN = Check(
    NO_CREDENTIALS,
    f"!it.matches(r'{urls.LOGIN}') || it.matches(r'{urls.AT_SIGN_IN_PATH}')",
    lambda url: not urls.split_credentials(url)[1],
)
_CAN_BE_BELOW = Check(
    "no count is below 0; for an empty scene, use CountBelow with a count of 1",
    "it.type != 'CountBelow' || !has(it.count) || it.count > 0",
    lambda rule: rule.type != "CountBelow" or rule.count != 0,
)

# Each step of a path is one word, so it is spelled alike in Python and in JSON.
_CHECKS: dict[type, list[tuple[str, Check]]] = {
    Camera: [
        ("spec.url", _HAS_NO_LOGIN),
        ("spec.url", _HAS_ADDRESS),
        ("spec.clips.url", _HAS_NO_LOGIN),
        ("spec.clips.url", _HAS_ADDRESS),
        ("spec.zones.*", _HAS_AREA),
        ("spec.masks.*", _HAS_AREA),
        ("spec.lines.*", _HAS_LENGTH),
    ],
    VideoQuery: [
        ("spec.rule", _CAN_BE_BELOW),
        ("spec.sinks.*.webhook.url", _HAS_ADDRESS),
        ("spec.sinks.*.mqtt.url", _HAS_ADDRESS),
    ],
    EdgeModel: [("spec.weights.uri", _HAS_ADDRESS)],
}


def flaws(resource: object, under: str = "spec") -> Iterator[Flaw]:
    """Those of a resource that are at or below a place, such as spec.sinks.0."""
    list_or_field = under.rstrip(".0123456789")
    for path, check in _CHECKS.get(type(resource), ()):
        if not path.startswith(list_or_field):
            continue
        for place, value in _values_at(resource, path.split(".")):
            if f"{place}.".startswith(f"{under}.") and not check.holds(value):
                yield Flaw(place, check.message)
    if isinstance(resource, Camera) and resource.spec.ground and under in ("spec", "spec.ground"):
        try:  # CEL cannot fit a mapping, so in a cluster only status tells of this flaw
            resource.spec.ground_plane()
        except ValueError as error:
            yield Flaw("spec.ground", str(error))


def spec_fault(resource: AnyResource, under: str = "spec") -> Fault | None:
    """The first flaw, for status."""
    flaw = next(flaws(resource, under), None)
    return Fault(reason=INVALID_SPEC, message=str(flaw)) if flaw else None


def cel_rules(kind: type[AnyResource]) -> Iterator[dict[str, str]]:
    """Rules for the root of a CRD, which hold when a resource is created or its spec is changed.

    A rule on the field itself would also refuse the status of a stored resource, as Kubernetes
    ratchets status writes only from 1.33 on. Only a resource that is being created has no status.
    """
    for path, check in _CHECKS.get(kind, ()):
        holds = _cel_at("self", path.split("."), check.cel)
        field = "." + path.partition(".*")[0]
        for exempt in ("has(self.status)", "self.spec == oldSelf.spec"):
            yield {"rule": f"{exempt} || {holds}", "message": check.message, "fieldPath": field}


def _values_at(value: Any, steps: list[str], place: str = "") -> Iterator[tuple[str, Any]]:
    if not steps:
        yield place.removeprefix("."), value
    elif steps[0] == "*":
        for index, each in enumerate(value):
            yield from _values_at(each, steps[1:], f"{place}.{index}")
    elif field := getattr(value, steps[0]):
        yield from _values_at(field, steps[1:], f"{place}.{steps[0]}")


def _cel_at(value: str, steps: list[str], cel: str) -> str:
    if not steps:
        return re.sub(r"\bit\b", value, cel)
    if steps[0] == "*":
        return f"{value}.all(each, {_cel_at('each', steps[1:], cel)})"
    field = f"{value}.{steps[0]}"
    return f"!has({field}) || {_cel_at(field, steps[1:], cel)}"
