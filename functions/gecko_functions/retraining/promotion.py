"""Judges a model beside another, on frames that neither was trained on."""

from collections.abc import Sequence

import numpy as np

from gecko_core.messages import Message
from gecko_core.vision.detections import Detections
from gecko_core.vision.labels import by_family
from gecko_core.vision.scores import Tally, tally_by_family
from gecko_functions.selection.choice import to_beat

MIN_GAIN = 0.02
MIN_BOXES_GAINED = 2
MIN_OBJECTS = 3
MIN_CONFIDENCE = 0.8
MIN_AGREEMENT_WITH_TEACHER = 0.5
_RESAMPLES = 500


class Measure(Message):
    """How one model did on one scene's held-out frames."""

    frames: tuple[Tally, ...]
    groups: tuple[Tally, ...]
    """For each family of classes, and each class by itself."""

    @classmethod
    def of(
        cls, frames: Sequence[tuple[Detections, Detections]], classes: Sequence[str]
    ) -> "Measure":
        """`frames` are pairs of the model's boxes and the golden model's."""
        return cls(
            frames=tuple(tally_by_family(*each, classes) for each in frames),
            groups=tuple(
                Tally.total(Tally.of(*each, group) for each in frames) for group in _groups(classes)
            ),
        )

    @property
    def tally(self) -> Tally:
        return Tally.total(self.frames)


def is_clear_gain(
    before: Sequence[Tally], after: Sequence[Tally], confidence: float = MIN_CONFIDENCE
) -> bool:
    """The gain must be large enough to matter, and hold when the frames are drawn again at random."""
    old, new = Tally.total(before), Tally.total(after)
    if new.f1 < old.f1 + MIN_GAIN or old.errors - new.errors < MIN_BOXES_GAINED:
        return False
    draws = np.random.default_rng(0).integers(len(before), size=(_RESAMPLES, len(before)))
    old_f1, new_f1 = (_f1(np.array(each)[draws].sum(axis=1)) for each in (before, after))
    return bool(np.mean(new_f1 > old_f1) >= confidence)


def checked_classes(
    before: Sequence[Measure],
    after: Sequence[Measure],
    classes: Sequence[str],
    self_taught: bool = False,
) -> tuple[tuple[tuple[str, ...], ...], tuple[str, ...]]:
    """The groups of classes that got no worse, and the classes that were neither seen nor made up."""
    checked, unseen = [], set[str]()
    for index, group in enumerate(_groups(classes)):
        old, new = (Tally.total(each.groups[index] for each in side) for side in (before, after))
        if old.reference >= MIN_OBJECTS and new.f1 >= to_beat(old.f1, self_taught):
            checked.append(group)
        elif old.reference < MIN_OBJECTS and new.errors <= old.errors and len(group) == 1:
            unseen.update(group)
    return tuple(checked), tuple(sorted(unseen))


def agreed_classes(after: Sequence[Measure], classes: Sequence[str]) -> tuple[tuple[str, ...], ...]:
    """The described classes that a student has learned. No earlier model is there for it to beat."""
    return tuple(
        group
        for index, group in enumerate(_groups(classes))
        if (tally := Tally.total(each.groups[index] for each in after)).reference >= MIN_OBJECTS
        and tally.f1 >= MIN_AGREEMENT_WITH_TEACHER
    )


def _groups(classes: Sequence[str]) -> list[tuple[str, ...]]:
    return list(dict.fromkeys([*by_family(classes), *((name,) for name in classes)]))


def _f1(tallies: np.ndarray) -> np.ndarray:
    f1: np.ndarray = (2 * tallies[:, 0] + 1e-9) / (tallies[:, 1] + tallies[:, 2] + 1e-9)
    return f1
