"""The zoo of a data directory, with the functions in this process."""

import os
from pathlib import Path

from gecko_cli.extras import NotInstalledError
from gecko_cli.local.models import ModelChoice, cache_folder, golden_name
from gecko_core.api.model import EdgeModel, EdgeModelStatus
from gecko_core.messages import Message
from gecko_core.planner.learning.catalog import edge_model
from gecko_core.protocol.calls import Request
from gecko_core.storage.zoo import Zoo
from gecko_edge.learning.client import LearningClient
from gecko_functions.model_cache import ModelCache
from gecko_functions.service import Functions
from gecko_functions.settings import (
    EMBEDDING_MODEL,
    TEACHER_MODEL,
    VERIFIER_MODEL,
    FunctionSettings,
)
from gecko_functions.training.recipe import Recipe

_STEP_S = 10.0  # the most that an interruption loses


class LocalZoo:
    def __init__(self, data_dir: Path, choice: ModelChoice, recipe: Recipe | None = None) -> None:
        """With a `recipe`, files are mined too. Otherwise only live cameras are."""
        self.zoo = Zoo.under(data_dir)
        self.learning_client = LearningClient(
            self.zoo.store.uri(""), cache_folder(), mines_files=recipe is not None
        )
        settings = FunctionSettings(
            golden_model=golden_name(),
            embedding_model=os.environ.get("GECKO_EMBEDDING_MODEL", EMBEDDING_MODEL),
            recipe=recipe or Recipe(),
            step_s=_STEP_S,
            teacher_model=os.environ.get("GECKO_TEACHER_MODEL", TEACHER_MODEL),
            verifier_model=os.environ.get("GECKO_VERIFIER_MODEL", VERIFIER_MODEL),
        )
        self._functions = Functions(ModelCache(self.zoo, cache_folder(), settings, choice.locate))

    def models(self) -> dict[str, EdgeModel]:
        """As the planner would make them from the catalog."""
        return {
            entry.record.name: edge_model(entry).model_copy(
                update={"status": EdgeModelStatus(stage=entry.record.stage)}
            )
            for entry in self.zoo.catalog().models
        }

    def answer(self, request: Request) -> Message:
        try:
            return self._functions.answer(request)
        except ModuleNotFoundError as error:
            raise NotInstalledError.explaining(error) from None
