"""A self-hosted translation service that shows its work. Only `__all__` is public."""

from crossgaze.errors import (
    CrossgazeError,
    DeviceError,
    InvalidRequestError,
    ModelError,
    UnknownModelError,
)
from crossgaze.results import AlignResult, AttentionResult, Translation
from crossgaze.translator import Translator

__all__ = [
    "AlignResult",
    "AttentionResult",
    "CrossgazeError",
    "DeviceError",
    "InvalidRequestError",
    "ModelError",
    "Translation",
    "Translator",
    "UnknownModelError",
]
