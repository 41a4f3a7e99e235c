"""Weekly schedules, read off the local wall clock, so that they follow its changes."""

from datetime import datetime
from typing import get_args
from zoneinfo import ZoneInfo

from gecko_core.api.query import Day, Schedule, Window

_DAYS = get_args(Day)


def is_open(schedule: Schedule, unix_s: float) -> bool:
    local = datetime.fromtimestamp(unix_s, ZoneInfo(schedule.time_zone))
    return any(
        _covers(window, local.weekday(), local.hour * 60 + local.minute)
        for window in schedule.windows
    )


def _covers(window: Window, weekday: int, minute: int) -> bool:
    start, end = _minute(window.start), _minute(window.end)
    today, yesterday = (_DAYS[day] in (window.days or _DAYS) for day in (weekday, weekday - 1))
    if start < end:
        return today and start <= minute < end
    return (today and minute >= start) or (yesterday and minute < end)


def _minute(time_of_day: str) -> int:
    hours, minutes = time_of_day.split(":")
    return int(hours) * 60 + int(minutes)
