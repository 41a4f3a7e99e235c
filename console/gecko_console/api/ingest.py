"""The routes that model pods ship to."""

from typing import Annotated

from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import TypeAdapter, ValidationError

from gecko_console.api.guards import BodyLimit
from gecko_console.service import Console
from gecko_core.errors import StoreError
from gecko_core.events import BATCH_PATH, CLAIM_PATH, Batch, Takeover
from gecko_core.identity import PodIdentities
from gecko_core.kube import ApiAwayError
from gecko_core.sync import Checkpoint

MAX_BODY_BYTES = 16 * 2**20
_BATCHES = TypeAdapter(list[Batch])


def ingest_app(console: Console, identities: PodIdentities) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.add_middleware(BodyLimit, max_bytes=MAX_BODY_BYTES)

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
        return await request.body()

    @app.exception_handler(ValidationError)
    def refuse(_: Request, error: ValidationError) -> Response:
        return Response(str(error), 422, media_type="text/plain")

    @app.exception_handler(StoreError)
    def postpone(_: Request, error: StoreError) -> Response:
        return Response(error.cause, 507, media_type="text/plain")

    @app.get("/healthz")
    def health() -> str:
        return "ok"

    @app.post(BATCH_PATH, status_code=204)
    def ingest(body: Annotated[bytes, Depends(pods_body)]) -> None:
        console.ingest(_BATCHES.validate_json(body))

    @app.post(CLAIM_PATH)
    def claim(body: Annotated[bytes, Depends(pods_body)]) -> Checkpoint | None:
        takeover = Takeover.model_validate_json(body)
        return console.store.events.claim(takeover.claim, takeover.checkpoint)

    return app
