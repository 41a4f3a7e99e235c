"""Decodes every frame, and does nothing else."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import av


def decode(url: str) -> None:
    with av.open(url, options={"rtsp_transport": "tcp"}) as container:
        container.streams.video[0].thread_count = 1
        for _ in container.decode(video=0):
            pass


if __name__ == "__main__":
    urls = [camera["url"] for camera in json.loads(Path(sys.argv[1]).read_bytes())["cameras"]]
    list(ThreadPoolExecutor(len(urls)).map(decode, urls))
