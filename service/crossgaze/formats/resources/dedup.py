"""Translate a repeated string once, without holding every string of a long file."""

from array import array
from bisect import bisect_left
from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, TypeVar

import numpy as np

from crossgaze.formats.resources.strings import SourceString

T = TypeVar("T")

# In bytes. The estimate is for the worst case, in which every few characters are a sentence.
_ROOM, _FOR_EACH, _FOR_A_CHARACTER = 50_000_000, 1000, 100


def repeated(hashes: "array[int]") -> "array[int]":
    """The hashes that occur more than once, in order. `hashes` is sorted in place."""
    ordered = np.frombuffer(hashes, np.int64)
    ordered.sort()
    is_second = ordered[1:] == ordered[:-1]
    is_second[1:] &= ordered[2:] != ordered[:-2]
    return array("q", ordered[1:][is_second].tobytes())


class Recent(Generic[T]):
    """A cache of what was made of the repeated strings that were used most recently.

    What it evicts depends on the strings alone, so a file's reader and its writer, which each have
    such a cache, agree on which strings are new.
    """

    def __init__(self, repeated_hashes: "array[int]") -> None:
        self._repeated, self._room = repeated_hashes, _ROOM
        self._held = OrderedDict[SourceString, T]()

    def __contains__(self, source_string: SourceString) -> bool:
        return source_string in self._held

    def get(self, source_string: SourceString, make: Callable[[SourceString], T]) -> T:
        if source_string in self._held:
            self._held.move_to_end(source_string)
            return self._held[source_string]
        made, at = make(source_string), bisect_left(self._repeated, hash(source_string))
        if at < len(self._repeated) and self._repeated[at] == hash(source_string):
            self._held[source_string], self._room = made, self._room - _size(source_string)
            while self._room < 0:
                self._room += _size(self._held.popitem(last=False)[0])
        return made


def _size(string: SourceString) -> int:
    return _FOR_EACH + _FOR_A_CHARACTER * max(len(string.text), len(string.original or ""))
