"""Kubernetes label selectors, and an index that answers them without a scan."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from typing import Generic, Literal, TypeVar

from pydantic import Field

from gecko_core.api.base import ApiModel, Check

T = TypeVar("T", bound=Hashable)


class Requirement(ApiModel):
    """A test of one label."""

    key: str
    """The label's key."""
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist"]
    """How the label is tested."""
    values: tuple[str, ...] = Field(default=(), max_length=256)
    """The values for In and NotIn."""

    checks = (
        Check(
            "In and NotIn need values; Exists and DoesNotExist take none",
            "(self.operator in ['In', 'NotIn']) == (size(self.values) > 0)",
            lambda self: (self.operator in ("In", "NotIn")) == bool(self.values),
        ),
    )

    def matches(self, labels: Mapping[str, str]) -> bool:
        found = labels.get(self.key) in self.values if self.values else self.key in labels
        return found == (self.operator in ("In", "Exists"))


class LabelSelector(ApiModel):
    match_labels: dict[str, str] = {}
    """Labels that must all be present with these values."""
    match_expressions: tuple[Requirement, ...] = Field(default=(), max_length=32)
    """Tests that must all pass."""


class LabelIndex(Generic[T]):
    def __init__(self, labels: Mapping[T, Mapping[str, str]]) -> None:
        self._labels = labels
        self._having: defaultdict[tuple[str, str], set[T]] = defaultdict(set)
        for item, pairs in labels.items():
            for pair in pairs.items():
                self._having[pair].add(item)

    def having(self, labels: Mapping[str, str]) -> set[T]:
        groups = sorted((self._having[pair] for pair in labels.items()), key=len)
        return set.intersection(*groups) if groups else set(self._labels)

    def select(self, selector: LabelSelector) -> set[T]:
        return {
            item
            for item in self.having(selector.match_labels)
            if all(test.matches(self._labels[item]) for test in selector.match_expressions)
        }
