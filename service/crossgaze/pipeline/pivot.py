"""Translate through English, with the two models' attention composed into one."""

from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np

from crossgaze.catalog.loaded_model import LoadedLeg
from crossgaze.pipeline.decoding import Searcher
from crossgaze.pipeline.plan import Decoding, Plan
from crossgaze.pipeline.segment_state import Candidate, Other, SegmentState
from crossgaze.text.postprocess.alignment import Side
from crossgaze.text.postprocess.detokenize import ModelOutput
from crossgaze.text.postprocess.repair import with_typography
from crossgaze.text.preprocess.prompt import Prompt, raw_prompt
from crossgaze.text.preprocess.stand_ins import spelt_out
from crossgaze.text.spans import Mapped, Span


class Pivot:
    """Two Searchers in a row. Each has a state of its own for a segment, linked by `whole`."""

    def __init__(self, legs: Sequence[LoadedLeg], plan: Plan, decoding: Decoding) -> None:
        self._inward_leg, self._outward = legs
        self._first = Searcher(self._inward_leg, plan, _into_english(decoding))
        self._second = Searcher(self._outward, plan, decoding)
        self._has_prefix = bool(decoding.prefix)
        self.tasks = self._first.tasks

    def search(
        self, items: Iterable[SegmentState | Other], in_order: bool
    ) -> Generator[SegmentState | Other, None, None]:
        with (
            closing(self._first.search(self._inward(items), in_order)) as english,
            closing(self._second.search(self._onward(english), in_order)) as done,
        ):
            for item in done:
                yield self._finished(_both_legs(item)) if isinstance(item, SegmentState) else item

    def _finished(self, state: SegmentState) -> SegmentState:
        """Restore what the source has and the English has not, now that the two legs are one."""
        state.candidates = [
            each
            if each.is_reused or self._has_prefix
            else replace(each, output=with_typography(each.output, self._outward.languages[1], 0))
            for each in state.candidates
        ]
        return state

    def _inward(self, items: Iterable[SegmentState | Other]) -> Iterator[SegmentState | Other]:
        """A fuzzy match's source is put into English too, just before its segment, so that the
        second leg can compare the two."""
        for item in items:
            if not isinstance(item, SegmentState):
                yield item
                continue
            if (found := item.tm_match) and not found.is_exact:
                text = Mapped.verbatim(found.adapted.source)
                prompt = raw_prompt(text, self._inward_leg.model.source_vocabulary, [])
                if len(prompt.tokens.ids) <= self._inward_leg.special_tokens.room:
                    yield SegmentState(item.segment, prompt)
            plain = replace(
                item.prompt, terms=[], capitals=False, hidden_marks=None, ellipsis="", stressed=()
            )
            yield SegmentState(item.segment, plain, whole=item)

    def _onward(self, items: Iterable[SegmentState | Other]) -> Iterator[SegmentState | Other]:
        remembered = ""
        for item in items:
            if not isinstance(item, SegmentState):
                yield item
            elif item.whole is None:
                remembered = item.candidates[0].output.text
            else:
                second = self._second_leg(item)
                if found := item.whole.tm_match:
                    adapted = replace(found.adapted, source=remembered)
                    second.tm_match = replace(found, adapted=adapted)
                remembered = ""
                yield second

    def _second_leg(self, first: SegmentState) -> SegmentState:
        """Make the English a prompt. Meanwhile `whole` keeps the first leg's candidates."""
        whole = first.whole
        assert whole
        whole.candidates = first.candidates
        english = first.candidates[0].output
        given = list(english.objects.values())
        shown, stand_ins = spelt_out(Mapped.verbatim(english.text), given)
        if self._has_prefix:  # it is spaced for the source's stand-ins, and must come back so
            pairs = zip(stand_ins, given, strict=True)
            stand_ins = [replace(new, glued=old.glued) for new, old in pairs]
        terms = [
            (shown.locate(*span), term) for span, term in _english_terms(english, whole.prompt)
        ]
        tokens = self._outward.model.source_vocabulary.encode(shown.text)
        room = self._outward.special_tokens.room
        whole.english_cut = first.candidates[0].hypothesis.truncated or len(tokens.ids) > room
        read = replace(tokens, ids=tokens.ids[:room], spans=tokens.spans[:room])
        prompt = Prompt(
            shown, read, stand_ins, terms, whole.prompt.capitals, ellipsis=whole.prompt.ellipsis
        )
        return SegmentState(whole.segment, prompt, whole=whole)


def _into_english(decoding: Decoding) -> Decoding:
    """The caller's demands on the result concern the second model alone."""
    return replace(decoding, prefix="", n_best=1, max_tokens=None)


def _both_legs(second: SegmentState) -> SegmentState:
    whole = second.whole
    assert whole
    first = whole.candidates[0]
    whole.candidates = [_composed(whole.prompt, first, each) for each in second.candidates]
    whole.english_cut &= not whole.candidates[0].is_reused
    return whole


def _english_terms(english: ModelOutput, prompt: Prompt) -> list[tuple[Span, str]]:
    """Attach each term to the English word that is best aligned to its source term."""
    if not prompt.terms:
        return []
    source, target = english.alignment.source, english.alignment.target
    free = [at for at, word in enumerate(target.strings) if word[:1].isalnum()]
    terms = []
    for (start, end), term in prompt.terms[: len(free)]:
        columns = [at for at, (a, b) in enumerate(source.words) if a < end and b > start]
        pull = english.alignment.strengths[free][:, columns].sum(axis=1)
        terms.append((target.words[free.pop(int(pull.argmax()))], term))
    return sorted(terms)


def _missed_terms(prompt: Prompt, final: ModelOutput) -> list[tuple[Span, str]]:
    written = Counter(term for _, term in final.prompt.terms)
    written.subtract(term for _, term in final.missed_terms)
    missed = []
    for span, term in prompt.terms:
        written[term] -= 1
        if written[term] < 0:
            missed.append((span, term))
    return missed


def _composed(prompt: Prompt, first: Candidate, second: Candidate) -> Candidate:
    """Join the two legs' candidates: their attention is multiplied, and their scores added."""
    english, final = first.output, second.output
    read = [final.prompt.shown.origin(*each) for each in final.prompt.tokens.spans]
    # [the second model's source tokens, the first model's target tokens]
    overlap = Side("", [(a, max(b, a + 1)) for a, b in read], english.token_spans).membership
    overlap /= np.maximum(overlap.sum(axis=1, keepdims=True), 1)
    originals = {stand_in.origin: stand_in for stand_in in prompt.stand_ins}
    output = replace(
        final,
        prompt=prompt,
        models_attention=final.attention @ overlap @ english.attention,
        objects={at: originals[stand_in.origin] for at, stand_in in final.objects.items()},
        lost_letters=0 if second.is_reused else english.lost_letters + final.lost_letters,
        was_cut_back=not second.is_reused and (english.was_cut_back or final.was_cut_back),
        forced_numbers=0 if second.is_reused else english.forced_numbers + final.forced_numbers,
        missed_terms=[] if second.is_reused else _missed_terms(prompt, final),
    )
    hypothesis = replace(second.hypothesis, score=first.hypothesis.score + second.hypothesis.score)
    both = [*second.log_probs, sum(first.log_probs)]
    return replace(second, hypothesis=hypothesis, output=output, log_probs=both)
