"""Errors that are shown to people: one line that names the cause, and no traceback."""

from gecko_core.messages import Fault


class GeckoError(Exception):
    """A source, a model or the run failed."""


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
        self.fault = Fault(reason=reason, message=message)
