"""The periods of a report, which follow the clock on the wall through its changes."""

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from itertools import count
from zoneinfo import ZoneInfo

_DAY_MIN = 1440


def boundaries_s(from_s: int, minutes: int | None, zone: ZoneInfo) -> Iterator[int]:
    """Without end, from the start of the period that holds `from_s`. Months have no `minutes`."""
    previous_s = None
    for each_s in _from_day(datetime.fromtimestamp(from_s, zone).date(), minutes, zone):
        if previous_s is not None and each_s > max(from_s, previous_s):
            yield previous_s
        previous_s = each_s


def _from_day(day: date, minutes: int | None, zone: ZoneInfo) -> Iterator[int]:
    if minutes is None:
        for month in count(day.year * 12 + day.month - 1):
            yield int(datetime(month // 12, month % 12 + 1, 1, tzinfo=zone).timestamp())
        return
    days = max(1, minutes // _DAY_MIN)
    # The calendar's first day was a Monday, so weeks begin on one.
    for ordinal in count(day.toordinal() - (day.toordinal() - 1) % days, days):
        midnight = datetime.combine(date.fromordinal(ordinal), time(), zone)
        on_the_clock = (midnight + timedelta(minutes=each) for each in range(0, _DAY_MIN, minutes))
        yield from sorted({s for each in on_the_clock for s in _instants_s(each, minutes <= 60)})


def _instants_s(local: datetime, repeats: bool) -> tuple[int, ...]:
    """When the clock goes back, a short period happens twice, and a long one grows longer."""
    first_s, second_s = (int(local.replace(fold=fold).timestamp()) for fold in (0, 1))
    return (first_s, second_s) if repeats and second_s > first_s else (first_s,)
