"""What the processes of a timed run write down. Every packet carries its frame's number."""

import os
import re
from pathlib import Path

import av
from pydantic import BaseModel

from gecko_core.vision.geometry import Box

_SEI_UUID = b"gecko-evaluation"


class Entry(BaseModel):
    camera: str
    frame: int
    at_s: float
    """When the answer was known, or for a frame that was filled in, when it arrived."""
    boxes: list[Box] = []
    analysed: bool = True
    by_golden: bool = False
    """Its boxes are the golden model's, and are looked up when it is scored."""
    uplink_bytes: int = 0
    cloud_s: float = 0


def write(entry: Entry) -> None:
    os.write(1, f"{entry.model_dump_json()}\n".encode())  # in one piece, as several threads write


def read(path: Path) -> list[Entry]:
    return [Entry.model_validate_json(line) for line in path.read_bytes().splitlines()]


def numbered(number: int, packet: av.Packet) -> av.Packet:
    """Puts H.264 user data before the picture: RTSP keeps that, but no timestamp."""
    payload = b"%s%06d" % (_SEI_UUID, number)
    unit = bytes([6, 5, len(payload), *payload, 0x80])
    marked = av.Packet(len(unit).to_bytes(4, "big") + unit + bytes(packet))
    marked.time_base, marked.is_keyframe = packet.time_base, packet.is_keyframe
    return marked


def number_of(packet: av.Packet) -> int:
    found = re.search(_SEI_UUID + rb"(\d{6})", packet)
    assert found, "the packet has no number"
    return int(found[1])
