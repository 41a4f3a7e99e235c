"""A recorder's consecutive files as one video, joined by FFmpeg's concat demuxer."""

import io
from collections.abc import Callable, Sequence
from pathlib import Path

import av
from av.container import InputContainer

from gecko_edge.ingest.addresses import file_address, unsupported
from gecko_edge.ingest.faults import SourceError

SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".ts", ".mts", ".flv", ".avi", ".dav")


def joined(
    paths: Sequence[Path], open_file: Callable[[str], InputContainer], options: dict[str, str]
) -> InputContainer:
    """Each file is checked first, so that a bad one is named before any is analysed."""
    script, first = ["ffconcat version 1.0"], None
    for path in paths:
        try:
            with open_file(address := file_address(path.absolute())) as container:
                form, duration_s = _form(container)
            if form != (first := first or form):
                raise unsupported(f"it is {form}, and the first file is {first}")
            if not address.isprintable():
                raise unsupported("its path holds a control character")
        except SourceError as error:
            raise SourceError(error.fault.reason, f"{path.name!r}: {error}") from None
        quoted = address.replace("'", r"'\''")
        script += [f"file '{quoted}'", *([f"duration {duration_s:.6f}"] if duration_s else [])]
    own = {"safe": "0", "protocol_whitelist": "file"}
    return av.open(io.BytesIO("\n".join(script).encode()), "r", "concat", options | own)


def _form(container: InputContainer) -> tuple[str, float | None]:
    """What one decoder needs to be the same in every file, and the video's length."""
    if not container.streams.video or not (video := container.streams.video[0]).codec_context:
        raise SourceError("NotVideo", "it holds no video")
    form = f"{video.codec_context.name} at {video.width}x{video.height} in stream {video.index}"
    if video.duration and video.time_base:
        return form, float(video.duration * video.time_base)
    return form, container.duration and container.duration / av.time_base
