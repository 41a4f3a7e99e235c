"""Receives the console's reports, and answers each with its view of the cluster."""

import asyncio
import time

from aiohttp import web
from pydantic import ValidationError

from gecko_core.planner import Plan, Snapshot
from gecko_core.planner.reporting.console_view import ConsoleViewBuilder
from gecko_core.protocol.console_sync import ConsoleReport
from gecko_operator.server.authentication import Authenticator

_SILENCE_S = 30.0


class ConsoleSync:
    def __init__(self, authenticator: Authenticator) -> None:
        self._authenticator, self._view_builder = authenticator, ConsoleViewBuilder()
        self._snapshot: Snapshot | None = None
        self._report: ConsoleReport | None = None
        self._heard_s = 0.0

    @property
    def report(self) -> ConsoleReport | None:
        return self._report if time.monotonic() < self._heard_s + _SILENCE_S else None

    def note(self, snapshot: Snapshot, plan: Plan, now_s: float) -> None:
        self._snapshot = snapshot
        self._view_builder.note(plan.notices, now_s)

    async def serve(self, request: web.Request) -> web.Response:
        await self._authenticator.name(request)
        try:
            report = ConsoleReport.model_validate_json(await request.read())
        except ValidationError as error:
            raise web.HTTPUnprocessableEntity(text=str(error)) from None
        self._report, self._heard_s = report, time.monotonic()
        if not self._snapshot:  # an empty list of sinks would end their backlogs
            raise web.HTTPServiceUnavailable(text="the cluster has not been listed yet")
        view = await asyncio.to_thread(self._view_builder.build, self._snapshot, report)
        return web.json_response(text=view.model_dump_json())
