"""Which addresses and paths Gecko reads, and how FFmpeg is told to open them."""

import os
import re
import stat
import tempfile
from contextlib import ExitStack
from pathlib import Path

import certifi

from gecko_core import urls
from gecko_core.api.camera import CameraSpec
from gecko_core.api.credentials import Credentials
from gecko_core.errors import HIDDEN
from gecko_edge.ingest.faults import SourceError

# A cluster takes only the first four: most of the others wait for video at a port of this machine.
_SCHEMES = (*urls.CAMERA_SCHEMES, "tcp", "tls", "udp", "rtp")
_SUPPORTED = (
    "Gecko reads rtsp:// and rtsps://; HLS, MJPEG, still pictures and videos at http:// and "
    "https://; and, outside a cluster, video files and folders of pictures"
)
_NETWORK_PROTOCOLS = "http,https,tcp,tls,udp,rtp,crypto,httpproxy"
_BARE_ADDRESS = re.compile(
    r"(\d+(\.\d+){3}(:\d+)?|[\w.-]+:\d+|www\.[\w.-]+)(/.*)?|\d|/dev/video\d+"
)
_PICTURE_ENDING = re.compile(r"\.(jpe?g|png|bmp|webp)$", re.IGNORECASE)


def unsupported(what: str, reason: str = "UnsupportedSource") -> SourceError:
    return SourceError(reason, f"{what}; {_SUPPORTED}")


def check_address(url: str) -> None:
    """Refuses what is neither a URL that Gecko reads, nor meant as a path."""
    scheme = urls.scheme(url)
    if urls.is_mistyped(url) or _BARE_ADDRESS.fullmatch(url):
        raise unsupported("it is neither a file nor a whole URL")
    if scheme and scheme not in _SCHEMES:
        raise unsupported(f"the protocol {scheme} is not supported")
    if scheme in urls.CAMERA_SCHEMES and urls.printable(url).endswith(HIDDEN):
        raise SourceError("UnknownHost", "the URL has no valid host and port")


def file_address(path: Path) -> str:
    try:
        if stat.S_ISCHR(path.stat().st_mode):
            raise unsupported("it is a device")
        with path.open("rb") as file:
            if not file.read(1):
                raise SourceError("NotVideo", "the file is empty")
    except OSError as error:
        raise SourceError("PathNotFound", str(error.strerror).lower()) from None
    return f"file:{path}"  # or a colon in the name would read as a protocol


def network_address(url: str, credentials: Credentials | None) -> str:
    check_address(url)
    scheme = urls.scheme(url)
    url = scheme + url[len(scheme) :]
    if scheme.startswith("http") and _PICTURE_ENDING.search(url):
        # A fragment is never sent. Without it FFmpeg goes by the ending, and fetches the picture
        # as one of a sequence of files, with none of the options that it was given.
        url += "#"
    if credentials:
        return urls.with_credentials(url, credentials.username, credentials.password)
    return url


def network_options(spec: CameraSpec, stack: ExitStack) -> dict[str, str]:
    options = {"protocol_whitelist": _NETWORK_PROTOCOLS, "fpsprobesize": "0"}
    if urls.scheme(spec.url).startswith("rtsp"):
        # The decoder learns the format from the first keyframe, so probing would only add delay.
        options |= {
            "probesize": "32",
            "allowed_media_types": "video",
            "rtsp_transport": spec.transport.lower(),
        }
    else:
        options |= {"live_start_index": "-1", "analyzeduration": "500000"}
    if urls.scheme(spec.url) in ("rtsps", "https"):
        options["tls_verify"] = "0" if spec.tls.insecure_skip_verify else "1"
        options["ca_file"] = os.environ.get("SSL_CERT_FILE") or certifi.where()
        if spec.tls.ca_certificate:
            trusted = Path(stack.enter_context(tempfile.TemporaryDirectory()), "trusted.pem")
            trusted.write_text(spec.tls.ca_certificate, encoding="utf-8")
            options["ca_file"] = str(trusted)
    return options
