"""Makes the pictures that a stream needs from a frame, and reads the model's answers to them."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from gecko_core.api.camera import CameraSpec
from gecko_core.vision.detections import Detections
from gecko_core.vision.detectors import Image
from gecko_edge.analysis import tiles
from gecko_edge.analysis.analyser import Observation
from gecko_edge.analysis.masks import black_out, unmasked
from gecko_edge.ingest.frames import Frame, Scaler
from gecko_edge.media.snapshots import SNAPSHOT_PX


class Pictures:
    def __init__(self, camera: CameraSpec) -> None:
        self.camera = camera
        self._scalers: defaultdict[str, Scaler] = defaultdict(Scaler)

    def for_model(self, frame: Frame, input_px: int) -> list[Image]:
        """The whole frame, and then its tiles if the camera asks for any or is a panorama."""
        grid = tiles.grid_for(frame.size, self.camera.tiles)
        whole = self._scalers["model"].image(frame, input_px)
        if grid == (1, 1):
            return [whole]
        large = self._scalers["tiles"].image(frame, int(input_px * tiles.span(max(grid))) - 1)
        return [whole, *tiles.cut(large, grid)]

    def observation(
        self,
        frame: Frame,
        images: Sequence[Image],
        found: Sequence[Detections],
        labels: Collection[str],
    ) -> Observation:
        """Joins the answers to `for_model`'s pictures, less masked objects and other classes."""
        whole, *parts = found
        merged = (
            tiles.merge(whole, parts, tiles.grid_of(frame.size, len(parts))) if parts else whole
        )
        masks = self.camera.masks
        objects = unmasked(merged[np.isin(merged.labels, list(labels))], masks)
        image = black_out(images[0], masks)
        return Observation(frame.time_s, objects, image, frame.size, frame.damaged, not labels)

    def snapshot(self, frame: Frame, longer_px: int = SNAPSHOT_PX) -> Image:
        """A picture that may leave the pod, so masked areas are black."""
        image = self._scalers[f"{longer_px} px"].image(frame, min(longer_px, max(frame.size)))
        return black_out(image, self.camera.masks)
