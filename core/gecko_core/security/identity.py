"""Learns which model pod is calling, by having the API server review its projected token."""

import hashlib
import time
from collections.abc import Callable

from gecko_core.kube import ApiUnavailableError, Kube

AUDIENCE = "tls.gecko.video"
PLAIN_AUDIENCE = "gecko.video"
"""Of pods from a release without TLS, which must be heard until an upgrade has handed their streams over.
No newer pod holds such a token, so none can use the plain ports."""
TOKEN_REVIEWS = "/apis/authentication.k8s.io/v1/tokenreviews"
_POD_NAME = "authentication.kubernetes.io/pod-name"
_RECHECK_S = 300.0
_FORGET_S = 7200.0


class PodIdentities:
    def __init__(
        self,
        account: str,
        kube: Kube,
        clock: Callable[[], float] = time.monotonic,
        *,
        bound: bool = True,
        audience: str = AUDIENCE,
    ) -> None:
        """`account` is the pods' user name. Unless tokens must be `bound` to a pod, it is their name too."""
        self._unbound_name, self._audience = None if bound else account, audience
        self._account, self._kube, self._clock = account, kube, clock
        self._known: dict[bytes, tuple[str, float]] = {}

    def recent(self, authorization: str) -> str | None:
        """The pod's name, if that needs no call."""
        pod, reviewed_s = self._known.get(_key(authorization), (None, 0))
        return pod if self._clock() < reviewed_s + _RECHECK_S else None

    def pod_name(self, authorization: str) -> str | None:
        """With the API server away, a token that was good stays good, so that events keep flowing."""
        if not authorization.startswith("Bearer "):
            return None
        if pod := self.recent(authorization):
            return pod
        key, now_s = _key(authorization), self._clock()
        self._known = {k: v for k, v in list(self._known.items()) if now_s < v[1] + _FORGET_S}
        spec = {"token": authorization.removeprefix("Bearer "), "audiences": [self._audience]}
        try:
            status = self._kube.call("POST", TOKEN_REVIEWS, {"spec": spec})["status"]
        except ApiUnavailableError:
            if key not in self._known:
                raise
            pod = self._known[key][0]
        else:
            user = status.get("user", {})
            ours = status.get("authenticated") and user.get("username") == self._account
            pod = user.get("extra", {}).get(_POD_NAME, [self._unbound_name])[0] if ours else None
        if pod:
            self._known[key] = pod, now_s
        else:
            self._known.pop(key, None)
        return pod


def _key(authorization: str) -> bytes:
    return hashlib.sha256(authorization.encode(errors="replace")).digest()
