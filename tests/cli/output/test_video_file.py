import av
import numpy as np

from gecko_cli.output.video_file import write_video
from tests.harness import media
from tests.harness.engines import run_file


def test_masked_areas_are_black_in_a_video_of_the_true_shape(detector, tmp_path):
    white = [np.full((96, 64, 3), 255, np.uint8)] * 5
    left = {"name": "left", "points": [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]}
    rig = run_file(detector, media.write(tmp_path / "a.mp4", white, pixel_aspect=2), masks=[left])
    write_video(tmp_path / "out.mp4", rig.recorder.recordings[0])
    with av.open(tmp_path / "out.mp4") as video:
        frames = np.array([each.to_ndarray(format="bgr24") for each in video.decode(video=0)])
    assert frames.shape == (5, 96, 128, 3)
    assert frames[:, :, :60].max() < 10 and frames[:, :, 70:].min() > 240
