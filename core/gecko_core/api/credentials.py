"""The user name, password and keys that a Secret holds for a camera or a sink."""

import base64
from typing import Any

from pydantic import Field

from gecko_core.messages import Message


class Credentials(Message):
    username: str = Field(repr=False)
    password: str = Field(repr=False)
    token: str = Field(default="", repr=False)
    signing_key: str = Field(default="", repr=False)


def credentials_of(secret: dict[str, Any]) -> Credentials:
    values = {
        key: base64.b64decode(text).decode() for key, text in (secret.get("data") or {}).items()
    }
    values |= secret.get("stringData") or {}
    # `echo password | base64` and `--from-file` leave a newline that no camera expects.
    keys = {
        "username": "username",
        "password": "password",
        "token": "token",
        "signing_key": "signingKey",
    }
    return Credentials(**{name: values.get(key, "").rstrip("\r\n") for name, key in keys.items()})
