"""Watches a camera for a few seconds, and says what it sends."""

import time

import numpy as np

from gecko_core import urls
from gecko_core.api.camera import CameraSpec
from gecko_core.api.credentials import Credentials
from gecko_core.api.query import Rate
from gecko_core.errors import GeckoError
from gecko_edge.counters import Counters
from gecko_edge.ingest.decoder import LazyDecoder
from gecko_edge.ingest.faults import SourceError
from gecko_edge.ingest.source import open_source

_LARGE_PIXELS = 1920 * 1080
_ADVICE = {
    "Unauthorized": "Check the user name and password. In a Secret they are not URL-encoded.",
    "PathNotFound": "Check the path. A camera's manual or its ONVIF settings give it.",
    "ConnectionRefused": "Check the port, and that RTSP is switched on in the camera.",
    "UntrustedCertificate": "--insecure shows whether that is the only obstacle.",
    "Stalled": "A firewall may drop the video. Try the other --transport.",
    "Refused": "Close its other viewers, and try again.",
}


def probe_camera(spec: CameraSpec, credentials: Credentials | None, seconds: float) -> str:
    began_s, counters = time.monotonic(), Counters()
    times_s, keys_s, total_bytes, frame, first_s = [], [], 0, None, 0.0
    try:
        with open_source(spec, credentials, time.time) as source:
            decoder, codec = LazyDecoder(source, counters), source.stream.codec_context.name
            for packet in source.packets():
                times_s.append(packet.time_s)
                keys_s += [packet.time_s] * packet.is_key
                total_bytes += packet.raw.size
                for frame in decoder.feed(packet):  # noqa: B007
                    first_s = first_s or time.monotonic() - began_s
                if packet.time_s >= times_s[0] + seconds:
                    break
            frame = frame or next(iter(decoder.feed(None)), None)
        if not frame:
            raise SourceError("NotVideo", "none of its frames can be decoded")
    except SourceError as error:
        advice = _ADVICE.get(error.fault.reason, "")
        raise GeckoError(
            f"{urls.printable(spec.url)}: {error.fault.reason}: {error}. {advice}".strip()
        ) from None
    span_s, (width, height) = max(float(np.ptp(times_s)), 1e-3), frame.size
    key_s = float(np.diff(keys_s).max()) if keys_s[1:] else None
    facts = {
        "Video": f"{codec}, {width}x{height}",
        "Rate": f"{(len(times_s) - 1) / span_s:.1f} fps, {8e-6 * total_bytes / span_s:.2f} Mbit/s",
        "Keyframes": f"every {key_s:.1f} s" if key_s else f"over {span_s:.0f} s apart",
        "First frame": f"after {first_s:.1f} s",
        "Damaged": f"{counters.damaged} of {len(times_s)} packets",
    }
    if source.warning:
        facts["Warning"] = source.warning.message
    slow_keys, large = (
        (key_s or span_s) > Rate().wake_within_seconds,
        width * height > _LARGE_PIXELS,
    )
    notes = {
        "Set a keyframe interval of 2 s or less: an idle scene then costs least.": slow_keys,
        "This is costly to decode: give it as clips.url, and a smaller stream as url.": large,
        "Packets are lost on the way. Use TCP, or lower the bit rate.": counters.damaged > 0,
        "Many browsers cannot play this codec, so clips will be downloads.": codec != "h264",
    }
    return "\n".join(
        [
            *(f"{name:<13}{value}" for name, value in facts.items()),
            *(f"- {note}" for note, holds in notes.items() if holds),
        ]
    )
