"""Two apps on two ports: one that pods write to, and one that people read from.

The reading app has no sign-in, so it listens on the pod's loopback alone. `kubectl port-forward`
reaches it there, under Kubernetes' own RBAC.
"""

from typing import Annotated

from fastapi import Depends, FastAPI, HTTPException, Path, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from pydantic import TypeAdapter, ValidationError

from gecko_console.store import EventStore
from gecko_core.events import (
    BATCH_PATH,
    CLAIM_PATH,
    EVENTS_PATH,
    SNAPSHOT_NAME,
    Batch,
    Event,
    EventFilter,
    Takeover,
)
from gecko_core.identity import PodIdentities
from gecko_core.kube import ApiAwayError
from gecko_core.sync import Checkpoint

MAX_BODY_BYTES = 16 * 2**20
_BATCHES = TypeAdapter(list[Batch])


def ingest_app(store: EventStore, identities: PodIdentities) -> FastAPI:
    app = FastAPI(openapi_url=None)

    async def pods_body(request: Request) -> bytes:
        """Nothing is read from a caller that is not a model pod."""
        try:
            pod = await run_in_threadpool(
                identities.pod_name, request.headers.get("Authorization", "")
            )
        except ApiAwayError:
            raise HTTPException(503, "the API server cannot review the token") from None
        if not pod:
            raise HTTPException(401, "a model pod's token is needed")
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                raise HTTPException(413, f"the limit is {MAX_BODY_BYTES} bytes")
        return bytes(body)

    @app.exception_handler(ValidationError)
    def refuse(_: Request, error: ValidationError) -> Response:
        return Response(str(error), 422, media_type="text/plain")

    @app.get("/healthz")
    def health() -> str:
        return "ok"

    @app.post(BATCH_PATH, status_code=204)
    def ingest(body: Annotated[bytes, Depends(pods_body)]) -> None:
        store.ingest(_BATCHES.validate_json(body))

    @app.post(CLAIM_PATH)
    def claim(body: Annotated[bytes, Depends(pods_body)]) -> Checkpoint | None:
        takeover = Takeover.model_validate_json(body)
        return store.claim(takeover.claim, takeover.checkpoint)

    return app


def reading_app(store: EventStore) -> FastAPI:
    app = FastAPI(title="Gecko", docs_url=None, redoc_url=None)

    @app.get(EVENTS_PATH, response_model_exclude_none=True)
    def find(wanted: Annotated[EventFilter, Query()]) -> list[Event]:
        return store.find(wanted)

    @app.get("/v1/snapshots/{name}")
    def snapshot(name: Annotated[str, Path(pattern=SNAPSHOT_NAME)]) -> FileResponse:
        if not (path := store.snapshot_path(name)).exists():
            raise HTTPException(404, "no such snapshot")
        return FileResponse(path)

    return app
