"""Whether `*`, `_` or `~` is a tag depends on its neighbours, which translation changes."""

from collections.abc import Mapping

from crossgaze.text.inline.block import Change
from crossgaze.text.inline.codes import partners_of
from crossgaze.text.markup.markdown.emphasis import read_run
from crossgaze.text.spans import Span

_ELEMENTS = {"*": "em", "_": "em", "**": "strong", "__": "strong", "~": "s", "~~": "s"}
_FUSING = ("``", "![")  # side by side, these would be a longer fence, and an image


def repaired(changes: list[Change], text: str, source: str, span: Span) -> list[Change]:
    """Keep emphasis, code spans and links working beside their new neighbours."""
    changes, done = list(changes), 0
    # The sentence as it will be written, between what stands around it. No part is empty.
    parts = [source[span[0] - 1 : span[0]] or " "]
    tags: dict[int, int] = {}  # from parts to the changes that write them
    for index, change in enumerate(changes):
        parts += filter(None, [text[done : change.span[0]]])
        done = max(done, change.span[1])
        copied = "".join(source[start:end] for start, end in change.copies)
        if copied and not change.text and parts[-1][-1] + copied[0] in _FUSING:
            change = changes[index] = change._replace(text=" ")
        parts += filter(None, [change.text, copied])
        if change.code:
            tags[len(parts) - 1] = index
    parts += filter(None, [text[done:], source[span[1] : span[1] + 1] or " "])
    places = list(tags)
    codes = list(filter(None, (changes[index].code for index in tags.values())))
    partners = ((places[one], places[other]) for one, other in partners_of(codes).items())
    pairs = {first: last for first, last in partners if first < last and parts[first] in _ELEMENTS}
    _respell(parts, pairs)
    for at in (*pairs, *pairs.values()):
        if parts[at] not in _ELEMENTS:
            change = changes[tags[at]]
            changes[tags[at]] = Change(change.span, change.text + parts[at])
    return changes


def _respell(parts: list[str], pairs: Mapping[int, int]) -> None:
    """Rewrite as HTML the pairs of delimiters that would not be read as such."""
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
