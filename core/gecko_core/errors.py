"""Errors that are shown to people: one line that names the cause, with no traceback and no password."""

import re

from gecko_core.messages import Fault

HIDDEN = "***"
# A password may hold spaces and any punctuation, so all is hidden up to the line's last "@".
_LOGIN = re.compile(r"(?<!\S)(?:(?P<kept>['\"(]?\w+://)|(?=\S*?(?::\S|//)))[^\n]*@(?!sha256:)")
_NOT_A_PORT = re.compile(r"(?P<kept>://)[^\s/:\[]+:(?!(?:\d{1,5}|PORT)(?:[/?#]|\W*(?!\S))|\s|$)\S+")
_SECRET_PARAMETER = re.compile(
    r"(?P<kept>[?&;/_-][a-z]{0,12}(?:pass(?:word|wd)?|pwd?|token|key|secret|auth|sig(?:nature)?)=)\S+",
    re.IGNORECASE,
)


def redact(text: str) -> str:
    """Hides whatever may be a password in an address, however that is mistyped.

    Errors and logs all pass through here. In doubt it hides too much.
    """
    if "@" in text:
        text = _LOGIN.sub(rf"\g<kept>{HIDDEN}@", text)
    for pattern in _NOT_A_PORT, _SECRET_PARAMETER:
        text = pattern.sub(rf"\g<kept>{HIDDEN}", text)
    return text


class GeckoError(Exception):
    """A source, a model or the run failed."""

    def __str__(self) -> str:
        return redact(super().__str__())


class InvalidInputError(GeckoError):
    """A command, a label or a manifest is wrong, so trying again cannot help."""


class ModelError(GeckoError):
    """Weights are damaged, or are not a detector that Gecko can run."""


class CannotLearnError(ModelError):
    """The golden model lacks a class, or the parent cannot be trained. Trying again cannot help."""


class WeightsUnavailableError(ModelError):
    """Weights could not be fetched."""


class StoreError(GeckoError):
    """A bucket or a folder cannot be reached, read or written."""

    def __init__(self, message: str, cause: str) -> None:
        super().__init__(message)
        self.cause = cause


class FaultError(GeckoError):
    """A failure with a reason that status can show."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.fault = Fault(reason=reason, message=redact(message))
