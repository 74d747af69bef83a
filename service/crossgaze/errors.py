"""Errors that callers can tell apart. Each derives from CrossgazeError."""

from crossgaze_models.base_errors import CrossgazeError as CrossgazeError
from crossgaze_models.base_errors import ModelError as ModelError


class InvalidRequestError(CrossgazeError):
    """A field has a value that cannot be honoured."""


class UnservedPairError(InvalidRequestError):
    """No loaded model translates between the two languages."""


class UnknownModelError(CrossgazeError):
    """The request names a model that is not loaded."""


class DeviceError(CrossgazeError):
    """The device that was asked for cannot be used."""


class InferenceError(CrossgazeError):
    """The model failed on a sentence."""


class CancelledError(CrossgazeError):
    """The caller went away, or the translator was closed."""


class LimitError(CrossgazeError):
    """A request is larger than the operator allows."""

    def __init__(self, cause: str, setting: str, remedy: str) -> None:
        super().__init__(f"{cause} ({setting_names(setting)}); {remedy}")


class OverloadedError(CrossgazeError):
    """The service has no room for another request just now."""


class MissingKeyError(CrossgazeError):
    """The service demands an API key."""


class WrongKeyError(CrossgazeError):
    """The API key is none of the service's."""


def setting_names(setting: str) -> str:
    return f"--{setting.replace('_', '-')} or CROSSGAZE_{setting.upper()}"
