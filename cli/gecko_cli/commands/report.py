"""`gecko report`: measurements by period, from a cluster's console or from a data directory."""

import json
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gecko_cli import extras
from gecko_cli.options import FOLDER, Moment, cluster_options
from gecko_core.errors import InvalidInputError

if TYPE_CHECKING:
    from gecko_cli.cluster.console_client import ClusterAddress
    from gecko_core.protocol.reports import Kind, ReportQuery, Row


@click.command()
@click.argument("kind", type=click.Choice(["counts", "occupancy", "stays", "speeds", "movements"]))
@click.option(
    "--data-dir", type=FOLDER, help="The folder that `gecko run` wrote, in place of a cluster."
)
@cluster_options
@click.option(
    "--every", default="1h", show_default=True, help="The period: 15m, 1h, 1d, 1w, 1mo..."
)
@click.option(
    "--since",
    type=Moment(zoned=False),
    help="From this time on, or for the last 2h or 7d. By default, from the first figure.",
)
@click.option("--until", type=Moment(zoned=False), help="Up to this time.")
@click.option(
    "--time-zone",
    metavar="NAME",
    help="Whose clock the periods follow, such as Europe/London. By default, this machine's.",
)
@click.option("--camera", help="Only this Camera.")
@click.option("--query", help="Only this VideoQuery.")
@click.option("--place", help="Only this zone or line.")
@click.option("--label", help="Only this class.")
@click.option("--json", "as_json", is_flag=True, help="Print one object a line.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
def report(
    *,
    kind: "Kind",
    data_dir: Path | None,
    cluster: "ClusterAddress",
    all_namespaces: bool,
    as_json: bool,
    as_csv: bool,
    **options: Any,
) -> None:
    """Report counts, occupancy, stays, speeds or movements, by period."""
    from gecko_cli.output.tables import print_report
    from gecko_core.protocol.reports import report_lines

    if as_json and as_csv:
        raise InvalidInputError("give either --json or --csv")
    wanted = _query(**options)
    rows = (
        _from_folder(data_dir, kind, wanted)
        if data_dir
        else _from_console(cluster, all_namespaces, kind, wanted)
    )
    if as_csv:
        click.echo("".join(report_lines(kind, rows)), nl=False)
    elif as_json:
        click.echo("".join(f"{json.dumps(row)}\n" for row in rows), nl=False)
    elif rows:
        print_report(kind, rows)
    if not rows:
        hint = " A speed needs the Camera's spec.ground." if kind == "speeds" else ""
        click.echo(f"No {kind} measurements match.{hint}", err=True)


def _query(
    since: datetime | None, until: datetime | None, time_zone: str | None, **filters: str | None
) -> "ReportQuery":
    """A time with no offset is read on the report's clock."""
    from zoneinfo import ZoneInfo

    from tzlocal import get_localzone_name

    from gecko_core.api.manifests import validate
    from gecko_core.protocol.reports import ReportQuery

    zone = {"timeZone": time_zone or get_localzone_name() or "UTC"}
    clock = ZoneInfo(validate(ReportQuery, zone, "").time_zone)
    times = {
        name: each if each.tzinfo else each.replace(tzinfo=clock)
        for name, each in (("since", since), ("until", until))
        if each
    }
    return validate(ReportQuery, filters | zone | times, "")


def _from_folder(data_dir: Path, kind: "Kind", wanted: "ReportQuery") -> "list[Row]":
    extras.require("console")
    from gecko_cli.local.data_dir import require_store
    from gecko_console import reports
    from gecko_console.store import Store

    require_store(data_dir)
    with closing(Store(data_dir)) as store:
        return reports.report(store.database, kind, wanted, None)


def _from_console(
    cluster: "ClusterAddress", all_namespaces: bool, kind: "Kind", wanted: "ReportQuery"
) -> "list[Row]":
    from gecko_cli.cluster.console_client import ConsoleClient
    from gecko_core.protocol.reports import REPORTS_PATH

    client = ConsoleClient(cluster)
    namespace = client.namespace_for(wanted.namespace, all_namespaces)
    filters = wanted.model_copy(update={"namespace": namespace})
    answer = client.get(
        f"{REPORTS_PATH}/{kind}", **filters.model_dump(mode="json", exclude_none=True)
    )
    return list(answer.json())
