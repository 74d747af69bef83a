"""Small objects that never change, of which a page makes hundreds of thousands."""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def record(cls: type[T]) -> type[T]:
    """A dataclass that is frozen for the type checker alone, and so far quicker to make."""
    return dataclass(unsafe_hash=True)(cls)
