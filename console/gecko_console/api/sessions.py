"""Signing in, and sharing a read-only link."""

import secrets

from fastapi import APIRouter, HTTPException, Request, Response

from gecko_console.access import NotSignedInError, Viewer
from gecko_console.api.dependencies import COOKIE, TheConsole, TheViewer, access_of, viewer_for
from gecko_console.service import Console
from gecko_core.protocol.console_api import (
    CHALLENGE_PATH,
    SESSIONS_PATH,
    SHARES_PATH,
    Proof,
    Session,
    Share,
    Token,
)

SESSION_S = 12 * 3600
_CHALLENGE_S = 60

router = APIRouter(tags=["sessions"])


@router.get(CHALLENGE_PATH)
def challenge(console: TheConsole) -> Token:
    """Something for the holder of a client certificate to sign."""
    return Token(token=console.tokens.sign("challenge", secrets.token_hex(16), _CHALLENGE_S))


@router.post(SESSIONS_PATH)
def begin(request: Request, console: TheConsole, proof: Proof) -> Session:
    """Trades a Kubernetes token, or a signed challenge, for a token of the console's own."""
    access = access_of(request)
    if not proof.certificate:
        viewer = access.identify(proof.token)
    elif console.tokens.verify("challenge", proof.challenge):
        viewer = access.identify_certificate(proof.certificate, proof.challenge, proof.signature)
    else:
        raise NotSignedInError("the challenge has expired")
    return _session(console, viewer, SESSION_S)


@router.post(SHARES_PATH, responses={403: {"description": "A shared link cannot be shared on"}})
def share(console: TheConsole, viewer: TheViewer, wanted: Share) -> Session:
    """A token that sees what the caller does, for as long as the caller does, and until it expires."""
    if viewer.shared:
        raise HTTPException(403, "a shared link cannot be shared on")
    guest = viewer.model_copy(update={"only": wanted.namespaces, "shared": True})
    return _session(console, guest, wanted.seconds)


@router.post("/v1/cookie", status_code=204)
def remember(request: Request, response: Response, given: Token) -> None:
    """Keeps a token in the browser, which has to send it for pictures too."""
    viewer_for(request, given.token)
    secure = "https" in (request.url.scheme, request.headers.get("X-Forwarded-Proto"))
    response.set_cookie(COOKIE, given.token, httponly=True, samesite="strict", secure=secure)


def _session(console: Console, viewer: Viewer, for_s: float) -> Session:
    content = viewer.model_dump(mode="json", exclude_defaults=True)
    return Session(token=console.tokens.sign("session", content, for_s), url=console.options.url)
