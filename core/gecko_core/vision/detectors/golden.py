"""The golden model (§III-D): any object detector that transformers loads. Slow, but right."""

from collections.abc import Collection, Sequence
from itertools import pairwise

import numpy as np
import torch
import transformers

from gecko_core.errors import ModelError
from gecko_core.vision.detections import Detections
from gecko_core.vision.detectors import Image

# DETR's scores run high: it is wrong about as often at 0.8 as YOLOX is at 0.3.
MIN_SCORE = 0.8
_NMS_IOU = 0.6


class GoldenDetector:
    input_px = 1066
    workers = max_batch = 1
    resizes = False
    warning = None

    def __init__(self, name: str) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.provider = "CUDA" if torch.cuda.is_available() else "CPU"
        try:
            self._processor = transformers.AutoImageProcessor.from_pretrained(name)
            model = transformers.AutoModelForObjectDetection.from_pretrained(
                name, use_safetensors=True
            )
        except (OSError, ValueError) as error:
            raise ModelError(f"golden model {name}: {str(error).splitlines()[0]}") from None
        _fold_frozen_norms(model)
        self._model = model.to(self.provider.lower()).to(memory_format=torch.channels_last).eval()
        self._names: dict[int, str] = model.config.id2label
        self.classes = tuple(label for label in self._names.values() if label != "N/A")

    def detect(self, images: Sequence[Image], labels: Collection[str]) -> list[Detections]:
        with torch.inference_mode():
            return [self._detect(image, labels) for image in images]

    def _detect(self, image: Image, labels: Collection[str]) -> Detections:
        rgb = np.ascontiguousarray(image[..., ::-1])
        inputs = self._processor(images=rgb, return_tensors="pt").to(self._model.device)
        (result,) = self._processor.post_process_object_detection(self._model(**inputs), MIN_SCORE)
        names = np.array([self._names[index] for index in result["labels"].tolist()], np.str_)
        boxes, scores = result["boxes"].cpu().numpy().clip(0, 1), result["scores"].cpu().numpy()
        return Detections(boxes, scores, names)[np.isin(names, list(labels))].without_overlaps(
            _NMS_IOU
        )


def _fold_frozen_norms(model: torch.nn.Module) -> None:
    """DETR's ResNet follows each convolution with a fixed scale and shift, at a quarter of its time."""
    for parent in list(model.modules()):
        for (_, conv), (name, norm) in pairwise(list(parent.named_children())):
            if isinstance(conv, torch.nn.Conv2d) and type(norm).__name__ == "DetrFrozenBatchNorm2d":
                conv.weight, conv.bias = torch.nn.utils.fuse_conv_bn_weights(
                    conv.weight,
                    conv.bias,
                    norm.running_mean,
                    norm.running_var,
                    1e-5,
                    norm.weight,
                    norm.bias,
                )
                setattr(parent, name, torch.nn.Identity())
