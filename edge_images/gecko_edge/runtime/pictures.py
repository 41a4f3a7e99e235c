"""Makes the pictures that a stream needs from a frame, and reads the model's answers to them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import partial

import numpy as np

from gecko_core.api.camera import CameraSpec
from gecko_core.vision.detections import Detections
from gecko_core.vision.detectors import Image
from gecko_core.vision.geometry import Floats
from gecko_edge.analysis import tiles
from gecko_edge.analysis.analyser import Observation
from gecko_edge.analysis.masks import black_out, unmasked
from gecko_edge.ingest.frames import Frame, Scaler
from gecko_edge.media.blurring import BlurMemory, blurred, brought_up_to_date
from gecko_edge.media.shots import Shots, view_of_frame
from gecko_edge.media.snapshots import SNAPSHOT_PX

_REMEMBERED_FRAMES = 128  # more than a takeover replays


class Pictures:
    def __init__(self, camera: CameraSpec) -> None:
        self.camera = camera
        self._scalers: defaultdict[str, Scaler] = defaultdict(Scaler)
        self._memory = BlurMemory()
        self._to_blur: dict[float, Floats] = {}
        """By the time of an analysed frame. Any other frame is blurred all over."""

    def configure(self, camera: CameraSpec) -> None:
        if camera.blur != self.camera.blur:
            self._to_blur = {}
        self.camera = camera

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
        masks = self.camera.masks
        objects = unmasked(_merged(frame, found, labels), masks)
        image = black_out(images[0], masks)
        return Observation(frame.time_s, objects, image, frame.size, frame.damaged, not labels)

    def note_blurred(
        self, frame: Frame, found: Sequence[Detections], labels: Collection[str]
    ) -> None:
        """Takes the answers of a model that was asked for the classes to blur. Any score will do."""
        boxes, (width, height) = _merged(frame, found, labels).boxes, frame.size
        self._to_blur[frame.time_s] = self._memory.areas(frame.time_s, boxes, width / height)
        if len(self._to_blur) > _REMEMBERED_FRAMES:
            del self._to_blur[next(iter(self._to_blur))]

    def to_blur(self, time_s: float) -> Floats | None:
        return self._to_blur.get(time_s)

    def snapshot(self, frame: Frame, longer_px: int = SNAPSHOT_PX) -> Image:
        """A picture that may leave the pod, so it is masked and blurred."""
        image = self._scalers[f"{longer_px} px"].image(
            frame, _side_px(self.camera, frame, longer_px)
        )
        return self._concealed(image, frame.time_s)

    def shots(self, frame: Frame) -> Shots:
        snapshot = partial(self.snapshot, frame)
        if self.camera.blur:
            return Shots.of_snapshot(snapshot)
        return Shots(snapshot, partial(view_of_frame, frame, self.camera.masks))

    def replayed(self, seen: Observation) -> Image:
        """The snapshot of a frame of which only the model's input is left."""
        return self._concealed(seen.image, seen.time_s)

    def _concealed(self, image: Image, time_s: float) -> Image:
        masks = self.camera.masks
        image = black_out(image, masks)
        return black_out(blurred(image, self.to_blur(time_s)), masks) if self.camera.blur else image


class LivePictures:
    """It has scalers of its own, as it works on another thread than `Pictures`."""

    def __init__(self) -> None:
        self._scalers: defaultdict[int, Scaler] = defaultdict(Scaler)

    def picture(
        self,
        camera: CameraSpec,
        frame: Frame,
        longer_px: int,
        analysed: Frame | None,
        to_blur: Floats | None,
    ) -> Image:
        """`to_blur` is of the last `analysed` frame."""
        if not camera.blur:
            return self._masked(camera, frame, longer_px)
        before, now = (self._masked(camera, each, longer_px) for each in (analysed or frame, frame))
        return black_out(brought_up_to_date(before, to_blur, now), camera.masks)

    def _masked(self, camera: CameraSpec, frame: Frame, longer_px: int) -> Image:
        image = self._scalers[longer_px].image(frame, _side_px(camera, frame, longer_px))
        return black_out(image, camera.masks)


def _side_px(camera: CameraSpec, frame: Frame, wanted_px: int) -> int:
    """With blur, a large picture would show people who are too small for the model to find."""
    return min(wanted_px, max(frame.size), SNAPSHOT_PX if camera.blur else wanted_px)


def _merged(frame: Frame, found: Sequence[Detections], labels: Collection[str]) -> Detections:
    whole, *parts = found
    merged = tiles.merge(whole, parts, tiles.grid_of(frame.size, len(parts))) if parts else whole
    return merged[np.isin(merged.labels, list(labels))]
