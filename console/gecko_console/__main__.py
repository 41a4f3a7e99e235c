"""The console's entry point in a cluster."""

import argparse
import logging
import os
import threading
import time
from pathlib import Path

import httpx
import uvicorn

from gecko_console.access.cluster import ClusterAccess
from gecko_console.api import reading_app
from gecko_console.api.ingest import ingest_app
from gecko_console.delivery.courier import Terms
from gecko_console.service import Console, Options
from gecko_console.store import Store
from gecko_console.store.retention import Retention
from gecko_core.briefing import BRIEFING_PATH, BRIEFING_PERIOD_S, Briefing, ConsoleReport
from gecko_core.egress import Egress
from gecko_core.errors import GeckoError
from gecko_core.identity import PodIdentities
from gecko_core.kube import Kube
from gecko_core.token_client import client_for

DATABASE_VARIABLE = "GECKO_DATABASE_URL"

log = logging.getLogger(__name__)


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=f"${DATABASE_VARIABLE} names a PostgreSQL database."
    )
    parser.add_argument("--data-dir", type=Path, required=True)
    parser.add_argument("--media", help="s3://BUCKET/PREFIX, in place of the data directory")
    parser.add_argument("--pod-account", required=True, help="the model pods' Kubernetes user name")
    parser.add_argument("--operator-url", required=True)
    parser.add_argument("--token-file", type=Path, default=Path("/var/run/secrets/gecko/token"))
    parser.add_argument("--url", help="where people and receivers reach the console")
    parser.add_argument(
        "--egress", type=Egress.model_validate_json, default=Egress(), help="as JSON"
    )
    parser.add_argument("--keep-days", type=float)
    parser.add_argument("--keep-media-mib", type=float)
    parser.add_argument("--keep-events", type=int)
    parser.add_argument("--max-backlog", type=int, default=Terms.max_backlog)
    parser.add_argument("--host", default="0.0.0.0")
    parser.add_argument("--ingest-port", type=int, default=8080)
    parser.add_argument("--read-port", type=int, default=8081)
    return parser.parse_args()


def follow_operator(console: Console, operator: httpx.Client) -> None:
    """With the operator away, deliveries go on as last briefed."""

    def brief(report: ConsoleReport) -> Briefing:
        response = operator.post(BRIEFING_PATH, content=report.model_dump_json(), timeout=10)
        return Briefing.model_validate_json(response.raise_for_status().content, extra="ignore")

    away = False
    while True:
        try:
            console.exchange(brief)
            away = False
        except (httpx.HTTPError, ValueError) as error:
            if not away:
                log.warning("the operator is away (%s)", type(error).__name__)
            away = True
        time.sleep(BRIEFING_PERIOD_S)


def main() -> None:
    given, kube = parse(), Kube()
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    options = Options(
        url=given.url and given.url.rstrip("/"),
        retention=Retention(given.keep_days, given.keep_media_mib, given.keep_events),
        terms=Terms(given.egress, max_backlog=given.max_backlog),
    )
    try:
        console = Console(
            Store(given.data_dir, os.environ.get(DATABASE_VARIABLE), given.media), options
        )
    except GeckoError as error:
        raise SystemExit(str(error)) from None
    reading = uvicorn.Config(
        reading_app(console, ClusterAccess(kube)), given.host, given.read_port, access_log=False
    )
    threading.Thread(target=uvicorn.Server(reading).run, daemon=True).start()
    threading.Thread(
        target=follow_operator,
        args=(console, client_for(given.operator_url, given.token_file)),
        daemon=True,
    ).start()
    ingest = ingest_app(console, PodIdentities(given.pod_account, kube))
    uvicorn.run(ingest, host=given.host, port=given.ingest_port, access_log=False)


if __name__ == "__main__":
    main()
