"""The types that the readers of memory files give."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from crossgaze.formats.translation_memory.inline_codes import Content
from crossgaze_base.languages import standard_code

Languages = tuple[str | None, str | None]

UNTRANSLATED = "untranslated"


class Pair(NamedTuple):
    """A text with its translation into one language."""

    source: str
    target: str
    languages: Languages  # as the file states them; None where it does not say
    line: int  # from 1; 0 in an MO file
    date: int = 0  # of the translation, as YYYYMMDDhhmmss; 0 where the file does not say


class TmUnit(NamedTuple):
    """A translation unit: one text in all its languages. The file's source comes first."""

    languages: tuple[str | None, ...]
    contents: Sequence[Content]  # empty where there is only white space
    line: int
    is_reversible: bool = True
    dates: Sequence[int] = ()  # of each language's text, as in `Pair`


# A reader gives a unit, or else a few words that say why it skipped one, such as "fuzzy".
UnitOrReason = TmUnit | str


@lru_cache(maxsize=1024)
def stated_language(code: str) -> str | None:
    """Older tools have regions of their own, as in ES-EM and PT-01, which are left out."""
    code = code[:60].replace("_", "-")
    return standard_code(code) or standard_code(code.partition("-")[0])
