"""A self-hosted translation service that shows its work. Only `__all__` is public."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from crossgaze.errors import (
    CrossgazeError,
    DeviceError,
    InvalidRequestError,
    ModelError,
    UnknownModelError,
)
from crossgaze.version import __version__ as __version__

if TYPE_CHECKING:
    from crossgaze.results import AlignResult, AttentionResult, Summary, TranslatedFile, Translation
    from crossgaze.translator import Translator

# ONNX Runtime reads this once, when it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__all__ = [
    "AlignResult",
    "AttentionResult",
    "CrossgazeError",
    "DeviceError",
    "InvalidRequestError",
    "ModelError",
    "Summary",
    "TranslatedFile",
    "Translation",
    "Translator",
    "UnknownModelError",
]


def __getattr__(name: str) -> Any:
    """The slow imports wait, so that the command can take charge of Ctrl-C before them."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = "translator" if name == "Translator" else "results"
    return getattr(import_module(f"{__name__}.{module}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
