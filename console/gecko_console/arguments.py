"""The flags that say where the store is, for the console and for the tools that run in its pod."""

import argparse
import os
from pathlib import Path

from gecko_console.store import Store

DATABASE_VARIABLE = "GECKO_DATABASE_URL"


def add_store_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data-dir", type=Path, required=True)
    parser.add_argument("--media", help="s3://BUCKET/PREFIX, in place of the data directory")
    parser.add_argument(
        "--database-file",
        type=Path,
        help=f"holds a postgresql:// URL, as ${DATABASE_VARIABLE} may; read for each new connection",
    )


def open_store(given: argparse.Namespace) -> Store:
    file: Path | None = given.database_file
    url = (lambda: file.read_text("utf-8")) if file else os.environ.get(DATABASE_VARIABLE)
    return Store(given.data_dir, url, given.media)
