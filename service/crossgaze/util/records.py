"""A fast dataclass for small immutable objects, which one page can need by the 100,000."""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def record(cls: type[T]) -> type[T]:
    """Make a dataclass that only the type checker sees as frozen. Really freezing it is slow."""
    return dataclass(unsafe_hash=True)(cls)
