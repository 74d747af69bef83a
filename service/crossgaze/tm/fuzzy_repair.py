"""Fuzzy match repair: decide which words of a match's translation suit the new sentence."""

from collections.abc import Iterable, Sequence

import numpy as np

from crossgaze.text.language.negation import negations
from crossgaze.text.language.numbers import changed_number
from crossgaze.text.language.words import word_spans
from crossgaze.text.postprocess.alignment import Floats, Side, WordAlignment
from crossgaze.text.postprocess.detokenize import ModelOutput
from crossgaze.text.preprocess.prompt import Prompt
from crossgaze.text.preprocess.vocabulary import Tokenized
from crossgaze.text.spans import OBJECT, Span
from crossgaze.tm.match import TmMatch
from crossgaze.tm.word_diff import WordDiff, Words

# A target word is dropped if this share of its attention is on source words that changed.
_CHANGED_SHARE = 0.6
_MAIN_LINK = 0.3  # so is a changed word's most strongly aligned word, from this strength
_COVERED = 0.2  # a new word counts as translated if a newly written word aligns this strongly
_COVERED_BY_OLD = 0.75  # or if any word does this strongly, even one kept from the match
_MARK_HOLD = 0.5  # scales the confidence in a punctuation mark
_CONTENT_WORD_LETTERS = 4  # shorter words often have no counterpart in a translation


