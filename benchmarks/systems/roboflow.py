"""Roboflow's multi-stream pipeline around the stock model, dropping to 5 fps at each source."""

import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from benchmarks.systems.common import FPS, StockModel, journal, read_plan


def main() -> None:
    os.environ["ENABLE_FRAME_DROP_ON_VIDEO_FILE_RATE_LIMITING"] = "True"
    from streamvision.stream.pipeline import InferencePipeline

    plan = read_plan()
    model, pool = StockModel(plan["model"]), ThreadPoolExecutor(os.cpu_count())

    def analyse(frame: Any) -> None:
        camera = plan["cameras"][frame.source_id]
        boxes, _ = model.detect(frame.image, camera["columns"])
        journal(camera["name"], frame.frame_id - 1, frame.frame_timestamp.timestamp(), boxes)

    pipeline = InferencePipeline.init_with_custom_logic(
        [camera["url"] for camera in plan["cameras"]],
        on_video_frame=lambda frames: [{} for _ in pool.map(analyse, frames)],
        max_fps=FPS,
        batch_collection_timeout=0.02,
    )
    pipeline.start()
    pipeline.join()


if __name__ == "__main__":
    main()
