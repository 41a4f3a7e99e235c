"""The base of what components send to each other, and store."""

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel


class Message(BaseModel):
    """Unknown fields are ignored, as versions differ during an upgrade."""

    model_config = ConfigDict(
        frozen=True, hide_input_in_errors=True, ser_json_bytes="base64", val_json_bytes="base64"
    )


class Public(Message):
    """What users read, which is in camelCase like the resources."""

    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True
    )


class Fault(Message):
    """Why something does not work. The message is safe to show."""

    reason: str
    message: str
