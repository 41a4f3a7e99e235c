"""Weekly schedules, read off the local wall clock, so that they follow its changes."""

from datetime import datetime
from typing import Annotated, Literal, get_args
from zoneinfo import ZoneInfo

from pydantic import Field

from gecko_core.api.base import ApiModel

Day = Literal["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
TimeOfDay = Annotated[str, Field(pattern="^([01]?[0-9]|2[0-3]):[0-5][0-9]$|^24:00$", max_length=5)]
_DAYS = get_args(Day)


class Window(ApiModel):
    """A weekly stretch of local time."""

    days: tuple[Day, ...] = Field(default=(), max_length=7)
    """The days on which it starts. Without any, every day."""
    start: TimeOfDay
    """When it starts, as HH:MM."""
    end: TimeOfDay
    """When it ends, as HH:MM. An end that is not after the start falls on the next day."""

    def covers(self, weekday: int, minute: int) -> bool:
        start, end = _minute(self.start), _minute(self.end)
        today, yesterday = (_DAYS[day] in (self.days or _DAYS) for day in (weekday, weekday - 1))
        if start < end:
            return today and start <= minute < end
        return (today and minute >= start) or (yesterday and minute < end)


class Schedule(ApiModel):
    time_zone: str = Field(default="UTC", max_length=64)
    """An IANA time zone, such as Europe/London."""
    windows: tuple[Window, ...] = Field(min_length=1, max_length=32)
    """The times at which the schedule is open."""

    def is_open(self, unix_s: float) -> bool:
        local = datetime.fromtimestamp(unix_s, ZoneInfo(self.time_zone))
        return any(
            each.covers(local.weekday(), local.hour * 60 + local.minute) for each in self.windows
        )


def _minute(time_of_day: str) -> int:
    hours, minutes = time_of_day.split(":")
    return int(hours) * 60 + int(minutes)
