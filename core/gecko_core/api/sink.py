"""Where a query's events are sent."""

import re
from typing import Literal

from pydantic import Field

from gecko_core.api.base import ApiModel, Check, ShortName
from gecko_core.api.camera import CREDENTIALS_IN_URL, SecretRef, Tls

_NO_CREDENTIALS = Check(
    "url must not hold credentials: put them in a Secret, and set secretRef",
    f"!self.url.matches('{CREDENTIALS_IN_URL}')",
    lambda self: not re.match(CREDENTIALS_IN_URL, self.url),
)


class Webhook(ApiModel):
    url: str = Field(pattern=r"^https?://[^/\s]\S*$", max_length=4096, repr=False)
    """Each event is posted here, as a CloudEvent in structured mode."""

    checks = (_NO_CREDENTIALS,)


class Mqtt(ApiModel):
    url: str = Field(pattern=r"^mqtts?://[^/\s]+/?$", max_length=300, repr=False)
    """The broker, as mqtt://HOST[:PORT] or mqtts://HOST[:PORT]."""
    topic_prefix: str = Field(
        default="gecko", pattern="^[-A-Za-z0-9_.]+(/[-A-Za-z0-9_.]+)*$", max_length=200
    )
    """Events go to PREFIX/NAMESPACE/QUERY/CAMERA/events, at QoS 1."""
    home_assistant: bool = False
    """Announce each camera of the query by Home Assistant's MQTT discovery."""

    checks = (_NO_CREDENTIALS,)


class Sink(ApiModel):
    """One receiver of a query's events."""

    name: ShortName
    """The name that status uses. A sink keeps its backlog as long as it keeps its name."""
    webhook: Webhook | None = None
    """An HTTP receiver."""
    mqtt: Mqtt | None = None
    """An MQTT broker."""
    secret_ref: SecretRef | None = None
    """A Secret with the label gecko.video/credentials=true. Its keys are username and password; or,
    for a webhook, a bearer token; and the signingKey that a webhook's requests are signed with."""
    tls: Tls = Tls()
    """How the receiver's certificate is checked."""

    checks = (
        Check(
            "a sink is either a webhook or mqtt",
            "has(self.webhook) != has(self.mqtt)",
            lambda self: (self.webhook is None) != (self.mqtt is None),
        ),
    )


class SinkStatus(ApiModel):
    """How one sink is doing."""

    name: str
    """The sink's name."""
    healthy: Literal["True", "False", "Unknown"]
    """Whether its last delivery went through."""
    reason: str
    """The cause, as a stable word that scripts can match."""
    message: str
    """The cause, for people."""
