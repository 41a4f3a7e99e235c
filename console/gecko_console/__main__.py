"""The console's entry point in a cluster."""

import argparse
import threading
from pathlib import Path

import uvicorn

from gecko_console.routes import ingest_app, reading_app
from gecko_console.store import EventStore
from gecko_core.identity import PodIdentities
from gecko_core.kube import Kube


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir", type=Path, required=True)
    parser.add_argument("--pod-account", required=True, help="the model pods' Kubernetes user name")
    parser.add_argument("--host", default="0.0.0.0")
    parser.add_argument("--ingest-port", type=int, default=8080)
    parser.add_argument("--read-port", type=int, default=8081)
    options = parser.parse_args()

    store = EventStore(options.data_dir)
    identities = PodIdentities(options.pod_account, Kube())
    reading = uvicorn.Config(reading_app(store), "127.0.0.1", options.read_port, access_log=False)
    threading.Thread(target=uvicorn.Server(reading).run, daemon=True).start()
    uvicorn.run(
        ingest_app(store, identities), host=options.host, port=options.ingest_port, access_log=False
    )


if __name__ == "__main__":
    main()
