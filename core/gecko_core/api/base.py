"""What every resource is made of: camelCase fields, checks, metadata and kstatus conditions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel
from typing_extensions import Self

from gecko_core.names import API_VERSION

DNS_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
ObjectName = Annotated[str, Field(pattern=rf"^{DNS_LABEL}(\.{DNS_LABEL})*$", max_length=253)]
ShortName = Annotated[str, Field(pattern=f"^{DNS_LABEL}$", max_length=63)]
BY_NAME: dict[str, Any] = {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]}


def names_differ(items: tuple[Any, ...]) -> tuple[Any, ...]:
    """For a list that is `BY_NAME`, of which the API server knows this already."""
    if len({each.name for each in items}) < len(items):
        raise ValueError("Duplicate name")
    return items


@dataclass(frozen=True)
class Check:
    """One constraint, in CEL for the API server and in Python for manifests read from files."""

    message: str
    cel: str
    holds: Callable[[Any], object]


class ApiModel(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        hide_input_in_errors=True,
    )
    checks: ClassVar[tuple[Check, ...]] = ()

    @model_validator(mode="after")
    def _run_checks(self) -> Self:
        for check in self.checks:
            if not check.holds(self):
                raise ValueError(check.message)
        return self

    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: Any, handler: Any) -> Any:
        schema = handler(core_schema)
        if cls.checks:
            rules = [{"rule": check.cel, "message": check.message} for check in cls.checks]
            handler.resolve_ref_schema(schema)["x-kubernetes-validations"] = rules
        return schema

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)


class Key(NamedTuple):
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


class ObjectMeta(ApiModel):
    name: ObjectName
    namespace: ShortName = "default"
    labels: dict[str, str] = {}
    uid: str = ""
    generation: int = 1
    resource_version: str = ""

    @model_validator(mode="before")
    @classmethod
    def _keep_what_gecko_reads(cls, data: Any) -> Any:
        unread = {
            "annotations", "creationTimestamp", "deletionGracePeriodSeconds", "deletionTimestamp",
            "finalizers", "generateName", "managedFields", "ownerReferences", "selfLink",
        }  # fmt: skip
        if not isinstance(data, dict):
            return data
        kept = {
            key: value for key, value in data.items() if key not in unread and value is not None
        }
        if kept.get("namespace") == "":
            del kept["namespace"]
        if isinstance(labels := kept.get("labels"), dict):  # as the API server stores `key:`
            kept["labels"] = {key: "" if value is None else value for key, value in labels.items()}
        return kept


class Condition(ApiModel):
    """One aspect of a resource's state."""

    type: str
    """Ready, Reconciling (waiting will help) or Stalled (someone has to act)."""
    status: Literal["True", "False", "Unknown"]
    """Whether the condition holds."""
    reason: str
    """The cause, as a stable word that scripts can match."""
    message: str
    """The cause, for people."""
    observed_generation: int
    """The generation of the spec that this condition describes."""
    last_transition_time: str = Field(json_schema_extra={"format": "date-time"})
    """When the status last changed."""


class Status(ApiModel):
    observed_generation: int = -1
    """The generation of the spec that this status describes; -1 until the operator has seen it."""
    conditions: tuple[Condition, ...] = Field(
        default=(),
        json_schema_extra={"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["type"]},
    )
    """Ready always; Reconciling or Stalled beside it while it is false."""

    @property
    def ready(self) -> Condition | None:
        return next((each for each in self.conditions if each.type == "Ready"), None)


class Column(NamedTuple):
    """A column of `kubectl get`."""

    name: str
    path: str
    type: str = "string"


class Resource(ApiModel):
    plural: ClassVar[str]
    short_name: ClassVar[str]
    columns: ClassVar[tuple[Column, ...]]
    namespaced: ClassVar[bool] = True

    api_version: Literal["gecko.video/v1alpha1"] = API_VERSION  # type: ignore[assignment]
    metadata: ObjectMeta

    @property
    def name(self) -> str:
        return self.metadata.name

    @property
    def key(self) -> Key:
        return Key(self.metadata.namespace, self.metadata.name)
