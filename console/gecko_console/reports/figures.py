"""Turns a period's sums into the figures of a report's row."""

from collections.abc import Mapping
from itertools import accumulate

from gecko_console.store.measurements.buckets import Sum
from gecko_core.protocol.reports import Kind

Bins = Mapping[int, Sum]
Figures = tuple[float | None, ...]


def figures(kind: Kind, bins: Bins, watched_s: float) -> Figures:
    """In the order of the report's columns. Each is None if nothing was watched."""
    if kind in ("stays", "speeds"):
        return _spread(bins) if bins else (0 if watched_s else None, None, None, None, None)
    count, total, peak = bins.get(0, (0, 0, 0))
    if kind == "occupancy":
        return (round(total / watched_s, 2), round(peak)) if watched_s else (None, None)
    return (count if count or watched_s else None,)


def _spread(bins: Bins) -> Figures:
    """The count, mean, median, 85th percentile and maximum. A bin stands for its own mean."""
    ordered = [bins[each] for each in sorted(bins)]
    ranks = list(accumulate(each.count for each in ordered))

    def ranked(rank: int) -> float:
        found = next(each for each, last in zip(ordered, ranks, strict=True) if last > rank)
        return found.total / found.count

    def quantile(share: float) -> float:
        rank, rest = divmod(share * (ranks[-1] - 1), 1)
        return ranked(int(rank)) * (1 - rest) + ranked(int(rank) + (rest > 0)) * rest

    mean = sum(each.total for each in ordered) / ranks[-1]
    values = mean, quantile(0.5), quantile(0.85), ordered[-1].peak
    return ranks[-1], *(round(each, 1) for each in values)
