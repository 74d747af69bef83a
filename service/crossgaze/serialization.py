"""Encode results as JSON, SVG or NumPy's .npz."""

import dataclasses
import io
from functools import cache
from typing import Any

import numpy as np
import orjson
from pydantic import BaseModel

from crossgaze.results import AttentionResult


def to_json(value: Any) -> bytes:
    options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_PASSTHROUGH_DATACLASS
    return orjson.dumps(value, default=_plain, option=options)


def to_svg(result: AttentionResult) -> bytes:
    return result.to_svg().encode()


def to_npz(result: AttentionResult) -> bytes:
    """Store every field as an array that loads without pickle."""
    arrays = _plain(result) | {
        "source_tokens": [token.text for token in result.source_tokens],
        "target_tokens": [token.text for token in result.target_tokens],
        "log_probs": np.array([token.log_prob for token in result.target_tokens], np.float32),
        "warnings": np.array([warning.code for warning in result.warnings], str),
    }
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    return buffer.getvalue()


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):  # orjson takes contiguous arrays only
        return np.ascontiguousarray(value)
    if isinstance(value, BaseModel):
        return value.model_dump()
    fields, optional = vars(value), _optional_fields(value.__class__)
    if not optional:
        return fields
    return {name: each for name, each in fields.items() if each is not None or name not in optional}


@cache
def _optional_fields(kind: Any) -> frozenset[str]:
    return frozenset(field.name for field in dataclasses.fields(kind) if field.default is None)
