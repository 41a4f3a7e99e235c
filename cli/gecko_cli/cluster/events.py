"""Reads a cluster's events: the newest so many, oldest first, and then those that follow."""

import time
from collections.abc import Iterator

from gecko_cli.cluster.console_client import ConsoleClient, ConsoleUnavailableError
from gecko_core.protocol.console_api import CURSOR_HEADER, FEED_PATH, SEQ_HEADER
from gecko_core.protocol.events import EVENTS_PATH, Event, EventFilter

_PAGE = 1000
_RETRY_S = 2.0


def from_console(
    client: ConsoleClient, wanted: EventFilter, limit: int | None, *, follow: bool
) -> Iterator[Event]:
    filters = wanted.model_dump(mode="json", exclude_none=True)
    found: list[Event] = []
    seq, cursor = "", dict[str, str]()
    while True:
        response = client.get(
            EVENTS_PATH,
            **filters,
            **cursor,
            limit=_PAGE if limit is None else min(max(limit - len(found), 1), _PAGE),
        )
        seq = seq or response.headers[SEQ_HEADER]
        found[:0] = map(Event.model_validate, response.json())
        if CURSOR_HEADER not in response.headers or (limit is not None and len(found) >= limit):
            break
        cursor = {"cursor": response.headers[CURSOR_HEADER]}
    yield from found if limit != 0 else ()
    shown = {each.id for each in found}  # some may have been stored while the first page was read
    while follow:
        try:
            with client.stream(
                "GET", FEED_PATH, params=filters, headers={"Last-Event-ID": seq}
            ) as feed:
                for line in feed.iter_lines():
                    field, _, value = line.partition(": ")
                    if field == "id":
                        seq = value
                    elif (
                        field == "data"
                        and (event := Event.model_validate_json(value)).id not in shown
                    ):
                        yield event
        except ConsoleUnavailableError:
            time.sleep(_RETRY_S)
