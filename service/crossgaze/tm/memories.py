"""Choose the translation memories that apply to a language pair."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from crossgaze.tm.index import TmIndex
from crossgaze_base.languages import SAME_SCRIPT, fit


class PairMemory(NamedTuple):
    """A translation memory with the source and target language that it is for."""

    languages: tuple[str, str]
    memory: TmIndex


@dataclass(frozen=True)
class Memories:
    """The translation memories available to a request. Its own take precedence."""

    own: Sequence[TmIndex] = ()  # the request's own, which apply to any language pair
    memories: Sequence[PairMemory] = ()

    def between(self, source: str, target: str) -> list[TmIndex]:
        fitting = (
            each.memory for each in self.memories if serves(each.languages, (source, target))
        )
        return [each for each in (*self.own, *fitting) if each]


def serves(stated: Sequence[str | None], wanted: Sequence[str]) -> bool:
    """Whether a memory's stated languages fit the wanted ones. None fits any language."""
    pairs = zip(stated, wanted, strict=True)
    return all(own is None or fit(each, own) >= SAME_SCRIPT for own, each in pairs)
