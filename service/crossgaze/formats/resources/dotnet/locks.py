"""The instructions in a string's comment that keep all of it, or some words, from translation."""

import re
from typing import NamedTuple

from crossgaze_base.languages import SAME_SCRIPT, fit, standard_code

_MOST_TERMS = 100
# A quoted term may hold braces and quotes, or end in a backslash, so only what follows ends it.
_QUOTED = r"""\"(.{1,200}?)\"(?=\ *+(?:,\ *+"|\}))"""
_LOCK = re.compile(
    rf"""\{{(?:Locked|Invariant)\}} | @Invariant\b
    | \{{Locked\ *+=\ *+ (?: (?P<terms>(?:(?>{_QUOTED})[\ ,]*+)++) | (?P<names>[^{{}}"]++)\}} )""",
    re.IGNORECASE | re.VERBOSE,
)
_CULTURE = re.compile(r"!?[a-z]{2,3}(?:-\w{2,8}){0,2}")


class Locks(NamedTuple):
    is_whole: bool = False
    terms: tuple[str, ...] = ()


def locks_in(comment: str, target: str) -> Locks:
    """Read `{Locked}`, `{Locked="a","b"}`, `{Locked=de-DE}` and `{Locked=!ja}` (all but Japanese).

    `{Invariant}` is how ResXManager marks a string that is not translated.
    """
    terms: list[str] = []
    for lock in _LOCK.finditer(comment):
        names = [each.strip() for each in (lock["names"] or "").split(",") if each.strip()]
        cultures = [each for each in names if _CULTURE.fullmatch(each)]
        if not (lock["terms"] or names) or _include(cultures, target):
            return Locks(is_whole=True)
        terms += [each for each in names if not _CULTURE.fullmatch(each)]
        terms += [each.replace('\\"', '"') for each in re.findall(_QUOTED, lock[0] + "}")]
    return Locks(terms=tuple(dict.fromkeys(terms))[:_MOST_TERMS])


def _include(cultures: list[str], target: str) -> bool:
    def is_target(culture: str) -> bool:
        return fit(target, standard_code(culture) or "und") >= SAME_SCRIPT

    if exempt := [each[1:] for each in cultures if each[0] == "!"]:
        return not any(map(is_target, exempt))
    return any(map(is_target, cultures))
