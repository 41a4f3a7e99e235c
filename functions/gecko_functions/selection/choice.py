"""Weighs accuracy against cost, among models that were measured on the same frames."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gecko_core.storage.zoo.records import ModelRecord
from gecko_functions.scenes import Evidence

NEAR_TIE = 0.01
FEW_OBJECTS = 10
"""Held-out frames with fewer say too little to rank models by."""
MIN_AGREEMENT = 0.8
"""The F1 that a student needs against a generic model that labelled its frames, and so scores 1 on them."""
_PRICE = 0.06
"""The F1 that the generic model's cost is worth. A larger size of a student must gain about a point."""
_SURCHARGE = 0.12
"""Added to that price above the generic model's cost. A few frames often flatter a model by 3 points."""
_ONE_BOX = 0.5
"""One more wrong box among n objects costs about this much of F1, divided by n."""
_SMALL_OBJECT_PX = 32
"""COCO's limit. Smaller objects lose more to a reduced input than a few held-out frames show."""
_UNMEASURED_COST = 1.35
"""Older models are the generic one at a larger input."""


class Offer(NamedTuple):
    f1: float
    cost: float
    input_px: int | None = None
    """None for a model whose size is not recorded, such as the generic one."""

    @classmethod
    def of(cls, f1: float, record: ModelRecord | None) -> "Offer":
        return cls(f1, cost_of(record), record.input_px if record else None)

    @property
    def worth(self) -> float:
        """Its F1 less its price. An older model pays no surcharge, so that it keeps serving."""
        excess = max(0, self.cost - 1) if self.input_px else 0
        return self.f1 - _PRICE * self.cost - _SURCHARGE * excess


def cost_of(record: ModelRecord | None) -> float:
    """As a share of the generic model's, which has no record."""
    return (record.learned.cost or _UNMEASURED_COST) if record and record.learned else 1.0


def to_beat(generic_f1: float, self_taught: bool) -> float:
    """The F1 with which a model is no worse than the generic one."""
    return min(generic_f1, MIN_AGREEMENT) if self_taught else generic_f1


def tie_margin(objects: int) -> float:
    """The gap in F1 that frames with so many objects cannot tell from chance."""
    return NEAR_TIE + (_ONE_BOX / objects if objects else 0)


def choose(
    offers: Mapping[str, Offer],
    generic: str,
    evidence: Evidence,
    target: float | None = None,
    running: Sequence[str] = (),
) -> str:
    """The cheapest model that meets the target, or with no target the one that is best for its cost.

    If none meets the target, or the objects are few, it is the cheapest that the frames cannot tell
    from the best. Only a target lets it be worse than the generic one. With no target, an input that
    makes the objects small is a last resort before the generic model. Of equal costs, one that is
    `running` is taken.
    """
    objects, object_size, self_taught = evidence
    if target is None and (own := offers.get(generic)):
        offers = {**offers, generic: own._replace(f1=to_beat(own.f1, self_taught))}
    if target is None and object_size:
        name = _weigh(_large_enough(offers, object_size), generic, objects, None, running)
        if name != generic:
            return name
    return _weigh(offers, generic, objects, target, running)


def _weigh(
    offers: Mapping[str, Offer],
    generic: str,
    objects: int,
    target: float | None,
    running: Sequence[str],
) -> str:
    best = max(each.f1 for each in offers.values())
    least = offers[generic].f1 if generic in offers else 0
    if target is None and objects >= FEW_OBJECTS:
        allowed = (each for each in offers.values() if each.f1 >= least)
        target = max(allowed, key=lambda each: each.worth).f1
    elif target is None or target > best:
        if generic in offers and 0 < objects < FEW_OBJECTS:  # a tie on so few is no evidence
            if least == best:
                return generic
            least = math.nextafter(least, best)
        target = max(best - tie_margin(objects), least)
    places = {name: place for place, name in reversed(list(enumerate(running)))}
    return min(
        (name for name, each in offers.items() if each.f1 >= target),
        key=lambda name: (offers[name].cost, places.get(name, len(running)), -offers[name].f1),
    )


def _large_enough(offers: Mapping[str, Offer], object_size: float) -> dict[str, Offer]:
    """Where every input makes the objects small, the largest is left."""
    largest_px = max(each.input_px or 0 for each in offers.values())
    least_px = min(_SMALL_OBJECT_PX / object_size, largest_px)
    return {name: each for name, each in offers.items() if (each.input_px or least_px) >= least_px}
