"""Tells who is calling the operator's server."""

import asyncio

from aiohttp import web

from gecko_core.kube import ApiUnavailableError
from gecko_core.security.identity import PodIdentities


class Authenticator:
    def __init__(self, over_tls: PodIdentities, in_the_clear: PodIdentities | None = None) -> None:
        self._over_tls, self._in_the_clear = over_tls, in_the_clear

    async def name(self, request: web.Request) -> str:
        identities = self._over_tls if request.secure else self._in_the_clear
        authorization = request.headers.get("Authorization", "")
        try:
            pod = identities and (
                identities.recent(authorization)
                or await asyncio.to_thread(identities.pod_name, authorization)
            )
        except ApiUnavailableError:
            raise web.HTTPServiceUnavailable(
                text="the API server cannot review the token"
            ) from None
        if not pod:
            raise web.HTTPUnauthorized(text="this route is not for that token")
        return pod
