"""The cluster as it is now, and as it has been."""

from collections.abc import Collection
from typing import Annotated

from fastapi import APIRouter, Depends, Query

from gecko_console.api.dependencies import TheConsole, Visible
from gecko_console.store.journal import AccuracyPoint
from gecko_core.protocol.console_api import SITE_PATH, SiteAnswer
from gecko_core.protocol.measurements import Term
from gecko_core.protocol.site import Happening, Site

router = APIRouter(tags=["cluster"])


def _narrowed(visible: Visible, namespace: Term | None = None) -> Collection[str] | None:
    if not namespace:
        return visible
    return [namespace] if visible is None or namespace in visible else []


Shown = Annotated[Collection[str] | None, Depends(_narrowed)]


@router.get(SITE_PATH)
def site(console: TheConsole, visible: Shown) -> SiteAnswer:
    """Cameras, queries, streams, nodes and models."""
    whole, fresh = console.site()
    return SiteAnswer(**dict(whole if visible is None else _part(whole, visible)), fresh=fresh)


@router.get("/v1/happenings")
def happenings(
    console: TheConsole, visible: Shown, limit: Annotated[int, Query(ge=1, le=1000)] = 100
) -> list[Happening]:
    """Each FORK, JOIN, transfer and retraining with its reason, newest first."""
    return console.store.journal.happenings(visible, limit)


@router.get("/v1/accuracy")
def accuracy(console: TheConsole, visible: Shown) -> list[AccuracyPoint]:
    """Each query's F1 against the golden model, whenever it changed."""
    return console.store.journal.accuracy(visible)


def _part(whole: Site, visible: Collection[str]) -> Site:
    """A learned model is named after its camera, so it belongs to that camera's namespace."""
    streams = tuple(each for each in whole.streams if each.namespace in visible)
    nodes = {each.node for each in streams}
    return Site(
        cameras=tuple(each for each in whole.cameras if each.namespace in visible),
        queries=tuple(each for each in whole.queries if each.namespace in visible),
        streams=streams,
        nodes=tuple(each for each in whole.nodes if each.name in nodes),
        models=tuple(
            each
            for each in whole.models
            if (each.learned.namespace in visible if each.learned else visible)
        ),
    )
