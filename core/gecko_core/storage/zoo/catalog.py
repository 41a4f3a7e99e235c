"""What the zoo offers, as the planner reads it."""

from gecko_core.api.model import Weights
from gecko_core.messages import Message
from gecko_core.storage.zoo.records import Findings, ModelRecord


class CatalogEntry(Message):
    record: ModelRecord
    weights: Weights


class Catalog(Message):
    models: tuple[CatalogEntry, ...] = ()
    embedding: Weights | None = None
    findings: dict[str, Findings] = {}
    """By scope."""
