"""What a report is asked for, and its columns. The command and the console's routes share both."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import AwareDatetime, Field, field_validator, model_validator
from typing_extensions import Self

from gecko_core.messages import Public
from gecko_core.protocol.measurements import Term
from gecko_core.protocol.spreadsheets import csv_line

REPORTS_PATH = "/v1/reports"

Kind = Literal["counts", "occupancy", "stays", "speeds", "movements"]
Row = dict[str, str | float | None]
"""A figure is None in a period that was not watched."""

_OWN_COLUMNS: dict[Kind, str] = {
    "counts": "direction label count",
    "occupancy": "mean peak",
    "stays": "label count meanSeconds medianSeconds p85Seconds maxSeconds",
    "speeds": "direction label count meanKmh medianKmh p85Kmh maxKmh",
    "movements": "origin label count",
}
COLUMNS = {
    kind: tuple(f"start end namespace camera query place {own} coverage".split())
    for kind, own in _OWN_COLUMNS.items()
}
_UNITS_MIN = {"m": 1, "h": 60, "d": 1440, "w": 7 * 1440}
_YEARS = range(1970, 6000)


class ReportFilter(Public):
    namespace: Term | None = None
    camera: Term | None = None
    query: Term | None = None
    since: AwareDatetime | None = Field(default=None, description="By default, the first figure.")
    until: AwareDatetime | None = Field(default=None, description="By default, the last figure.")

    @model_validator(mode="after")
    def _spans_some_time(self) -> Self:
        if any(each and each.year not in _YEARS for each in (self.since, self.until)):
            raise ValueError(f"a time must be from {_YEARS[0]} to {_YEARS[-1]}")
        if self.since and self.until and self.since.timestamp() >= self.until.timestamp():
            raise ValueError("since must be before until")
        return self


class ReportQuery(ReportFilter):
    place: Term | None = Field(default=None, description="A zone's name, or a line's.")
    label: Term | None = None
    every: str = Field(default="1h", description="The period, such as 15m, 1h, 1d, 1w or 1mo.")
    time_zone: str = Field(default="UTC", description="The IANA time zone of the periods.")

    @property
    def minutes(self) -> int | None:
        """The length of a period on the clock. A month has none."""
        return _minutes(self.every)

    @field_validator("every")
    @classmethod
    def _fits_the_clock(cls, every: str) -> str:
        every = every.strip().lower()
        minutes = _minutes(every)
        if every != "1mo" and not (minutes and 0 in (1440 % minutes, minutes % 1440)):
            raise ValueError(
                "give minutes or hours that divide a day, such as 15m or 1h; or 1d, 1w or 1mo"
            )
        return every

    @field_validator("time_zone")
    @classmethod
    def _is_known(cls, name: str) -> str:
        try:
            return ZoneInfo(name).key
        except (LookupError, ValueError, OSError):
            raise ValueError("unknown time zone; use a name such as Europe/London") from None


def column_title(name: str) -> str:
    """Tables and CSV have snake_case, where JSON has camelCase."""
    return re.sub("(?=[A-Z])", "_", name).lower()


def report_lines(kind: Kind, rows: Iterable[Row]) -> Iterator[str]:
    """As CSV."""
    yield csv_line(map(column_title, COLUMNS[kind]))
    yield from (csv_line(row[name] for name in COLUMNS[kind]) for row in rows)


def _minutes(every: str) -> int | None:
    match = re.fullmatch(r"([0-9]{1,4}) ?([mhdw])", every)
    return int(match[1]) * _UNITS_MIN[match[2]] if match else None
