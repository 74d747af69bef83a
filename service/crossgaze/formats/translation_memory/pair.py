"""A text with its translation, and what the formats' readers give towards one."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from crossgaze.formats.translation_memory.inline_codes import Content
from crossgaze_base.languages import standard_code

Languages = tuple[str | None, str | None]

UNTRANSLATED = "untranslated"


class Pair(NamedTuple):
    source: str
    target: str
    languages: Languages  # as the file states them; None where it does not say
    line: int  # from 1; 0 in an MO file


class Record(NamedTuple):
    """One text of a file in its languages. The file's source comes first."""

    languages: tuple[str | None, ...]
    contents: Sequence[Content]  # empty where there is only white space
    line: int
    is_reversible: bool = True


# Records, and for each entry that gives none, a few words that say why, such as "fuzzy".
Found = Record | str


@lru_cache(maxsize=1024)
def stated_language(code: str) -> str | None:
    """Older tools have regions of their own, as in ES-EM and PT-01, which are left out."""
    code = code[:60].replace("_", "-")
    return standard_code(code) or standard_code(code.partition("-")[0])
