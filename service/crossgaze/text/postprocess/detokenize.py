"""Turn a model's tokens into text: restore what it could not spell, and find stand-ins and
terms."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import regex

from crossgaze.text.inline.codes import InlineCode
from crossgaze.text.language.casing import in_capitals
from crossgaze.text.language.scripts import is_unspaced
from crossgaze.text.language.words import word_spans
from crossgaze.text.postprocess.alignment import Floats, Side, WordAlignment
from crossgaze.text.postprocess.qa_checks import Finding, findings
from crossgaze.text.postprocess.unknown_letters import restore_letters
from crossgaze.text.preprocess.glossary import whole_word
from crossgaze.text.preprocess.prompt import Prompt
from crossgaze.text.preprocess.stand_ins import StandIn
from crossgaze.text.preprocess.vocabulary import UNKNOWN, Tokenized, Vocabulary
from crossgaze.text.spans import OBJECT, Edit, Mapped, Span, object_places, with_edits
from crossgaze.util.lazy import cached_property
from crossgaze.util.records import record

_LOST_LETTER = "\ufffd"
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]")
_CURRENCY = regex.compile(r"\p{Sc}|&(?:euro|pound|yen|cent);")


@record
class ModelOutput:
    """A model's output as text, in which its prompt's stand-ins and terms have been found."""

    prompt: Prompt
    text: str  # with an OBJECT for each stand-in
    token_spans: Sequence[Span]
    models_attention: Floats | None  # [target tokens, source tokens], the text's own tokens alone
    objects: dict[int, StandIn]  # by position in `text`
    lost_stand_ins: int = 0  # those that the model left out, and attention had to place
    lost_letters: int = 0
    missed_terms: Sequence[tuple[Span, str]] = ()
    inexact_terms: int = 0  # missed, or present only as the start of a longer word
    was_cut_back: bool = False  # the model added words of its own, which were removed
    forced_numbers: int = 0  # the model had left them out, and was made to write them
    is_foreign: bool = False  # it is in another language than the target
    foreign_words: int = 0  # in another language; each has been given its source back
    # From a translation memory: where its translator put the codes, and what they wrote for a
    # placeholder, by the placeholder's span.
    codes: Sequence[tuple[int, InlineCode]] = ()
    reworded: Mapping[Span, str] = field(default_factory=dict)

    def repeats(self, source: str) -> bool:
        """Whether the output is its source again, with the placeholders in the same places."""
        return (
            self.text == source
            and [each for _, each in sorted(self.objects.items())] == self.prompt.stand_ins
        )

    def findings(self, languages: tuple[str, str], *, attends: bool) -> list[Finding]:
        """The results of the QA checks, cached since both the search and the warnings need them."""
        if (key := (languages, attends)) not in self._findings:
            self._findings[key] = list(findings(self.alignment, languages, attends=attends))
        return self._findings[key]

    @cached_property
    def _findings(self) -> dict[tuple[tuple[str, str], bool], list[Finding]]:
        return {}

    @cached_property
    def attention(self) -> Floats:
        return _or_diagonal(self.models_attention, len(self.token_spans), self.prompt)

    @cached_property
    def alignment(self) -> WordAlignment:
        prompt, tokens = self.prompt, self.prompt.tokens
        stand_ins = [each.span for each in prompt.stand_ins]
        blanks = [Edit(start, end, OBJECT * (end - start)) for start, end in stand_ins]
        words = word_spans(tokens.text, tokens.spans, stand_ins)
        source = Side(with_edits(prompt.shown.text, blanks), words, tokens.spans)
        objects = [(at, at + 1) for at in self.objects]
        target = Side(self.text, word_spans(self.text, self.token_spans, objects), self.token_spans)
        certain = [
            (source.words.index(stand_in.span), target.words.index((at, at + 1)))
            for at, stand_in in self.objects.items()
        ]
        return WordAlignment(self.attention, source, target, certain)


@dataclass(frozen=True)
class Detokenizer:
    """Turns the token ids of one model into a ModelOutput."""

    vocabulary: Vocabulary
    language: str
    prefix: str = ""
    raw: bool = False

    def read(
        self,
        prompt: Prompt,
        ids: list[int],
        attention: Floats | None,
        spellings: Mapping[int, str] | None = None,
    ) -> ModelOutput:
        """`ids` are without the end mark, and `attention` is cut to match.

        `spellings` has, by their positions, what unknown tokens are known to stand for.
        """
        decoded = self.vocabulary.decode(ids)
        text = plain = Mapped.verbatim(decoded.text)
        if spellings:
            text = text.edited(Edit(*decoded.spans[at], each) for at, each in spellings.items())
        if self.prefix or prompt.terms:
            text = self._with_callers_spelling(text, prompt)
        lost_letters = 0
        if not self.raw:
            text = self._without_controls(text, decoded)
            if UNKNOWN in text.text:
                text, lost_letters = self._with_letters(text, prompt)
        if not decoded.text.isprintable() or _LOST_LETTER in decoded.text:
            text, broken = self._with_broken_bytes_marked(text, decoded, prompt)
            lost_letters += broken
        missed, inexact = missed_terms(text.text, prompt)
        objects: dict[int, StandIn] = {}
        lost = 0
        forced = text.origin(0, min(len(self.prefix), len(text.text)))
        if prompt.stand_ins:
            attention = _or_diagonal(attention, len(ids), prompt)
            text, objects, lost = _with_objects(
                text, prompt, decoded.spans, attention, len(self.prefix)
            )
        if prompt.capitals and not self.raw:
            text = in_capitals(text, text.locate(*forced)[1] if self.prefix else 0, self.language)
            objects = dict(zip(object_places(text.text), objects.values(), strict=True))
        spans = decoded.spans if text is plain else text.locate_all(decoded.spans)
        return ModelOutput(
            prompt, text.text, spans, attention, objects, lost, lost_letters, missed, inexact
        )

    def _with_callers_spelling(self, text: Mapped, prompt: Prompt) -> Mapped:
        """The prefix and the terms come back letter for letter, whatever their tokens lose."""
        start = 0
        if self.prefix and text.text.startswith(spelt := self._respelt(self.prefix)):
            end = len(spelt) + (self.prefix[-1].isspace() and text.text[len(spelt) :][:1] == " ")
            start = len(self.prefix)
            if text.text[:end] != self.prefix:
                text = text.edited([Edit(0, end, self.prefix)])
        for _, term in prompt.terms:
            if (spelt := self._respelt(term)) == term or not spelt:
                continue
            whole = whole_word(spelt).search(text.text, start)  # not the índia of índias
            if (at := whole.start() if whole else text.text.find(spelt, start)) >= 0:
                text = text.edited([Edit(at, at + len(spelt), term)])
        return text

    def _respelt(self, text: str) -> str:
        return self.vocabulary.decode(self.vocabulary.ids(text)).text

    def _without_controls(self, text: Mapped, decoded: Tokenized) -> Mapped:
        controls = self.vocabulary.controls.intersection(decoded.ids)
        if not controls and OBJECT not in text.text:
            return text
        spelt = [OBJECT, *(re.escape(self.vocabulary.piece(each)) for each in controls)]
        found = re.compile(f" ?(?:{'|'.join(spelt)})").finditer(text.text, len(self.prefix))
        text = text.edited(Edit(*each.span(), "") for each in found)
        return text.edited([Edit(0, 1, "")]) if text.text[:1] == " " != self.prefix[:1] else text

    def _with_broken_bytes_marked(
        self, text: Mapped, decoded: Tokenized, prompt: Prompt
    ) -> tuple[Mapped, int]:
        """Byte fallback can spell half a character, or a control that would break the document."""
        given = "".join([prompt.shown.text, self.prefix, *(term for _, term in prompt.terms)])
        broken = max(0, decoded.text.count(_LOST_LETTER) - given.count(_LOST_LETTER))
        found = () if self.raw else _CONTROL.finditer(text.text)
        controls = [
            Edit(*each.span(), " " if each[0].isspace() else _LOST_LETTER)
            for each in found
            if each[0] not in given
        ]
        return text.edited(controls), broken + sum(each.text != " " for each in controls)

    def _with_letters(self, text: Mapped, prompt: Prompt) -> tuple[Mapped, int]:
        start = len(self.prefix)
        found = restore_letters(
            text.text, self.language, self.vocabulary.can_spell, prompt.shown.text
        )
        text = text.edited(each for each in found if each.start >= start)
        lost = [
            Edit(*each.span(), _LOST_LETTER)
            for each in re.compile(UNKNOWN).finditer(text.text, start)
        ]
        return text.edited(lost), len(lost)


def _or_diagonal(attention: Floats | None, rows: int, prompt: Prompt) -> Floats:
    """The model's attention or, if it gives none, that of translating from left to right."""
    if attention is not None:
        return attention
    columns = len(prompt.tokens.ids)
    distance = (np.arange(rows)[:, None] + 0.5) * columns / max(rows, 1) - np.arange(columns) - 0.5
    return np.asarray(np.exp(-(distance**2)) / np.sqrt(np.pi), np.float32)


