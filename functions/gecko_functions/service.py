"""Answers the planner's requests, whether they came over HTTP or from the same process.

torch takes seconds to import, so it is left until a request needs it.
"""

import logging
import time
from functools import cached_property
from typing import TYPE_CHECKING

from gecko_core.errors import GeckoError, ModelError
from gecko_core.messages import Message
from gecko_core.protocol.calls import (
    AuditRequest,
    CatalogRequest,
    Request,
    RetrainRequest,
    SelectRequest,
)
from gecko_core.storage.zoo.records import BY_DECISION
from gecko_functions.model_cache import ModelCache
from gecko_functions.retraining.auditing import audit
from gecko_functions.selection.selector import Selector
from gecko_functions.upkeep import retention

if TYPE_CHECKING:
    from gecko_functions.threads import TorchThreads

_RETRY_EMBEDDING_S = 3600.0

log = logging.getLogger(__name__)


class Functions:
    def __init__(self, models: ModelCache) -> None:
        self._models, self._selector = models, Selector(models.zoo, models.scenes)
        self._retry_embedding_s = float("-inf")

    def answer(self, request: Request) -> Message:
        match request:
            case SelectRequest():
                return self._selector.select(request)
            case RetrainRequest():
                from gecko_functions.retraining.driver import retrain

                self._check_gpu()
                self._try_embedding()
                self._threads.fit()
                return retrain(self._models, request)
            case AuditRequest():
                self._check_gpu()
                self._threads.fit()
                return audit(self._models, request)
            case CatalogRequest():
                retention.prune_frames(self._models.zoo, time.time())
                for name, stage in request.decisions.items():
                    if self._models.zoo.model(name):
                        self._models.zoo.set_stage(name, stage, BY_DECISION)
                return self._models.zoo.catalog()
        raise TypeError(request)

    @cached_property
    def _threads(self) -> "TorchThreads":
        from gecko_functions.threads import TorchThreads

        return TorchThreads()

    def _check_gpu(self) -> None:
        """torch would use the CPU without a word, while the pod holds a GPU that others could use."""
        if not self._models.settings.needs_gpu:
            return
        import torch

        if not torch.cuda.is_available():
            built = f"CUDA {torch.version.cuda}" if torch.version.cuda else "the CPU alone"
            raise GeckoError(
                f"a GPU was asked for, but torch, which is built for {built}, finds none; "
                "check functions.retrain.runtimeClassName and the node's driver"
            )

    def _try_embedding(self) -> None:
        """Before the zoo's first scene, which is when an embedding is first of use."""
        from gecko_functions.upkeep.embedding import ensure_embedding

        if time.monotonic() >= self._retry_embedding_s:
            try:
                ensure_embedding(self._models.zoo, self._models.settings.embedding_model)
            except ModelError as error:
                log.warning("%s; scenes are told apart by the other three features", error)
                self._retry_embedding_s = time.monotonic() + _RETRY_EMBEDDING_S
