"""Find a source's placeholders in a person's translation of it."""

import html
import itertools
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from crossgaze.text.language.icu_choices import CHOICE
from crossgaze.text.preprocess.protected import protected_spans
from crossgaze.text.preprocess.stand_ins import StandIn
from crossgaze.text.spans import OBJECT, Edit, Mapped, Span

# What a program reads. A translator may reword any other placeholder, such as <file> or a link.
_SYNTAX = re.compile(r"%(?!%)|[{$]|</|/>|^:\w|^\[\w+\]$|^\\|\x1b")
_IN_TURN = re.compile(r"%%|%(?![(m]|\d++\$)")  # printf takes whichever argument comes next
_NUMBERED = re.compile(r"(?<=^%)\d++\$")


class Carried(NamedTuple):
    """A person's translation, in which the source's placeholders have been found."""

    text: Mapped  # with an OBJECT for each of the source's placeholders that it has
    order: list[int]  # the index of each among the stand-ins
    reworded: dict[int, Span]  # by such an index, where in `text` other words stand for it
    strays: list[Span]  # in `text`: syntax that the source has not


def is_syntax(placeholder: str) -> bool:
    """Whether a program reads a placeholder. An ICU choice does not count: it is translated."""
    return bool(_SYNTAX.search(placeholder)) and not CHOICE.search(placeholder)


def takes_next_argument(placeholder: str) -> bool:
    """Whether a placeholder takes the next argument, as %s does, and so must not pass another."""
    return "%" in _IN_TURN.findall(placeholder) and placeholder[0] == "%" and is_syntax(placeholder)


def syntax_in(text: str) -> Counter[str]:
    """Count the placeholders that a program reads, ignoring the numbers that reorder printf's."""
    pieces = (text[start:end] for start, end, _ in protected_spans(text))
    return Counter(_NUMBERED.sub("", each) for each in pieces if is_syntax(each))


def carried(translation: Mapped, stand_ins: Sequence[StandIn], source: str) -> Carried:
    """Find the stand-ins' placeholders in a translation. Their origins are spans of `source`."""
    free, places = translation.text, dict[int, Span]()
    invented = [(at, each) for at, each in enumerate(stand_ins) if each.invented]
    # The longest first, since $user is also the start of $username.
    for index, stand_in in sorted(invented, key=lambda each: -len(each[1].original)):
        if place := _place_of(stand_in, free, source):
            start, end = places[index] = place
            free = free[:start] + OBJECT * (end - start) + free[end:]
    order = sorted(places, key=places.__getitem__)
    marked = Mapped.verbatim(translation.text).edited(Edit(*places[at], OBJECT) for at in order)
    others = [
        (start, end) for start, end, _ in protected_spans(free) if OBJECT not in free[start:end]
    ]
    strays = [each for each in others if is_syntax(free[slice(*each)])]
    spare = [each for each in others if each not in strays]
    reworded = {}
    for index, stand_in in invented:
        alike = [each for each in spare if free[each[0]] == stand_in.original[0]]
        if index not in places and alike and not is_syntax(stand_in.original):
            reworded[index] = marked.locate(*spare.pop(spare.index(alike[0])))
    text = translation.edited(Edit(*places[at], OBJECT) for at in order)
    return Carried(text, order, reworded, [marked.locate(*each) for each in strays])


def _place_of(stand_in: StandIn, translation: str, source: str) -> Span | None:
    piece = stand_in.original
    spellings = [piece]
    if len(character := html.unescape(piece)) == 1:
        spellings.append(character)
    if "$" in translation and _IN_TURN.match(piece) and piece != "%%":
        earlier = _IN_TURN.findall(source, 0, stand_in.origin[0]).count("%")
        numbers = itertools.count(earlier + 1)
        spellings.insert(
            0,
            _IN_TURN.sub(lambda sign: sign[0] if sign[0] == "%%" else f"%{next(numbers)}$", piece),
        )
    elif (plain := _NUMBERED.sub("", piece)) != piece:
        spellings.append(plain)
    for spelling in spellings:
        # Not the start of a longer name or number, though an ending may follow a format.
        before = r"(?<!\w)" * (spelling[0].isascii() and spelling[0].isalnum())
        after = r"(?![\d_])" * spelling[-1].isalnum() * (spelling[0] != "%")
        if spelling in translation and (
            found := re.search(
                before + re.escape(spelling) + after, translation, re.ASCII if before else 0
            )
        ):
            return found.span()
    return None
