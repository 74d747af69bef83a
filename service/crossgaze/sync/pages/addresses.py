"""Carry a source's changed link addresses and attributes over into a person's translation."""

import re
from collections import defaultdict
from collections.abc import Callable
from difflib import SequenceMatcher

from crossgaze.text.spans import Edit, with_edits

# Addresses, ids and attributes: a translator copies them, and they change apart from the words.
_COPIED = re.compile(
    r"""(?<=\]\()[^\s()]++ | https?://[^\s()<>"']++ | \{\s?\#[^{}]++\}
    | (?:(?<=href=["'])|(?<=src=["']))[^"'<>]++
    | (?<=\s)(?!(?:alt|title|placeholder|aria-label|href|src)=)
      [\w:-]++=(?:"[^"<>]*+"|'[^'<>]*+')""",
    re.VERBOSE,
)
_TAG = re.compile(r"</?[A-Za-z][^<>]*+>")


def carried_over(
    old: str, new: str, translation: str, respelt: Callable[[str], str]
) -> tuple[str, str]:
    """The old source and its translation, each updated with the new source's addresses.

    `respelt` gives an address as a translation must spell it. Equal addresses pair up in order.
    """
    before, after = list(_COPIED.finditer(old)), _COPIED.findall(new)
    theirs = list(_COPIED.finditer(translation))
    twins: dict[str, list[re.Match[str]]] = defaultdict(list)
    for each in before:
        twins[each[0]].append(each)
    in_source, in_translation = [], []
    matcher = SequenceMatcher(None, [each[0] for each in before], after, autojunk=False)
    for kind, a, b, c, d in matcher.get_opcodes():
        is_paired = kind == "replace" and b - a == d - c
        for was, now in zip(before[a:b], after[c:d], strict=True) if is_paired else ():
            own = [each for each in theirs if each[0] in (was[0], respelt(was[0]))]
            if len(own) == len(twins[was[0]]) and _kind(was[0]) == _kind(now):
                in_translation.append(Edit(*own[twins[was[0]].index(was)].span(), respelt(now)))
                in_source.append(Edit(*was.span(), now))
    return with_edits(old, in_source), with_edits(translation, in_translation)


def leads_astray(translation: str, old: str, new: str, respelt: Callable[[str], str]) -> bool:
    """Whether the translation still has an address that its source has dropped."""
    given_up = set(_COPIED.findall(old)) - set(_COPIED.findall(new))
    return not {*given_up, *map(respelt, given_up)}.isdisjoint(_COPIED.findall(translation))


def without_addresses(text: str) -> str:
    return _COPIED.sub(" ", _TAG.sub(" ", text))


def _kind(copied: str) -> str:
    """An attribute's name, "{" for a heading's id, or "" for an address."""
    kind = re.match(r"""[\w:-]++=["']|\{""", copied)
    return kind[0] if kind else ""