def missed_terms(text: str, prompt: Prompt) -> tuple[list[tuple[Span, str]], int]:
    if not prompt.terms:
        return [], 0
    missed, inexact, needed = [], 0, Counter[str]()
    for span, term in prompt.terms:
        needed[term] += 1
        if len(whole_word(term).findall(text)) < needed[term]:
            inexact += 1
            if text.casefold().count(term.casefold()) < needed[term]:
                missed.append((span, term))
    return missed, inexact


def _with_objects(
    text: Mapped, prompt: Prompt, token_spans: Sequence[Span], attention: Floats, prefix_end: int
) -> tuple[Mapped, dict[int, StandIn], int]:
    """Leave exactly one OBJECT for each stand-in, however often the model wrote it."""
    spans = text.locate_all(token_spans)
    written, lost = _find_stand_ins(text.text, prompt, spans, attention, prefix_end)
    changes = [(Edit(*span, OBJECT if each else ""), each) for span, each in written.items()]
    words = word_spans(text.text, spans, sorted(written)) if lost else []
    for stand_in in lost:
        at = _place_of_lost(stand_in, prompt, words, spans, attention)
        if at < prefix_end:
            at = next((end for _, end in words if end >= prefix_end), len(text.text))
        space = " " if text.text and not is_unspaced(text.text[max(at - 1, 0)]) else ""
        changes.append((Edit(at, at, space + OBJECT if at else OBJECT + space), stand_in))
    changes.sort(key=lambda change: (change[0].start, change[0].end))
    text = text.edited(edit for edit, _ in changes)
    order = [stand_in for _, stand_in in changes if stand_in]
    if any(True in each.glued for each in order):
        text = text.edited(_unglue(text.text, order))
    return text, dict(zip(object_places(text.text), order, strict=True)), len(lost)


