"""Decides what the model sees of a stream's frame, and makes its answers those for the whole frame."""

from collections.abc import Collection, Sequence

from gecko_core.api.query import Rate
from gecko_core.vision.detections import Detections
from gecko_core.vision.detectors import Detector, Image
from gecko_edge.analysis.masks import black_out
from gecko_edge.ingest.frames import Frame
from gecko_edge.runtime.pictures import Pictures
from gecko_edge.sampling.cropping import Cropper, Crops


class ModelInput:
    """A stream's frames are analysed one after another, so each `images` is followed by its `joined`."""

    def __init__(self, pictures: Pictures) -> None:
        self._pictures, self._cropper = pictures, Cropper()
        self._question: object = None
        self._whole: list[Image] = []
        self._crops: Crops | None = None

    def images(
        self, frame: Frame, detector: Detector, labels: Collection[str], rate: Rate
    ) -> list[Image]:
        """Blurring must miss nobody, so a camera that blurs is always analysed whole."""
        camera = self._pictures.camera
        self._whole, self._crops = self._pictures.for_model(frame, detector.input_px), None
        picture, *tiles = self._whole
        always_whole = camera.blur or rate.skipping == "AIMD" or rate.min_fps >= rate.max_fps
        if tiles or always_whole or not detector.resizes:
            self._question = None
            return self._whole
        if (question := (detector, labels)) != self._question:
            self._question, self._cropper = question, Cropper()
        masked = black_out(picture, camera.masks)
        self._crops = self._cropper.cut(frame.time_s, picture, masked, rate.min_fps)
        return self._crops.images

    def joined(self, answers: Sequence[Detections]) -> tuple[list[Image], Sequence[Detections]]:
        """The frame's whole picture and tiles, with the objects in each."""
        return self._whole, [self._cropper.join(self._crops, answers)] if self._crops else answers
