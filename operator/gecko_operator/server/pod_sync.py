"""Receives model pods' reports, and hands out their assignments. Nothing here reaches etcd."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress

from aiohttp import web
from pydantic import ValidationError

from gecko_core.planner.snapshot import Heartbeat
from gecko_core.protocol import sync
from gecko_core.protocol.grants import with_grants
from gecko_core.protocol.sync import Assignment, Receipt, Report
from gecko_operator.keys.keyring import Keyring
from gecko_operator.server.authentication import Authenticator

_MAX_REPORT_BYTES = 16 * 2**20


class PodSync:
    def __init__(
        self,
        authenticator: Authenticator,
        keyring: Keyring,
        on_change: Callable[[], None],
        is_healthy: Callable[[], bool],
    ) -> None:
        self.heartbeats: dict[str, Heartbeat] = {}
        self._authenticator, self._keyring = authenticator, keyring
        self._on_change, self._is_healthy = on_change, is_healthy
        self._assignments: dict[tuple[str, str], Assignment] = {}
        self._news: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)
        self.app = web.Application(client_max_size=_MAX_REPORT_BYTES)
        self.app.add_routes(
            [
                web.post(sync.REPORT_PATH, self._report),
                web.get(sync.ASSIGNMENT_PATH, self._assignment),
                web.get("/healthz", self._health),
            ]
        )

    def publish(
        self, assignments: Mapping[tuple[str, str], Assignment], pods: Collection[str]
    ) -> None:
        before, self._assignments = self._assignments, dict(assignments)
        for (pod, boot), assignment in assignments.items():
            old = before.get((pod, boot))
            if pod in self._news and (not old or old.revision != assignment.revision):
                self._news.pop(pod).set()
        for name in self.heartbeats.keys() - pods:
            del self.heartbeats[name]
            self._news.pop(name, None)

    async def _report(self, request: web.Request) -> web.Response:
        pod = await self._authenticator.name(request)
        try:
            report = Report.model_validate_json(await request.read())
        except ValidationError as error:
            raise web.HTTPUnprocessableEntity(text=str(error)) from None
        before, self.heartbeats[pod] = self.heartbeats.get(pod), Heartbeat(report, time.time())
        if not before or _without_figures(before.report) != _without_figures(report):
            self._on_change()
        return web.json_response(text=Receipt(time_s=time.time()).model_dump_json())

    async def _assignment(self, request: web.Request) -> web.Response:
        pod = await self._authenticator.name(request)
        try:
            protocol = int(request.query.get("protocol", 0))
        except ValueError:
            raise web.HTTPBadRequest(text="protocol must be a whole number") from None
        with suppress(TimeoutError):
            async with asyncio.timeout(sync.LONG_POLL_S):
                while True:
                    assignment = self._assignments.get((pod, request.query.get("boot", "")))
                    if assignment and assignment.revision != request.query.get("revision"):
                        granted = with_grants(self._keyring.grant_key, pod, assignment)
                        return web.json_response(text=granted.json_for(protocol))
                    await self._news[pod].wait()
        return web.Response(status=204)

    async def _health(self, _: web.Request) -> web.Response:
        return web.Response(status=200 if self._is_healthy() else 503)


def _without_figures(report: Report) -> object:
    """The part of a report that is worth planning for at once."""
    streams = {
        uid: (
            each.state,
            each.fault,
            each.epoch,
            each.cut,
            each.queries,
            each.camera_generation,
            each.learned,
        )
        for uid, each in report.streams.items()
    }
    return report.boot_id, report.provider, report.fault, report.leaving, streams
