"""What the model is shown of a sentence: stand-ins for its placeholders, and no all-capitals."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from crossgaze.text.language.by_language import rules_for
from crossgaze.text.language.casing import is_shouted, sentence_case
from crossgaze.text.preprocess.rare_letters import respelt
from crossgaze.text.preprocess.segmenter import Segment
from crossgaze.text.preprocess.stand_ins import StandIn, invent, spelt_out
from crossgaze.text.preprocess.stressed_words import with_stressed_words_calmed
from crossgaze.text.preprocess.vocabulary import Tokenized, Vocabulary
from crossgaze.text.spans import Edit, LazySpans, Mapped, Span
from crossgaze.util.records import record

_LABEL_WITH_ELLIPSIS = re.compile(r"(?:\S+ ){0,3}\S*\w(?P<ellipsis>\.\.\.|…)")


@record
class Prompt:
    """A segment as the model reads it, with what is needed to check and restore its translation."""

    shown: Mapped
    tokens: Tokenized
    stand_ins: list[StandIn]
    terms: list[tuple[Span, str]]  # a span of the prompt, and its translation
    capitals: bool
    hidden_marks: Mapping[int, str] | None = None  # those shown in ASCII, by their starts
    ellipsis: str = ""  # that the source ends with, and the model is not shown
    stressed: Sequence[Span] = ()  # the source's words in capitals that are shown in lower case

    def tokens_in(self, span: Span) -> list[int]:
        start, end = span
        return [
            at for at, (a, b) in enumerate(self.tokens.spans) if a < end and max(b, a + 1) > start
        ]


def raw_prompt(text: Mapped, vocabulary: Vocabulary, terms: list[tuple[Span, str]]) -> Prompt:
    ids = vocabulary.ids(text.text)
    spans = LazySpans(len(ids), lambda: vocabulary.encode(text.text).spans)
    return Prompt(text, Tokenized(text.text, ids, spans), [], terms, capitals=False)


def prompt_for(
    segment: Segment, vocabulary: Vocabulary, language: str, prefix: str = "", letter: str = "X"
) -> Prompt:
    """Make a segment's prompt. No stand-in may clash with `prefix`, the caller's start of the
    translation. `letter` starts the stand-ins for names."""
    content, capitals = segment.content, is_shouted(segment.content.text)
    stressed: list[Span] = []
    if capitals:
        content = sentence_case(content, language)
    else:
        content, stressed = with_stressed_words_calmed(content, vocabulary, language)
    shown = content = respelt(content, vocabulary, language)
    stand_ins: list[StandIn] = []
    if segment.placeholders:
        taken = "\n".join([content.text, prefix, *(term.target for term in segment.terms)])
        shown, stand_ins = spelt_out(content, invent(segment.placeholders, content, taken, letter))
    terms = [(shown.locate(*term.span), term.target) for term in segment.terms]
    tokens, hidden = vocabulary.encode(shown.text), segment.hidden_marks
    return Prompt(shown, tokens, stand_ins, terms, capitals, hidden, stressed=stressed)


def without_ellipsis(prompt: Prompt, vocabulary: Vocabulary, language: str) -> Prompt:
    """Hide a label's dots: models take "Save As…" for a sentence's start, and make up the rest."""
    text = prompt.shown.text
    label = _LABEL_WITH_ELLIPSIS.fullmatch(text) if text.endswith(("...", "…")) else None
    if not label or any(end > label.start("ellipsis") for (_, end), _ in prompt.terms):
        return prompt
    if (ongoing := rules_for(language).ongoing) and re.match(rf"(?i)(?:{ongoing})\b", text):
        return prompt  # the dots tell "Loading…" from the noun
    shown = prompt.shown.cut(0, label.start("ellipsis"))
    tokens = vocabulary.encode(shown.text)
    return replace(prompt, shown=shown, tokens=tokens, ellipsis=label["ellipsis"])


def with_stand_ins(translation: str, prompt: Prompt) -> Mapped:
    """A caller's translation, or its start, as the model would write it for this prompt."""
    free, edits = translation, []
    # The longest first, since $user is also the start of $username.
    for stand_in in sorted(prompt.stand_ins, key=lambda each: -len(each.original)):
        piece = stand_in.original
        if (start := free.find(piece)) >= 0:
            end = start + len(piece)
            free = free[:start] + "\ud800" * len(piece) + free[end:]  # no valid text has this
            before = stand_in.glued[0] and translation[start - 1 : start].isalnum()
            after = stand_in.glued[1] and translation[end : end + 1].isalnum()
            edits.append(Edit(start, end, " " * before + stand_in.text + " " * after))
    return Mapped.verbatim(translation).edited(sorted(edits))


def hinted(prompt: Prompt, vocabulary: Vocabulary) -> Prompt | None:
    """The prompt with each term's translation in its place, which a model tends to copy.

    None if there is no term that the source vocabulary can mostly spell.
    """
    edits = [
        Edit(*span, term)
        for span, term in prompt.terms
        if 2 * sum(map(vocabulary.can_spell, term)) > len(term)
    ]
    if not edits:
        return None

    def moved(span: Span) -> Span:
        start, end = (
            at + sum(len(text) - (last - first) for first, last, text in edits if last <= at)
            for at in span
        )
        return start, end

    shown = prompt.shown.edited(edits)
    return replace(
        prompt,
        shown=shown,
        tokens=vocabulary.encode(shown.text),
        stand_ins=[replace(each, span=moved(each.span)) for each in prompt.stand_ins],
        terms=[(moved(span), term) for span, term in prompt.terms],
    )
