"""Reports on what was measured, as JSON and as CSV."""

from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic_core import to_json

from gecko_console import reports
from gecko_console.api.dependencies import TheConsole, Visible
from gecko_core.errors import InvalidInputError
from gecko_core.protocol.measurements import Trace
from gecko_core.protocol.reports import (
    REPORTS_PATH,
    Kind,
    ReportFilter,
    ReportQuery,
    Row,
    report_lines,
)

_TOO_LONG: dict[int | str, dict[str, Any]] = {400: {"description": "Too many rows"}}

router = APIRouter(tags=["reports"])


@router.get("/v1/places")
def places(
    console: TheConsole, visible: Visible, wanted: Annotated[ReportFilter, Query()]
) -> list[Row]:
    """What has been measured, with the first and the last Unix time at which each place was watched."""
    return reports.measured_places(console.store.database, wanted, visible)


@router.get("/v1/traces")
def trace(console: TheConsole, visible: Visible, wanted: Annotated[ReportFilter, Query()]) -> Trace:
    """Where objects were: their seconds in each cell of a grid of 32 by 18, and some of their paths."""
    return reports.trace(console.store.database, wanted, visible)


@router.get(
    f"{REPORTS_PATH}/{{kind}}.csv",
    response_class=Response,
    responses={200: {"content": {"text/csv": {}}}} | _TOO_LONG,
)
def export(
    console: TheConsole, visible: Visible, kind: Kind, wanted: Annotated[ReportQuery, Query()]
) -> Response:
    return Response(
        "".join(report_lines(kind, _rows(console, visible, kind, wanted))),
        media_type="text/csv",
        headers={"Content-Disposition": f'attachment; filename="{kind}.csv"'},
    )


@router.get(f"{REPORTS_PATH}/{{kind}}", response_model=list[Row], responses=_TOO_LONG)
def report(
    console: TheConsole, visible: Visible, kind: Kind, wanted: Annotated[ReportQuery, Query()]
) -> Response:
    """A row for each period and series. The figures of a period that was not watched are null."""
    return Response(to_json(_rows(console, visible, kind, wanted)), media_type="application/json")


def _rows(console: TheConsole, visible: Visible, kind: Kind, wanted: ReportQuery) -> list[Row]:
    try:
        return reports.report(console.store.database, kind, wanted, visible)
    except InvalidInputError as error:
        raise HTTPException(400, str(error)) from None
