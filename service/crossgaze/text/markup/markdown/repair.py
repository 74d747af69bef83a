"""Whether `*`, `_` or `~` is a tag depends on its neighbours, which translation changes."""

from collections.abc import Mapping

from crossgaze.text.markup.markdown.emphasis import read_run

_ELEMENTS = {"*": "em", "_": "em", "**": "strong", "__": "strong", "~": "s", "~~": "s"}


def is_delimiter(tag: str) -> bool:
    return tag in _ELEMENTS


def respell(parts: list[str], pairs: Mapping[int, int]) -> None:
    """Rewrite as HTML the pairs of delimiters, given by index, that would not be read as such.

    No part is empty, and the first and the last are what stands around the sentence.
    """
    opens, closes = set(pairs), set(pairs.values())
    while broken := [
        first
        for first in opens
        if not (_works(parts, first, opens, True) and _works(parts, pairs[first], closes, False))
    ]:
        for first in broken:
            name = _ELEMENTS[parts[first]]
            parts[first], parts[pairs[first]] = f"<{name}>", f"</{name}>"
            opens.remove(first)
            closes.remove(pairs[first])


def _works(parts: list[str], index: int, alike: set[int], opening: bool) -> bool:
    character, before, after = parts[index][0], index - 1, index + 1
    while before in alike and parts[before][0] == character:
        before -= 1
    while after in alike and parts[after][0] == character:
        after += 1
    around = parts[before][-1] + character + parts[after][0]
    run = read_run(around, 1, 2)
    return around.count(character) == 1 and (run.can_open if opening else run.can_close)
