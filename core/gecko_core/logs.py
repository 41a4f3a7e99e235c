"""The log format of every part that runs in a cluster: one JSON object a line, on standard error."""

import logging

from pythonjsonlogger.json import JsonFormatter


def log_as_json() -> None:
    """Libraries are heard from WARNING up: below that, some log each URL or each object."""
    handler = logging.StreamHandler()
    handler.setFormatter(
        JsonFormatter(
            ["levelname", "name", "message"],
            rename_fields={"levelname": "level", "name": "logger", "exc_info": "traceback"},
            timestamp="time",
        )
    )
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.captureWarnings(True)
    for part in ("core", "operator", "edge", "console", "functions"):
        logging.getLogger(f"gecko_{part}").setLevel(logging.INFO)
