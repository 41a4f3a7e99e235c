"""What a pod measures for reports, apart from alerts. Times are Unix times."""

from typing import Annotated, Literal

from pydantic import Field

from gecko_core.messages import Message

BUCKET_S = 60
"""The shortest period of a report. No span reaches across the end of a bucket."""
HEAT_COLUMNS, HEAT_ROWS = 32, 18

# PostgreSQL takes no NUL, and nothing takes half a surrogate pair.
Term = Annotated[str, Field(max_length=253, pattern=r"^[^\x00]*$")]
Direction = Literal["LeftToRight", "RightToLeft", "In", "Out"]
_Time = Annotated[float, Field(ge=0, le=2**37)]
_Amount = Annotated[float, Field(ge=0, le=1e12)]


class Transit(Message):
    """One object has crossed a line, or has entered or left a zone.

    The store sums these, and not the pod. After a crash the next owner may count an object again,
    and only the id tells that it is the same.
    """

    id: Term
    time_s: _Time
    track: Term
    label: Term
    direction: Direction
    stay_s: _Amount | None = None
    speed_kmh: _Amount | None = None
    origin: Term | None = None
    """The last other place that the object passed."""


class Span(Message):
    """A stretch of time that was watched without a break."""

    start_s: _Time
    end_s: _Time
    occupant_s: _Amount = 0
    """The sum of the seconds that each object spent in the zone."""
    peak: _Amount = 0

    def until(self, end_s: float) -> "Span":
        if end_s >= self.end_s:
            return self
        share = (end_s - self.start_s) / (self.end_s - self.start_s)
        return self.model_copy(update={"end_s": end_s, "occupant_s": self.occupant_s * share})


class Trace(Message):
    """Where in the picture objects were."""

    heat: dict[Annotated[int, Field(ge=0, lt=HEAT_COLUMNS * HEAT_ROWS)], _Amount] = {}
    """The seconds that feet spent in each cell of a grid, which is numbered row by row."""
    paths: tuple[tuple[tuple[float, float], ...], ...] = ()


class Recording(Message):
    name: Term = ""
    """A fingerprint, if it has no date of its own and is known only by that."""
    start_s: _Time


class Measurement(Message):
    """What one query has measured at one place, since its last measurement there."""

    query: Term
    part: int = Field(default=0, ge=0, le=1000)
    """A query whose classes need several models is measured in parts."""
    place: Term
    """A zone's or a line's name. The whole picture has none."""
    shape: Literal["zone", "line"]
    directions: tuple[Direction, ...]
    """Those that the query asks for."""
    spans: tuple[Span, ...]
    transits: tuple[Transit, ...] = ()
    occupants: int = 0
    """At the end of the last span."""
    trace: Trace | None = None
    """Of the whole picture. It travels with the query's first place."""
    recording: Recording | None = None
    """A live camera has none."""
