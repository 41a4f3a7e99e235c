"""Roboflow's multi-stream pipeline around the stock model, dropping to 5 fps at each source."""

import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from streamvision.stream.pipeline import InferencePipeline

from benchmarks.systems.common import FPS, StockModel, journal, read_plan


class DroppingAtSource(InferencePipeline):
    """Otherwise `max_fps` is divided among the cameras."""

    @classmethod
    def _frame_drop_on_video_file_rate_limiting_enabled(cls) -> bool:
        return True


def main() -> None:
    plan = read_plan()
    model, pool = StockModel(plan["model"]), ThreadPoolExecutor(os.cpu_count())

    def analyse(frame: Any) -> None:
        camera = plan["cameras"][frame.source_id]
        boxes, _ = model.detect(frame.image, camera["columns"])
        journal(camera["name"], frame.frame_id - 1, frame.frame_timestamp.timestamp(), boxes)

    pipeline = DroppingAtSource.init_with_custom_logic(
        [camera["url"] for camera in plan["cameras"]],
        on_video_frame=lambda frames: [{} for _ in pool.map(analyse, frames)],
        max_fps=FPS,
        batch_collection_timeout=0.02,
    )
    pipeline.start()
    pipeline.join()


if __name__ == "__main__":
    main()
