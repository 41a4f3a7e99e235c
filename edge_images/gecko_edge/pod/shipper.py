"""Publishes through the outbox, and ships the outbox to the console."""

import logging
import threading

import httpx
from pydantic import TypeAdapter

from gecko_core.backoff import Backoff, is_first
from gecko_core.protocol.events import BATCH_PATH, CLAIM_PATH, Batch, Claim, Takeover
from gecko_core.protocol.sync import Checkpoint
from gecko_edge.pod.outbox import Outbox

_RETRY = Backoff(first_s=1, longest_s=1)
_CLAIM_TIMEOUT_S = 1.0
_NEVER_ACCEPTED = (httpx.codes.REQUEST_ENTITY_TOO_LARGE, httpx.codes.UNPROCESSABLE_ENTITY)
_ANSWER: TypeAdapter[Checkpoint | None] = TypeAdapter(Checkpoint | None)

log = logging.getLogger(__name__)


class Shipper:
    def __init__(self, outbox: Outbox, console: httpx.Client) -> None:
        self._outbox, self._console = outbox, console
        self._news = threading.Event()

    def publish(self, batch: Batch) -> None:
        self._outbox.put(batch)
        self._news.set()

    def claim(self, claim: Claim, offered: Checkpoint | None) -> Checkpoint | None:
        """With the console away, the claim travels with the first batch instead."""
        body = Takeover(claim=claim, checkpoint=offered).model_dump_json()
        try:
            response = self._console.post(CLAIM_PATH, content=body, timeout=_CLAIM_TIMEOUT_S)
            return _ANSWER.validate_json(response.raise_for_status().content)
        except httpx.HTTPError:
            return offered

    def run(self) -> None:
        while True:
            self._news.clear()
            if not self._ship_until_taken():
                self._news.wait()

    def ship_once(self) -> bool:
        if not (shipment := self._outbox.oldest()):
            return False
        last, body = shipment
        response = self._console.post(BATCH_PATH, content=body, timeout=15)
        if refused := response.status_code in _NEVER_ACCEPTED:
            log.error("the console refused a shipment with HTTP %d", response.status_code)
        else:
            response.raise_for_status()
        self._outbox.acknowledge(last, refused=refused)
        return True

    def _ship_until_taken(self) -> bool:
        for attempt in _RETRY.attempts(httpx.HTTPError):
            with attempt:
                try:
                    shipped = self.ship_once()
                except httpx.HTTPError as error:
                    if is_first(attempt):
                        log.warning("the console takes no events, so they are kept: %s", error)
                    raise
        return shipped
