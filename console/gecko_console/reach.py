"""Tries servers and buckets from inside the cluster, for `helm test` and `gecko doctor`."""

import argparse
import ssl
import sys
import time
import uuid
from collections.abc import Callable
from functools import partial
from pathlib import Path

import httpx

from gecko_core import urls
from gecko_core.backoff import Backoff
from gecko_core.errors import GeckoError
from gecko_core.storage.object_store import open_store

_RETRY = Backoff(first_s=2, longest_s=2)


def try_server(url: str, trusted: Path | None) -> None:
    try:
        trust = ssl.create_default_context(cafile=trusted)
        response = httpx.get(f"{url.rstrip('/')}/healthz", verify=trust, timeout=30)
    except httpx.HTTPError as error:
        raise GeckoError(f"no answer: {error}") from None
    if not response.is_success:
        raise GeckoError(f"HTTP {response.status_code}")


def try_bucket(uri: str) -> None:
    """A store that ignored conditions would seem to work, until two writers of the zoo met."""
    store, key = open_store(uri), f"probe-{uuid.uuid4().hex}"
    store.put(key, b"first")
    try:
        stored = store.get(key)
        if not stored:
            raise GeckoError("what was written cannot be read")
        swaps = [store.swap(key, b"next", each) for each in (None, stored.version, stored.version)]
        if swaps != [False, True, False]:
            raise GeckoError("it does not honour If-Match and If-None-Match")
    finally:
        store.delete(key)


def _problem(attempt: Callable[[], None], deadline_s: float) -> str | None:
    try:
        _RETRY.attempts(GeckoError, within_s=deadline_s - time.monotonic())(attempt)
    except GeckoError as error:
        return str(error)
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--url", action="append", default=[], help="it must answer /healthz")
    parser.add_argument("--bucket", action="append", default=[], help="s3://BUCKET/PREFIX")
    parser.add_argument("--trust", type=Path, help="certificates, in place of the system's")
    parser.add_argument("--wait-seconds", type=float, default=0, help="for parts that are starting")
    given = parser.parse_args()
    deadline_s = time.monotonic() + given.wait_seconds
    attempts: dict[str, Callable[[], None]] = {
        **{url: partial(try_server, url, given.trust) for url in given.url},
        **{uri: partial(try_bucket, uri) for uri in given.bucket},
    }
    problems = {name: _problem(attempt, deadline_s) for name, attempt in attempts.items()}
    for name, problem in problems.items():
        print(f"{urls.printable(name)}: {problem or 'works'}", file=sys.stderr if problem else None)
    sys.exit(any(problems.values()))


if __name__ == "__main__":
    main()
