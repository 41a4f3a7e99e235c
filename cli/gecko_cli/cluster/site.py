"""Fetches the console's view of the cluster."""

from gecko_cli.cluster.console_client import ConsoleClient
from gecko_core.protocol.console_api import SITE_PATH, SiteAnswer


def site_in(client: ConsoleClient, namespace: str | None) -> SiteAnswer:
    site = SiteAnswer.model_validate_json(client.get(SITE_PATH).content, extra="ignore")
    own = {
        part: tuple(each for each in getattr(site, part) if namespace in (None, each.namespace))
        for part in ("cameras", "queries", "streams")
    }
    return site.model_copy(update=own)
