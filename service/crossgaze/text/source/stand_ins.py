"""Stand-ins: short strings that models copy, shown to them in the place of placeholders."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from crossgaze.text.document import OBJECT
from crossgaze.text.language.scripts import is_unspaced
from crossgaze.text.source.placeholders import Placeholder
from crossgaze.text.spans import Edit, Mapped, Span


@dataclass(frozen=True)
class StandIn:
    text: str
    origin: Span  # the placeholder in the source
    original: str  # as the source spells it
    invented: bool  # false: the placeholder's own text
    span: Span = (0, 0)  # in the prompt
    # Whether a space was put before it, and after, for the model alone.
    glued: tuple[bool, bool] = (False, False)

    def written_in(self, translation: str) -> Iterator[Span]:
        """Each place where a model has written it, in any of the ways that models do."""
        if not self.invented:
            pattern = re.escape(self.text)
        elif self.text.isdigit():
            pattern = rf"(?<![\dX])(?<!\d[.,]){self.text}(?![.,]?\d)"
        else:  # the x that ends a word, as in "prix 2", is none
            pattern = rf"(?:X|(?<![^\W\d])x) ?{self.text[1:]}(?!\d)"
        return (match.span() for match in re.finditer(pattern, translation))


def invent(placeholders: Sequence[Placeholder], content: Mapped, taken: str) -> list[StandIn]:
    """One for each OBJECT of `content`, fit for a name or a count, and found nowhere in `taken`."""
    present = {*re.findall(r"X\d+", taken.upper().replace("X ", "X")), *re.findall(r"\d+", taken)}
    names = (name for number in itertools.count(1) if (name := f"X{number}") not in present)
    counts = (count for count in map(str, itertools.count(37, 6)) if count not in present)
    stand_ins = []
    for (kind, own_text, original), match in zip(
        placeholders, re.finditer(OBJECT, content.text), strict=True
    ):
        text = own_text if kind == "symbol" else next(counts if kind == "number" else names)
        stand_ins.append(
            StandIn(text, content.origin(*match.span()), original, invented=kind != "symbol")
        )
    return stand_ins


def spelt_out(content: Mapped, stand_ins: Sequence[StandIn]) -> tuple[Mapped, list[StandIn]]:
    """The text with a stand-in for each OBJECT, apart from its neighbours, and where each is."""
    edits, placed, growth = [], [], 0
    places = (at for at, character in enumerate(content.text) if character == OBJECT)
    for stand_in, at in zip(stand_ins, places, strict=False):
        before, after = (
            stand_in.invented and edge.isalnum() and not is_unspaced(edge)
            for edge in (content.text[at - 1 : at], content.text[at + 1 : at + 2])
        )
        start = at + growth + before
        span = start, start + len(stand_in.text)
        placed.append(replace(stand_in, span=span, glued=(before, after)))
        edits.append(Edit(at, at + 1, " " * before + stand_in.text + " " * after))
        growth += len(edits[-1].text) - 1
    return content.edited(edits), placed
