"""Errors that callers can tell apart. Each derives from CrossgazeError."""

from crossgaze_models.errors import CrossgazeError, ModelError

__all__ = [
    "CancelledError",
    "CrossgazeError",
    "DeviceError",
    "InferenceError",
    "InvalidRequestError",
    "ModelError",
    "UnknownModelError",
    "UnservedPairError",
]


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
