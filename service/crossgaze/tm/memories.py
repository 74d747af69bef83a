"""Translation memories in their order of precedence, each with the languages that it is for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from crossgaze.tm.index import TmIndex
from crossgaze_base.languages import SAME_SCRIPT, fit


class PairMemory(NamedTuple):
    languages: tuple[str, str]
    memory: TmIndex


@dataclass(frozen=True)
class Memories:
    own: Sequence[TmIndex] = ()  # a request's, for whichever languages it has
    memories: Sequence[PairMemory] = ()

    def between(self, source: str, target: str) -> list[TmIndex]:
        spooled = (
            each.memory for each in self.memories if serves(each.languages, (source, target))
        )
        return [each for each in (*self.own, *spooled) if each]


def serves(stated: Sequence[str | None], wanted: Sequence[str]) -> bool:
    """A language that is not stated may be any."""
    pairs = zip(stated, wanted, strict=True)
    return all(own is None or fit(each, own) >= SAME_SCRIPT for own, each in pairs)