def _find_stand_ins(
    text: str, prompt: Prompt, spans: list[Span], attention: Floats, prefix_end: int
) -> tuple[dict[Span, StandIn | None], list[StandIn]]:
    """Where each stand-in was written, with None for a repeat to remove, and the missing ones."""
    written: dict[Span, StandIn | None] = {}
    lost = []
    for stand_in in prompt.stand_ins:
        free = [
            place
            for place in stand_in.written_in(text)
            if not any(_overlap(place, other) for other in written)
        ]
        if not free:
            lost.append(stand_in)
            continue
        if stand_in.invented and not stand_in.is_count:
            written |= dict.fromkeys(free)
        if len(free) == 1:
            written[free[0]] = stand_in
            continue
        # The true one is in the caller's prefix, or else where the model looked at it most.
        by_token = attention[:, prompt.tokens_in(stand_in.span)].sum(axis=1).tolist()
        pulls = {place: _sum_over(place, spans, by_token) for place in free}
        written[max(free, key=lambda place: (place[0] < prefix_end, pulls[place]))] = stand_in
    return written, lost


def _sum_over(place: Span, spans: list[Span], values: list[float]) -> float:
    return sum(value for span, value in zip(spans, values, strict=True) if _overlap(span, place))


def _overlap(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def _place_of_lost(
    stand_in: StandIn, prompt: Prompt, words: list[Span], spans: list[Span], attention: Floats
) -> int:
    """Where a missing stand-in goes: after the word that attends most to it and the token
    before."""
    columns = prompt.tokens_in(stand_in.span)
    if not words or not columns or columns[0] == 0:
        return 0
    pull = Side("", words, spans).membership @ attention[:, columns[0] - 1 : columns[-1] + 1]
    return words[int(pull.sum(axis=1).argmax())][1]


def _unglue(text: str, order: list[StandIn]) -> list[Edit]:
    """Take out again the spaces that were put beside a stand-in for the model alone."""
    spaces = set()
    for place, stand_in in zip(object_places(text), order, strict=True):
        is_currency = _CURRENCY.fullmatch(stand_in.original) is not None
        sides = zip((place - 1, place + 1), (-1, 1), stand_in.glued, strict=True)
        for at, outwards, glued in sides:
            # A currency sign may have moved away from its figure, as in "11 milhões de £".
            has_left = is_currency and not text[at + outwards : at + outwards + 1].isdigit()
            if glued and at >= 0 and text[at : at + 1] == " " and not has_left:
                spaces.add(at)
    return [Edit(at, at + 1, "") for at in sorted(spaces)]
