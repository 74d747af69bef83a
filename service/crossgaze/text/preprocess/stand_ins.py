"""Stand-ins: short strings that models copy, shown to them in the place of placeholders."""

import itertools
import re
import string
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from crossgaze.text.language.scripts import is_unspaced
from crossgaze.text.preprocess.placeholders import Placeholder
from crossgaze.text.preprocess.vocabulary import Vocabulary
from crossgaze.text.spans import Edit, Mapped, Span, object_places
from crossgaze.util.records import record

# The letters to choose from, each with how it may come back in Greek, Cyrillic or full width.
_LOOK_ALIKES = {"X": "XΧХＸ", "Z": "ZΖＺ", "Q": "QＱ", "K": "KΚКＫ"}
_OTHER_DIGIT = re.compile(r"(?![0-9])\d")


@record
class StandIn:
    """A string such as X1 or 37, which the model is shown in the place of one placeholder."""

    text: str
    origin: Span  # the placeholder in the source
    original: str  # as the source spells it
    invented: bool  # false if it is the placeholder's own text
    span: Span = (0, 0)  # in the prompt
    # Whether a space was put before it, and after, for the model alone.
    glued: tuple[bool, bool] = (False, False)
    is_count: bool = False  # it is a chosen number, which the sentence may also hold

    def written_in(self, translation: str) -> Iterator[Span]:
        """Each place where a model has written it, in any of the ways that models do."""
        letter = self.text[0] if self.text[:1] in _LOOK_ALIKES else ""
        digits = self.text.removeprefix(letter).replace(".", "[.,]")
        if not self.invented:
            pattern = re.escape(self.text)
        elif not letter:
            pattern = rf"(?<![\d{_LOOK_ALIKES['X']}])(?<!\d[.,]){digits}(?![.,]?\d)"
        else:  # the x that ends a word, as in "prix 2", is none
            alike = _LOOK_ALIKES[letter]
            others, small = alike.replace(letter, ""), alike.lower()
            letters = rf"{letter}|(?<![_A-Za-zÀ-ԯ])[{small}]|(?<![A-ZΑ-ΩА-Я])[{others}]"
            pattern = rf"(?:{letters}) ?{digits}(?!\d)"
        if self.invented and not translation.isascii():
            translation = _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), translation)
        return (match.span() for match in re.finditer(pattern, translation))


def letter_for(vocabularies: Iterable[Vocabulary]) -> str:
    """A letter for stand-ins that all the models can read and write, or "" if there is none."""
    spellers = [each.can_spell for each in vocabularies]

    def all_spell(characters: str) -> bool:
        return all(can_spell(each) for can_spell in spellers for each in characters)

    letter = next(filter(all_spell, _LOOK_ALIKES), "")
    # Where not even digits get through, attention alone places the pieces.
    return letter if letter or all_spell(string.digits) else "X"


def invent(
    placeholders: Sequence[Placeholder], content: Mapped, taken: str, letter: str = "X"
) -> list[StandIn]:
    """Choose a stand-in for each placeholder that suits its kind, and does not occur in `taken`."""
    numbers = {str(int(each[:20])) for each in re.findall(r"\d+", taken)}
    numbers |= {each.text for each in placeholders if each.kind == "count"}
    counts = (count for count in map(str, itertools.count(37, 6)) if count not in numbers)
    names = counts
    if letter:
        found = re.findall(rf"[{_LOOK_ALIKES[letter]}] ?(\d{{1,20}})", taken.upper())
        present = set(map(int, found))
        names = (f"{letter}{number}" for number in itertools.count(1) if number not in present)
    stand_ins = []
    places = object_places(content.text)
    for (kind, own_text, original), at in zip(placeholders, places, strict=True):
        is_given = kind in ("symbol", "count")
        text = own_text if is_given else next(counts if kind == "number" else names)
        origin = content.origin(at, at + 1)
        stand_ins.append(
            StandIn(text, origin, original, kind != "symbol", is_count=kind == "count")
        )
    return stand_ins


def spelt_out(content: Mapped, stand_ins: Sequence[StandIn]) -> tuple[Mapped, list[StandIn]]:
    """The text with a stand-in for each OBJECT, apart from its neighbours, and where each is."""
    edits, placed, growth = [], [], 0
    for stand_in, at in zip(stand_ins, object_places(content.text), strict=False):
        before, after = (
            stand_in.invented and edge.isalnum() and not is_unspaced(edge)
            for edge in (content.text[at - 1 : at], content.text[at + 1 : at + 2])
        )
        after = after and not (stand_in.is_count and content.text[at + 1].islower())
        start = at + growth + before
        span = start, start + len(stand_in.text)
        placed.append(replace(stand_in, span=span, glued=(before, after)))
        edits.append(Edit(at, at + 1, " " * before + stand_in.text + " " * after))
        growth += len(edits[-1].text) - 1
    return content.edited(edits), placed
