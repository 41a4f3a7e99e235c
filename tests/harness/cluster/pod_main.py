"""The model pod, with its clock set off by $SKEW_S and each frame that it answers for logged."""

import os
import time

from gecko_edge.__main__ import main
from gecko_edge.analysis.analyser import Analyser
from tests.harness.parade import frame_number

if __name__ == "__main__":
    true_time, observe = time.time, Analyser.observe
    time.time = lambda: true_time() + float(os.environ["SKEW_S"])

    def logged(analyser, seen):
        camera = analyser._stream.camera.name
        line = f"frame {camera} {analyser.epoch} {frame_number(seen.image)} {true_time()}\n"
        os.write(1, line.encode())  # in one piece, as several threads log
        return observe(analyser, seen)

    Analyser.observe = logged
    main()
