"""Translate through English, with the two models' attention composed into one."""

import itertools
from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import replace

import numpy as np

from crossgaze.engine.scheduler import Scheduler
from crossgaze.options import TranslateRequest
from crossgaze.pipeline.catalog import Journey
from crossgaze.pipeline.sentences import Candidate, SentenceTranslator
from crossgaze.results import Span
from crossgaze.text.alignment import Side
from crossgaze.text.mapped import Edit, Mapped
from crossgaze.text.prompt import Prompt
from crossgaze.text.reading import Reading
from crossgaze.text.segments import Segment

# The request's demands on the result concern the second model alone.
_FIRST_LEG = {"prefix": None, "n_best": 1, "max_tokens": None}


class PivotTranslator:
    def __init__(self, scheduler: Scheduler, journey: Journey, request: TranslateRequest) -> None:
        first, second = journey.legs
        self._first = SentenceTranslator(scheduler, first, request.model_copy(update=_FIRST_LEG))
        self._second = SentenceTranslator(scheduler, second, request)
        self._vocabulary = second.model.source_vocabulary

    def prompt(self, segment: Segment) -> Prompt:
        return self._first.prompt(segment)

    def translate(
        self, prompts: Iterable[Prompt], *, in_order: bool = False
    ) -> Generator[list[Candidate], None, None]:
        given, to_first, to_bridge = itertools.tee(prompts, 3)
        plain = (replace(each, terms=[], capitals=False) for each in to_first)
        with closing(self._first.translate(plain, in_order=in_order)) as halfway:
            ahead, behind = itertools.tee(each[0] for each in halfway)
            bridges = (self._bridge(a.reading, b) for a, b in zip(ahead, to_bridge, strict=True))
            with closing(self._second.translate(bridges, in_order=in_order)) as found:
                for candidates, first, prompt in zip(found, behind, given, strict=True):
                    yield [_composed(prompt, first, second) for second in candidates]

    def _bridge(self, english: Reading, prompt: Prompt) -> Prompt:
        """The English as a prompt, whose spans map to the first model's output."""
        edits = [Edit(at, at + 1, stand_in.text) for at, stand_in in english.objects.items()]
        shown = Mapped.verbatim(english.text).edited(edits)
        stand_ins = [
            replace(stand_in, span=shown.locate(at, at + 1))
            for at, stand_in in english.objects.items()
        ]
        terms = [(shown.locate(*_counterpart(english, span)), term) for span, term in prompt.terms]
        terms = [(span, term) for span, term in terms if span[0] < span[1]]
        return Prompt(shown, self._vocabulary.encode(shown.text), stand_ins, terms, prompt.capitals)


def _counterpart(english: Reading, span: Span) -> Span:
    """The English word that a span of the source most became."""
    source, target = english.alignment.source, english.alignment.target
    columns = [at for at, (a, b) in enumerate(source.words) if a < span[1] and b > span[0]]
    words = [at for at, word in enumerate(target.strings) if word[0].isalnum()]
    if not words:
        return 0, 0
    pull = english.alignment.strengths[words][:, columns].sum(axis=1)
    return target.words[words[int(pull.argmax())]]


def _composed(prompt: Prompt, first: Candidate, second: Candidate) -> Candidate:
    english, final = first.reading, second.reading
    read = [final.prompt.shown.origin(*each) for each in final.prompt.tokens.spans]
    # [the second model's source tokens, the first model's target tokens]
    overlap = Side("", [(a, max(b, a + 1)) for a, b in read], english.token_spans).membership()
    overlap /= np.maximum(overlap.sum(axis=1, keepdims=True), 1)
    originals = {stand_in.origin: stand_in for stand_in in prompt.stand_ins}
    written = {term for _, term in final.prompt.terms} - {term for _, term in final.missed_terms}
    reading = replace(
        final,
        prompt=prompt,
        attention=final.attention @ overlap @ english.attention,
        objects={at: originals[stand_in.origin] for at, stand_in in final.objects.items()},
        lost_letters=english.lost_letters + final.lost_letters,
        missed_terms=[(span, term) for span, term in prompt.terms if term not in written],
    )
    hypothesis = replace(
        second.hypothesis,
        score=first.hypothesis.score + second.hypothesis.score,
        truncated=first.hypothesis.truncated or second.hypothesis.truncated,
    )
    return Candidate(hypothesis, reading)
