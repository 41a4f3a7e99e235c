"""Judges a retrained model beside its parent, on frames that neither was trained on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gecko_core.vision.detections import Detections
from gecko_core.vision.labels import by_family
from gecko_core.vision.scores import Tally, tally_by_family

MIN_GAIN = 0.02
MIN_BOXES_GAINED = 2
MIN_OBJECTS = 3
MIN_CONFIDENCE = 0.8
_RESAMPLES = 500


class Trial(NamedTuple):
    """One held-out frame."""

    golden: Detections
    before: Detections
    after: Detections


@dataclass(frozen=True)
class Comparison:
    before: Tally
    after: Tally
    is_better: bool
    checked: tuple[tuple[str, ...], ...]
    unseen: tuple[str, ...]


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


def compare(trials: Sequence[Trial], classes: Sequence[str]) -> Comparison:
    before = [tally_by_family(each.before, each.golden, classes) for each in trials]
    after = [tally_by_family(each.after, each.golden, classes) for each in trials]
    checked, unseen = [], set[str]()
    for group in dict.fromkeys([*by_family(classes), *((name,) for name in classes)]):
        old = Tally.total(Tally.of(each.before, each.golden, group) for each in trials)
        new = Tally.total(Tally.of(each.after, each.golden, group) for each in trials)
        if old.reference >= MIN_OBJECTS and new.f1 >= old.f1:
            checked.append(group)
        elif old.reference < MIN_OBJECTS and new.errors <= old.errors and len(group) == 1:
            unseen.update(group)
    is_better = bool(checked) and is_clear_gain(before, after)
    return Comparison(
        Tally.total(before), Tally.total(after), is_better, tuple(checked), tuple(sorted(unseen))
    )


def _f1(tallies: np.ndarray) -> np.ndarray:
    f1: np.ndarray = (2 * tallies[:, 0] + 1e-9) / (tallies[:, 1] + tallies[:, 2] + 1e-9)
    return f1
