"""The two large models that know objects by words: one proposes boxes, and one gives a second opinion."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor

from gecko_core.errors import ModelError
from gecko_core.vision.detections import Detections
from gecko_core.vision.detectors import Image
from gecko_core.vision.geometry import Floats

_PROMPT = "a photo of a {}"
_MIN_SCORE = 0.01
_MAX_BOXES = 60
"""Of one class in one frame."""
_NMS_IOU = 0.4
_KEPT_PHRASES = 1024


class _Pretrained:
    def __init__(self, name: str, family: str, tokenizer: Any, kind: Any) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            if not (found := transformers.AutoConfig.from_pretrained(name).model_type).startswith(
                family
            ):
                raise ValueError(f"it is of the type {found}, and not {family}")
            self._processor = transformers.AutoImageProcessor.from_pretrained(name)
            self._tokenizer = tokenizer.from_pretrained(name)
            model = kind.from_pretrained(name, use_safetensors=True)
        except (OSError, ValueError) as error:
            raise ModelError(f"model {name}: {str(error).splitlines()[0]}") from None
        self._model = model.to("cuda" if torch.cuda.is_available() else "cpu").eval()
        self._model.requires_grad_(False)

    def _pixels(self, images: Sequence[Image]) -> Any:
        rgb = [np.ascontiguousarray(each[..., ::-1]) for each in images]
        inputs = self._processor(images=rgb, return_tensors="pt", input_data_format="channels_last")
        return inputs.to(self._model.device)

    def _tokens(self, phrases: Sequence[str]) -> Any:
        tokens = self._tokenizer(
            [_PROMPT.format(each) for each in phrases],
            padding="max_length",
            truncation=True,
            max_length=self._model.config.text_config.max_position_embeddings,
            return_tensors="pt",
        )
        return tokens.to(self._model.device)


class Teacher(_Pretrained):
    """An open-vocabulary detector of the OWL-ViT kind."""

    def __init__(self, name: str) -> None:
        kind = transformers.AutoModelForZeroShotObjectDetection
        super().__init__(name, "owl", transformers.AutoTokenizer, kind)

    def propose(self, image: Image, phrases: dict[str, str]) -> Detections:
        """`phrases` are by class. The scores are raw, and most of the boxes are wrong."""
        outputs = self._model(**self._pixels([image]), **self._tokens(list(phrases.values())))
        centres, sides = np.hsplit(outputs.pred_boxes[0].cpu().numpy(), 2)
        boxes = np.hstack([centres - sides / 2, centres + sides / 2])
        if getattr(self._processor, "do_pad", False):  # OWLv2 pads the picture to a square
            boxes = boxes * max(image.shape[:2]) / (image.shape[1::-1] * 2)
        found = []
        for name, scores in zip(phrases, outputs.logits[0].sigmoid().T.cpu().numpy(), strict=True):
            every = Detections(boxes.clip(0, 1), scores, np.full(len(boxes), name))
            ranked = every[scores >= _MIN_SCORE].without_overlaps(_NMS_IOU)
            found.append(ranked[np.arange(len(ranked)) < _MAX_BOXES])
        return Detections.joined(found)


class Verifier(_Pretrained):
    """A model of the SigLIP kind, which scores how well a phrase fits a picture."""

    def __init__(self, name: str) -> None:
        super().__init__(
            name, "siglip", transformers.PreTrainedTokenizerFast, transformers.AutoModel
        )
        self._phrase = lru_cache(_KEPT_PHRASES)(self._embed_phrase)

    def fits(self, crops: Sequence[Image], phrases: Sequence[str]) -> Floats:
        """`(crops, phrases)`: logits, of which only the differences within a row matter."""
        pictures = _unit(self._model.get_image_features(**self._pixels(crops)).pooler_output)
        texts = torch.cat([self._phrase(each) for each in phrases])
        logits: Floats = (self._model.logit_scale.exp() * pictures @ texts.T).cpu().numpy()
        return logits

    def _embed_phrase(self, phrase: str) -> Tensor:
        ids = self._tokens([phrase]).input_ids
        return _unit(self._model.get_text_features(input_ids=ids).pooler_output)


def _unit(vectors: Tensor) -> Tensor:
    return torch.nn.functional.normalize(vectors, dim=-1)
