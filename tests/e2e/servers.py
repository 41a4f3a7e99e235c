"""Cameras and S3 for a cluster's pods: `python -m tests.e2e.servers FOLDER ADDRESS CLIP...`."""

import json
import signal
import sys
from contextlib import ExitStack
from pathlib import Path

from tests.harness import data
from tests.harness.processes import Process, eventually, listening
from tests.harness.servers import cameras, s3

RTSP_PORT, S3_PORT = 8554, 8333


def main(folder, address, clips):
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    (folder / "mediamtx.yml").write_text(json.dumps(cameras.config(address, RTSP_PORT)))
    with ExitStack() as stack:
        stack.callback(
            Process([data.tool("mediamtx"), folder / "mediamtx.yml"], folder / "rtsp.log").kill
        )
        stack.callback(Process(s3.weed_command(folder, address, S3_PORT), folder / "s3.log").kill)
        eventually(lambda: listening(RTSP_PORT, address))
        for clip in clips:
            cameras.Feed(clip, f"rtsp://{address}:{RTSP_PORT}/{clip.stem}")
        s3.put(f"http://{address}:{S3_PORT}", "yolox_nano.onnx", data.model().read_bytes())
        (folder / "ready").touch()
        signal.pause()


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], map(Path, sys.argv[3:]))
