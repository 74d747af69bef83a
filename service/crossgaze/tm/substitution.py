"""Substitute a new sentence's placeholders and numbers into a match's translation."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from crossgaze.text.language.cldr import plural_rule
from crossgaze.text.language.plurals import USUAL_COUNT
from crossgaze.text.postprocess.numbers import places_of, right_spellings
from crossgaze.text.preprocess.prompt import Prompt
from crossgaze.text.preprocess.stand_ins import StandIn
from crossgaze.text.spans import OBJECT, Edit, Mapped, Span, object_places
from crossgaze.tm.sentence_pairs import SentencePair
from crossgaze.tm.word_diff import WordDiff, Words

_LONGEST_COUNT = 18  # digits
_CODE = re.compile(r"(?:(?<=--)|(?<=^-)|(?<=[\s\[]-))[A-Za-z]|[A-Z]{2}")


@dataclass(frozen=True)
class Substitution:
    """A memory's sentence pair, with the new sentence's placeholders and numbers put in."""

    source: str  # as a model would be shown it
    target: Mapped  # has an OBJECT for each of `objects`; its spans point into the pair's text
    objects: list[StandIn]  # the new sentence's placeholders, and those in `gone`
    gone: list[StandIn]  # old placeholders that have no counterpart in the new sentence
    reworded: Mapping[Span, str]  # what the translator wrote for a placeholder, by its origin
    strays: list[Span]  # in `target`: placeholder syntax that the old source does not have
    lacking: list[tuple[StandIn, StandIn]]  # (old, new) placeholders that the translator left out
    carried: int  # how many placeholders and numbers differ from the old ones
    is_settled: bool  # whether all were substituted, so that none is left to the model


class Substituter:
    """Works out one `Substitution`. It changes only what it can locate beyond doubt."""

    def __init__(
        self, example: SentencePair, prompt: Prompt, diff: WordDiff, languages: tuple[str, str]
    ) -> None:
        self._example, self._prompt, self._languages = example, prompt, languages
        self._old, self._new, self._text = diff.old, diff.new, example.target.text.text
        # Maps each old placeholder or number to the new word in its place, by word index.
        self._slots = {old: new for old, new in diff.kept if self._old.keys[old] == OBJECT}
        self._swaps = [(a[0], b[0]) for a, b in diff.changes if len(a) == len(b) == 1]
        self._places = self._places_of_stand_ins()
        self._source_edits: list[Edit] = []
        self._target_edits: list[tuple[Edit, StandIn | None]] = []
        self._gone: list[StandIn] = []
        self._reworded: dict[Span, str] = {}
        self._lacking: list[tuple[StandIn, StandIn]] = []
        self._carried, self._is_settled = 0, True

    def substitute(self) -> Substitution:
        copied = {old: new for old, new in self._swaps if self._is_copied(old, new)}
        for old, key in enumerate(self._old.keys):
            if old in copied:
                self._copy(old, copied[old])
            elif key == OBJECT and not (old in self._slots and self._carry(old, self._slots[old])):
                self._leave(old)
        self._target_edits.sort(key=lambda each: each[0])
        edits = [edit for edit, _ in self._target_edits]
        moved = Mapped.verbatim(self._text).edited(edits)
        return Substitution(
            source=self._example.prompt.shown.edited(self._source_edits).text,
            target=self._example.target.text.edited(edits),
            objects=[each for _, each in self._target_edits if each],
            gone=self._gone,
            reworded=self._reworded,
            strays=[moved.locate(*each) for each in self._example.target.strays],
            lacking=self._lacking,
            carried=self._carried,
            is_settled=self._is_settled,
        )

    def _places_of_stand_ins(self) -> dict[StandIn, Span]:
        stand_ins, target = self._example.prompt.stand_ins, self._example.target
        marks = ((at, at + 1) for at in object_places(self._text))
        places = {stand_ins[at]: span for at, span in zip(target.order, marks, strict=True)}
        return places | {stand_ins[at]: span for at, span in target.reworded.items()}

    def _carry(self, old: int, new: int) -> bool:
        was, now = self._old.stand_ins.get(old), self._new.stand_ins.get(new)
        word = self._new.strings[new]
        if not (was or now) and self._old.strings[old] == word:
            return True
        is_same = bool(was and now and was.original == now.original)
        places = self._places_of_number(old) if was is None else self._places_of(was)
        if not places and was and now:
            self._lacking.append((was, now))
        elif not places or self._changes_form(old, new):
            return False
        for start, end in places:
            written = self._text[start:end]
            text = OBJECT if now else self._number(new, self._old.strings[old], written)
            self._target_edits.append((Edit(start, end, text), now))
            if is_same and now and written != OBJECT:
                self._reworded[now.origin] = written
        self._source_edits.append(Edit(*self._old.spans[old], word))
        self._carried += not is_same
        return True

    def _is_copied(self, old: int, new: int) -> bool:
        """Whether both words are codes, such as --force or UTF, and the old one was copied."""
        sides = (self._example.prompt, self._old, old), (self._prompt, self._new, new)
        is_code = all(
            words.keys[at] != OBJECT and _CODE.match(prompt.shown.text, words.spans[at][0])
            for prompt, words, at in sides
        )
        is_single = self._old.strings.count(self._old.strings[old]) == 1
        return is_code and is_single and len(self._places_of_word(old)) == 1

    def _copy(self, old: int, new: int) -> None:
        word = self._new.strings[new]
        self._source_edits.append(Edit(*self._old.spans[old], word))
        self._target_edits += [(Edit(*each, word), None) for each in self._places_of_word(old)]

    def _places_of_word(self, old: int) -> list[Span]:
        pattern = rf"(?<![A-Za-z]){re.escape(self._old.strings[old])}(?![A-Za-z])"
        return self._untaken(re.finditer(pattern, self._text))

    def _untaken(self, found: Iterable[re.Match[str]]) -> list[Span]:
        taken = [*self._places.values(), *self._example.target.strays]
        spans = (each.span() for each in found)
        return [(a, b) for a, b in spans if not any(start < b and a < end for start, end in taken)]

    def _leave(self, old: int) -> None:
        self._is_settled = False
        if was := self._old.stand_ins.get(old):
            text = was.text
            while text in self._new.strings:
                text += "9"
            self._gone.append(gone := replace(was, text=text, origin=(-1, old)))
            self._source_edits.append(Edit(*self._old.spans[old], text))
            self._target_edits += [(Edit(*each, OBJECT), gone) for each in self._places_of(was)]

    def _places_of(self, stand_in: StandIn) -> list[Span]:
        return [self._places[stand_in]] if stand_in in self._places else []

    def _places_of_number(self, old: int) -> list[Span]:
        """Where the translation has this old number, or nowhere if that is ambiguous."""
        number = self._old.strings[old]
        digits = re.sub(r"\D", "", number)
        twins = [
            at
            for at, word in enumerate(self._old.strings)
            if at not in self._old.stand_ins and re.sub(r"\D", "", word) == digits
        ]
        successors = {self._new.strings[self._slots[at]] for at in twins if at in self._slots}
        places = self._untaken(places_of(number, self._text))
        is_clear = len(places) == len(twins) and len(successors) == 1
        if not is_clear or any(at not in self._slots for at in twins):
            return []
        return [places[twins.index(old)]]

    def _number(self, new: int, old_number: str, old_translation: str) -> str:
        """Spell the new number. If the old one was copied, copy it: 2.5 may be a version."""
        if old_number == old_translation and not old_number.isdigit():
            return self._new.strings[new]
        return right_spellings(self._prompt.shown.text, self._new.spans[new], self._languages)[0]

    def _changes_form(self, old: int, new: int) -> bool:
        """Whether the new number needs another plural form in the target, as 2 and 5 do in Russian.
        If the source's form should differ too but does not, the number is not a count."""
        counts = _count(self._old, old), _count(self._new, new)
        if counts[0] is None or counts[1] is None:
            return False
        ours, theirs = (plural_rule(each, ordinal=False) for each in self._languages)
        is_followed = any(word[0].isalpha() for word in self._new.strings[new + 1 : new + 2])
        is_alike = ours(counts[0]) == ours(counts[1])
        return is_followed and is_alike and theirs(counts[0]) != theirs(counts[1])


def _count(words: Words, at: int) -> float | None:
    word, stand_in = words.strings[at], words.stand_ins.get(at)
    if stand_in and not stand_in.is_count:
        return USUAL_COUNT
    is_plain = re.fullmatch(r"[0-9]+(?:\.[0-9]{1,2})?", word) and len(word) <= _LONGEST_COUNT
    return float(word) if is_plain else None
