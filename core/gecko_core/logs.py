"""Logs go to standard error without passwords: as JSON in a cluster, and as text from a command."""

import logging
import sys
import threading
from typing import Any

from pythonjsonlogger.json import JsonFormatter

from gecko_core.errors import redact


class _RedactedText(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


class _RedactedJson(JsonFormatter):
    def process_log_record(self, log_data: dict[str, Any]) -> dict[str, Any]:
        return {
            name: redact(value) if isinstance(value, str) else value
            for name, value in log_data.items()
        }


def log_as_text(prefix: str) -> None:
    _log_with(_RedactedText(f"{prefix}%(message)s"))


def log_as_json() -> None:
    """Libraries are heard from WARNING up: below that, some log each URL or each object."""
    _log_with(
        _RedactedJson(
            ["levelname", "name", "message"],
            rename_fields={"levelname": "level", "name": "logger", "exc_info": "traceback"},
            timestamp="time",
        )
    )
    logging.captureWarnings(True)
    for part in ("core", "operator", "edge", "console", "functions"):
        logging.getLogger(f"gecko_{part}").setLevel(logging.INFO)


def _log_with(formatter: logging.Formatter) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(formatter)
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    # Python would print an uncaught exception as it is, with any address that it quotes.
    sys.excepthook = lambda _kind, error, _traceback: _log_uncaught(error)
    threading.excepthook = lambda raised: _log_uncaught(raised.exc_value)


def _log_uncaught(error: BaseException | None) -> None:
    if not isinstance(error, SystemExit):
        logging.getLogger(__name__).critical("unexpected error", exc_info=error)
