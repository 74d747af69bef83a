"""Translate through English, with the two models' attention composed into one."""

import itertools
from collections import Counter
from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from crossgaze.catalog.routing import Journey
from crossgaze.engine.scheduler import Scheduler
from crossgaze.pipeline.searching import Candidate, SentenceTranslator
from crossgaze.requests import TranslateRequest
from crossgaze.text.language.words import is_unspaced
from crossgaze.text.source.prompt import Prompt
from crossgaze.text.source.segments import Segment
from crossgaze.text.spans import Edit, Mapped, Span
from crossgaze.text.target.alignment import Side
from crossgaze.text.target.reading import Reading

# The request's demands on the result concern the second model alone.
_FIRST_LEG = {"prefix": None, "n_best": 1, "max_tokens": None}


@dataclass(frozen=True)
class PivotCandidate(Candidate):
    english_cut: bool  # the hypothesis is the second model's, and is `truncated` by that one alone


class PivotTranslator:
    def __init__(self, scheduler: Scheduler, journey: Journey, request: TranslateRequest) -> None:
        first, second = journey.legs
        self._first = SentenceTranslator(scheduler, first, request.model_copy(update=_FIRST_LEG))
        self._second = SentenceTranslator(scheduler, second, request)
        self._vocabulary, self._room = second.model.source_vocabulary, second.room
        self._has_prefix = bool(request.prefix)

    def prompt(self, segment: Segment) -> Prompt:
        return self._first.prompt(segment)

    def translate(
        self, prompts: Iterable[Prompt], *, in_order: bool = False
    ) -> Generator[list[Candidate], None, None]:
        given, to_first, to_bridge = itertools.tee(prompts, 3)
        plain = (replace(each, terms=[], capitals=False) for each in to_first)
        with closing(self._first.translate(plain, in_order=in_order)) as halfway:
            ahead, behind = itertools.tee(
                (best, *self._bridge(best.reading, prompt))
                for (best, *_), prompt in zip(halfway, to_bridge, strict=True)
            )
            bridges = (bridge for _, bridge, _ in ahead)
            with closing(self._second.translate(bridges, in_order=in_order)) as found:
                for candidates, (first, _, cut), prompt in zip(found, behind, given, strict=True):
                    yield [_composed(prompt, first, second, cut) for second in candidates]

    def _bridge(self, english: Reading, prompt: Prompt) -> tuple[Prompt, bool]:
        """The English as a prompt, and whether it is more than the second model can read."""
        edits, stand_ins, growth = [], [], 0
        for at, stand_in in english.objects.items():
            before, after = (
                stand_in.invented and edge.isalnum() and not is_unspaced(edge)
                for edge in (english.text[at - 1 : at], english.text[at + 1 : at + 2])
            )
            edits.append(Edit(at, at + 1, " " * before + stand_in.text + " " * after))
            start = at + growth + before
            span = (start, start + len(stand_in.text))
            # A prefix is spaced for the source's stand-ins, and must come back as it was given.
            glued = stand_in.glued if self._has_prefix else (before, after)
            stand_ins.append(replace(stand_in, span=span, glued=glued))
            growth += len(edits[-1].text) - 1
        shown = Mapped.verbatim(english.text).edited(edits)
        terms = [(shown.locate(*span), term) for span, term in _english_terms(english, prompt)]
        tokens = self._vocabulary.encode(shown.text)
        read = replace(tokens, ids=tokens.ids[: self._room], spans=tokens.spans[: self._room])
        return Prompt(shown, read, stand_ins, terms, prompt.capitals), len(tokens.ids) > self._room


def _english_terms(english: Reading, prompt: Prompt) -> list[tuple[Span, str]]:
    """Each term at the English word that its source most became. No word takes two."""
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


def _missed_terms(prompt: Prompt, final: Reading) -> list[tuple[Span, str]]:
    written = Counter(term for _, term in final.prompt.terms)
    written.subtract(term for _, term in final.missed_terms)
    missed = []
    for span, term in prompt.terms:
        written[term] -= 1
        if written[term] < 0:
            missed.append((span, term))
    return missed


def _composed(prompt: Prompt, first: Candidate, second: Candidate, overflowed: bool) -> Candidate:
    english, final = first.reading, second.reading
    read = [final.prompt.shown.origin(*each) for each in final.prompt.tokens.spans]
    # [the second model's source tokens, the first model's target tokens]
    overlap = Side("", [(a, max(b, a + 1)) for a, b in read], english.token_spans).membership()
    overlap /= np.maximum(overlap.sum(axis=1, keepdims=True), 1)
    originals = {stand_in.origin: stand_in for stand_in in prompt.stand_ins}
    reading = replace(
        final,
        prompt=prompt,
        attention=final.attention @ overlap @ english.attention,
        objects={at: originals[stand_in.origin] for at, stand_in in final.objects.items()},
        lost_letters=english.lost_letters + final.lost_letters,
        missed_terms=_missed_terms(prompt, final),
    )
    hypothesis = replace(second.hypothesis, score=first.hypothesis.score + second.hypothesis.score)
    return PivotCandidate(hypothesis, reading, first.hypothesis.truncated or overflowed)
