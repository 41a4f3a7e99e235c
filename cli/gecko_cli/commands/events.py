"""`gecko events`: stored events, from a data directory or from the console."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gecko_core.errors import GeckoError, InvalidInputError

if TYPE_CHECKING:
    from gecko_core.events import Event, EventFilter


@click.command()
@click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder that `gecko run` wrote.",
)
@click.option(
    "--url",
    default="http://127.0.0.1:8081",
    show_default=True,
    help="The console, through `kubectl port-forward`.",
)
@click.option("-n", "--namespace", help="Only this namespace.")
@click.option("--query", help="Only this VideoQuery.")
@click.option("--camera", help="Only this Camera.")
@click.option("--label", help="Only this class.")
@click.option("--since", type=click.DateTime(), help="Only from this local time on.")
@click.option(
    "--limit",
    type=click.IntRange(1, 10_000),
    default=100,
    show_default=True,
    help="The newest so many.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one CloudEvent a line.")
def events(
    *, data_dir: Path | None, url: str, as_json: bool, since: datetime | None, **filters: Any
) -> None:
    """List stored events, oldest first."""
    from gecko_cli.display import describe
    from gecko_core.events import EventFilter

    wanted = EventFilter(since=since.astimezone() if since else None, **filters)
    found = _from_folder(data_dir, wanted) if data_dir else _from_console(url, wanted)
    for event in found:
        click.echo(event.to_line() if as_json else describe(event))
    if not found:
        click.echo("No events.", err=True)


def _from_folder(data_dir: Path, wanted: "EventFilter") -> list["Event"]:
    from gecko_console.store import DATABASE_NAME, EventStore

    if not (data_dir / DATABASE_NAME).exists():
        raise InvalidInputError(
            f"{data_dir} holds no {DATABASE_NAME}; `gecko run --data-dir` writes one"
        )
    return EventStore(data_dir).find(wanted)


def _from_console(url: str, wanted: "EventFilter") -> list["Event"]:
    import httpx

    from gecko_core.events import EVENTS_PATH, Event
    from gecko_core.urls import printable

    try:
        response = httpx.get(
            url.rstrip("/") + EVENTS_PATH,
            params=wanted.model_dump(mode="json", exclude_none=True),
            trust_env=False,
        )
        return [Event.model_validate(each) for each in response.raise_for_status().json()]
    except (httpx.HTTPError, httpx.InvalidURL, ValueError):
        forward = "kubectl -n gecko port-forward deploy/gecko-console 8081"
        raise GeckoError(
            f"no console answers at {printable(url)}; give --data-dir, or first run: {forward}"
        ) from None