class FuzzyRepair:
    """The word-by-word analysis of one fuzzy match against the sentence being translated.

    "Old" is the match and "new" is that sentence. For each of the old translation's `words`,
    `holds` has the confidence that it is still right, from 0 (drop it) to 1.
    """

    def __init__(
        self,
        tm_match: TmMatch,
        source: Tokenized,
        attention: Floats,
        prompt: Prompt,
        languages: tuple[str, str],
    ) -> None:
        """`source` is the old source, tokenised. `attention` is [target, source]."""
        self._prompt, self._languages, self._adapted = prompt, languages, tm_match.adapted
        shown, stand_ins = tm_match.shown, [*prompt.stand_ins, *self._adapted.gone]
        self._old, self._new = (
            Words.in_text(each, stand_ins) for each in (source.text, prompt.shown.text)
        )
        self._texts, tokens = (source.text, shown.text), tm_match.tokens.spans
        target = self._adapted.target.text
        places = [shown.locate(at, at + 1) for at, each in enumerate(target) if each == OBJECT]
        places = [_stripped(shown.text, each) for each in places]
        self.words = word_spans(shown.text, tokens, places)
        self._objects = dict(zip(map(self.words.index, places), self._adapted.objects, strict=True))
        columns = {each.text: at for at, each in self._old.stand_ins.items()}
        certain = [
            (columns[each.text], row) for row, each in self._objects.items() if each.text in columns
        ]
        self._target = Side(shown.text, self.words, tokens)
        sides = Side(source.text, self._old.spans, source.spans), self._target
        self._alignment = WordAlignment(attention, *sides, certain)
        self._diff = WordDiff(self._old, self._new)
        self._changed = [at for gone, _ in self._diff.changes for at in gone]
        self._come = [at for _, come in self._diff.changes for at in come]
        self._overrule_by_glossary()
        strays = [shown.locate(*each) for each in self._adapted.strays]
        self.holds = self._holds(strays)

    @property
    def new_spans(self) -> list[Span]:
        """The spans, in the prompt, of the words that the match does not translate."""
        return [self._new.spans[at] for at in self._come]

    @property
    def new_content_words(self) -> int:
        """How many of the new words are sure to need a word in the translation."""
        return sum(map(self._is_content_word, self._come))

    def openings(self) -> set[int]:
        """The target words before which new ones may be inserted; `len(words)` is the end."""
        found = set()
        for gone, come in self._diff.changes:
            for column, after in ((gone.start - 1, 1), (gone.stop, 0)) if come else ():
                if 0 <= column < len(self._old.spans):
                    found.add(int(self._alignment.strengths[:, column].argmax()) + after)
                else:
                    found.add(len(self.words) if column > 0 else 0)
        return found

    def has_misled(self, output: ModelOutput, own_tokens: Sequence[int]) -> bool:
        """Whether a guided translation keeps an old name or number, or omits a new word.

        `own_tokens` are the positions of the tokens that were not taken from the match.
        """
        alignment = output.alignment
        written = {_stem(word) for word in alignment.target.strings}
        if any(_stem(word) in written for word in self._names_gone()):
            return True
        if changed_number(alignment.source.text, output.text, self._languages):
            return True
        spans = (output.token_spans[at] for at in own_tokens if at < len(output.token_spans))
        rows = _overlapping(alignment.target.words, spans)
        is_covered = alignment.strengths[rows].max(axis=0, initial=0) >= _COVERED
        is_covered |= alignment.strengths.max(axis=0, initial=0) >= _COVERED_BY_OLD
        for span in (self._new.spans[at] for at in self._come if self._is_content_word(at)):
            if not is_covered[_overlapping(alignment.source.words, [span])].any():
                return True
        return False

    def lost_names(self, output: ModelOutput) -> list[Span]:
        """The prompt's words that replace a copied name, but are missing from the output."""
        gone, written = self._names_gone(), set(map(_stem, output.alignment.target.strings))
        new, named = self._new.strings, enumerate(self._old.strings)
        # A name such as GitHub is a placeholder.
        copied = {
            *self._old.stand_ins,
            *(at for at, word in named if word in gone and word[0].isupper()),
        }
        return [
            self._new.spans[at]
            for before, now in self._diff.changes
            if any(at in copied for at in before)
            for at in now
            if new[at][0].isupper() and at not in self._new.stand_ins
            if _stem(new[at]) not in written and not self._is_term(at)
        ]

    def doubts_negation(self, output: ModelOutput) -> bool:
        """Whether the translation's negations failed to change as the source's did."""
        source, target = self._languages
        old, new = (negations(each, source) for each in (self._texts[0], self._prompt.shown.text))
        was, now = (negations(each, target) for each in (self._texts[1], output.text))
        if old is None or new is None:
            return False
        if was is None or now is None:
            return len(old) != len(new)
        return bool(np.sign(len(new) - len(old)) != np.sign(len(now) - len(was)))

    def _overrule_by_glossary(self) -> None:
        """Count a glossary term as changed if the old translation does not render it so."""
        text = self._texts[1].casefold()
        missed = [span for span, term in self._prompt.terms if term.casefold() not in text]
        for new in _overlapping(self._new.spans, missed):
            for old in (old for old, own in self._diff.kept if own == new):
                self._changed.append(old)
                self._come.append(new)

    def _holds(self, strays: list[Span]) -> list[float]:
        alignment, changed, strings = self._alignment, self._changed, self._target.strings
        shares = alignment.shares[:, changed].sum(axis=1)  # [target words]
        holds = np.where(shares < _CHANGED_SHARE, 1 - shares, 0)
        holds *= [1 if word[0].isalnum() else _MARK_HOLD for word in strings]
        for column in filter(lambda at: self._old.strings[at][0].isalnum(), changed):
            if alignment.strengths[:, column].max(initial=0) >= _MAIN_LINK:
                holds[alignment.strengths[:, column].argmax()] = 0
        stale = {_stem(word) for word in self._names_gone()}
        has_new_numbers = any(self._old.strings[at][0].isdigit() for at in changed)
        own = {each.text for each in self._prompt.stand_ins}
        for row, word in enumerate(strings):
            if row in self._objects:
                holds[row] = self._objects[row].text in own
            elif word[0].isdigit() and has_new_numbers:
                holds[row] *= word in self._new.strings
            elif _stem(word) in stale:
                holds[row] = 0
        holds[_overlapping(self.words, [*strays, *self._negations_gone()])] = 0
        return list(holds.tolist())

    def _names_gone(self) -> list[str]:
        """The names and numbers that the translator copied and that the new sentence lacks."""
        stays = {_stem(word) for word in self._new.strings}
        stays |= {_stem(word) for _, term in self._prompt.terms for word in term.split()}
        copied = {_stem(word) for word in self._target.strings}
        gone = (self._old.strings[at] for at in self._changed if at not in self._old.stand_ins)
        return [
            word
            for word in gone
            if (word[0].isupper() or word[0].isdigit()) and _stem(word) in copied - stays
        ]

    def _negations_gone(self) -> list[Span]:
        """If the source lost a negation, all the old translation's: any may stand for it."""
        own = _overlapping(self._old.spans, negations(self._texts[0], self._languages[0]) or [])
        new = negations(self._prompt.shown.text, self._languages[0]) or []
        is_gone = len(new) < len(own)
        return (negations(self._texts[1], self._languages[1]) or []) if is_gone else []

    def _is_term(self, at: int) -> bool:
        return bool(_overlapping([self._new.spans[at]], (span for span, _ in self._prompt.terms)))

    def _is_content_word(self, at: int) -> bool:
        word = self._new.strings[at]
        is_long = word[0].isalpha() and len(word) >= _CONTENT_WORD_LETTERS
        # A word that has only moved, or changed its number, may keep its translation.
        is_known = _stem(word) in {_stem(each) for each in self._old.strings}
        return is_long and not is_known and at not in self._new.stand_ins


def _stem(word: str) -> str:
    """Strip a possessive or plural ending, so that Anna, Anna's and Annas are one name."""
    return word if word[0].isdigit() else word.casefold().partition("'")[0].removesuffix("s")


def _stripped(text: str, span: Span) -> Span:
    start, end = span
    return start + text.startswith(" ", start), end - (text[end - 1] == " ")


def _overlapping(words: Sequence[Span], spans: Iterable[Span]) -> list[int]:
    return [at for start, end in spans for at, (a, b) in enumerate(words) if a < end and start < b]
