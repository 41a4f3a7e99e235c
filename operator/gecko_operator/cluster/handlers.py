"""All of kopf's part: watches that feed the cache.

Only event handlers are used. Timers, daemons and change handlers would put finalizers and
annotations on users' objects, and finalizers block an uninstall.
"""

import itertools
from typing import Any

import kopf

from gecko_operator.cluster.cache import Cache
from gecko_operator.cluster.kinds import WATCHED, ApiKind


def watches(cache: Cache) -> kopf.OperatorRegistry:
    registry = kopf.OperatorRegistry()
    kopf.on.login(registry=registry)(kopf.login_via_client)

    def register(kind: ApiKind) -> None:
        @kopf.on.event(kind.api_version, kind.plural, id=kind.plural, registry=registry)
        async def feed(event: kopf.RawEvent, **_: Any) -> None:
            observe = cache.observe_deletion if event["type"] == "DELETED" else cache.observe
            observe(kind, event["object"])

    for kind in WATCHED:
        register(kind)
    return registry


def kopf_settings() -> kopf.OperatorSettings:
    settings = kopf.OperatorSettings()
    settings.posting.enabled = False
    settings.scanning.disabled = True  # so no right to list CRDs or namespaces is needed
    settings.watching.server_timeout = 300  # a watch has been known to stall in silence
    settings.watching.client_timeout = 330
    settings.watching.connect_timeout = settings.networking.connect_timeout = 5
    settings.networking.error_backoffs = itertools.repeat(2)  # the default gives up after a minute
    for kind in WATCHED:
        if kind.label_selector:  # applied by the server: other Secrets never reach this process
            settings.watching.label_selectors[kind.api_version, kind.plural] = kind.label_selector
    return settings
