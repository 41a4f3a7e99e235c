"""Makes test videos out of the shared footage."""

import itertools
import struct
from fractions import Fraction

import av
import cv2
import numpy as np

from tests.harness import data


def read(name, count, size=None, start=0):
    with av.open(data.clip(name)) as container:
        frames = itertools.islice(container.decode(video=0), start, start + count)
        images = [frame.to_ndarray(format="bgr24") for frame in frames]
    return (
        [cv2.resize(image, size, interpolation=cv2.INTER_AREA) for image in images]
        if size
        else images
    )


def write(
    path,
    images,
    fps=10,
    *,
    codec="libx264",
    gop=10,
    b_frames=0,
    times=None,
    pix_fmt="yuv420p",
    rotation=0,
    crf=20,
    pixel_aspect=None,
):
    images = iter(images)
    first = next(images)
    options = {
        "g": str(gop),
        "bf": str(b_frames),
        "crf": str(crf),
        "preset": "superfast" if codec == "libx265" else "veryfast",
    }
    if codec == "libx264":
        options["x264-params"] = "scenecut=0:b-adapt=0"
    if codec == "libx265":
        options["x265-params"] = f"log-level=none:keyint={gop}:bframes={b_frames}:scenecut=0"
    with av.open(path, "w") as container:
        stream = container.add_stream(
            codec, fps, options if codec.startswith("libx") else {"b": "4M"}
        )
        stream.height, stream.width = first.shape[:2]
        stream.pix_fmt = pix_fmt
        tick = Fraction(1, 1000 if times else fps)
        stream.codec_context.time_base = tick
        if pixel_aspect:
            stream.codec_context.sample_aspect_ratio = Fraction(pixel_aspect)
        if rotation:
            stream.set_display_rotation(rotation)
        for index, image in enumerate(itertools.chain([first], images)):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "bgr24")
            frame.pts, frame.time_base = round(times[index] * 1000) if times else index, tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def remux(source, target, edit=None, options=None):
    """Copies the packets. `edit(index, packet)` gives each one's replacement, or None to drop it."""
    with av.open(source) as reader, av.open(target, "w", options=options) as writer:
        stream = writer.add_stream_from_template(reader.streams.video[0])
        for index, packet in enumerate(each for each in reader.demux(video=0) if each.size):
            if (packet := edit(index, packet) if edit else packet) is not None:
                packet.stream = stream
                writer.mux(packet)
    return target


def numbered(count, size=(64, 48)):
    """Plain grey pictures, which `number_of` tells apart."""
    return [np.full((size[1], size[0], 3), 20 + 5 * (n % 45), np.uint8) for n in range(count)]


def number_of(image):
    return round((image.mean() - 20) / 5)


def payloads(path):
    with av.open(path) as container:
        return [(bytes(each), each.is_keyframe) for each in container.demux(video=0) if each.size]


def as_dav(raw_h264, target, times):
    """Dahua's export format, as FFmpeg's demuxer reads it: each frame bears the time of day."""
    extension = bytes([0x81, 0, 8, 10])  # H.264, at 10 fps
    with target.open("wb") as file:
        for number, (content, is_key) in enumerate(payloads(raw_h264)):
            length, (minute, second) = 36 + len(content), divmod(int(times[number]), 60)
            date = 24 << 26 | 1 << 22 | 1 << 17 | minute << 6 | second
            kind, millisecond = 0xFD if is_key else 0xFC, round(times[number] * 1000) % 65536
            head = struct.pack("<4sB3xIIIHBx", b"DHAV", kind, number, length, date, millisecond, 4)
            file.write(head + extension + content + b"dhav" + struct.pack("<I", length))
    return target


def with_noise(images, sigma=3):
    """As a sensor adds it: afresh in each frame."""
    random = np.random.default_rng(0)
    noise = random.normal(0, sigma, (1200, 1400, 1)).round().astype(np.int16)
    for image in images:
        y, x = random.integers(0, 400, 2)
        yield (
            (image + noise[y : y + image.shape[0], x : x + image.shape[1]])
            .clip(0, 255)
            .astype(np.uint8)
        )


def room():
    """From intel-room: an empty stretch, and three seconds in which a person is in view."""
    images = read("intel-room", 100)
    return images[:10], images[70:100]
