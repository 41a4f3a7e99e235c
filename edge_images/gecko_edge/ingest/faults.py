"""Turns FFmpeg's failures into reasons. Its own text can hold a password, so none is passed on."""

import errno
import logging
from collections.abc import Iterable

import av

from gecko_core.errors import FaultError

# Some causes show only in FFmpeg's log. It is captured where it matters, and never printed.
av.logging.set_level(av.logging.ERROR)
av.logging.set_skip_repeated(False)
logging.getLogger("libav").propagate = False
logging.getLogger("libav").addHandler(logging.NullHandler())


class SourceError(FaultError):
    """A camera or a file gives no video."""


_FORMATS = (
    "it reads MP4, MOV, MKV, AVI, ASF, FLV, MPEG-TS and -PS, Dahua's DAV, and raw H.264, H.265 and "
    "MJPEG, if they are not encrypted"
)
_BY_LOG = {
    "failed to resolve": ("UnknownHost", "the host name does not resolve"),
    "certificate": (
        "UntrustedCertificate",
        "the certificate is not trusted; set tls.caCertificate or tls.insecureSkipVerify",
    ),
}
_BY_TYPE: tuple[tuple[type[Exception] | tuple[type[Exception], ...], str, str], ...] = (
    (
        (av.HTTPUnauthorizedError, av.HTTPForbiddenError),
        "Unauthorized",
        "the camera refused the user name and password",
    ),
    (
        (av.HTTPNotFoundError, av.HTTPBadRequestError),
        "PathNotFound",
        "there is no stream at this path",
    ),
    (
        av.HTTPError,
        "Refused",
        "the camera refused the request; it may be serving all the clients it can",
    ),
    (ConnectionRefusedError, "ConnectionRefused", "nothing listens on this port"),
    ((av.ExitError, TimeoutError), "Stalled", "no video arrived in time"),
    ((ConnectionError, av.EOFError), "Disconnected", "the stream ended"),
    (av.InvalidDataError, "NotVideo", f"not a video that Gecko reads; {_FORMATS}"),
)


def explain(error: av.FFmpegError, log: Iterable[tuple[int, str, str]] = ()) -> SourceError:
    text = " ".join(message for _, _, message in log).lower()
    for words, (reason, message) in _BY_LOG.items():
        if words in text:
            return SourceError(reason, message)
    for types, reason, message in _BY_TYPE:
        if isinstance(error, types):
            return SourceError(reason, message)
    if error.errno in (errno.EHOSTUNREACH, errno.ENETUNREACH):
        return SourceError("HostUnreachable", "there is no route to the host")
    return SourceError("Unreadable", str(error.strerror))
