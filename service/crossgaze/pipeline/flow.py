"""The pipeline's stages in their order: segment, look up in the memory, decode, check and assemble.

Each stage is a generator that the next one pulls, so memory follows the sentences in flight.
"""

import itertools
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from crossgaze.catalog.loaded_model import LoadedLeg
from crossgaze.catalog.routing import Route
from crossgaze.chunks import TranslatedChunk
from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.errors import InvalidRequestError
from crossgaze.pipeline.assembly import Assembly
from crossgaze.pipeline.attention_budget import CellBudget
from crossgaze.pipeline.decoding import Searcher
from crossgaze.pipeline.final_check import FinalCheck
from crossgaze.pipeline.pivot import Pivot
from crossgaze.pipeline.plan import Decoding, Plan
from crossgaze.pipeline.segment_state import SegmentState
from crossgaze.pipeline.sentence_result import SentenceWriter
from crossgaze.pipeline.tm_lookup import tm_matcher_for
from crossgaze.results import Sentence, TranslationWarning
from crossgaze.text.document import Document, Kept, Unit
from crossgaze.text.preprocess.icu_branches import Turn
from crossgaze.text.preprocess.prompt import (
    prompt_for,
    raw_prompt,
    with_stand_ins,
    without_ellipsis,
)
from crossgaze.text.preprocess.segmenter import Reached, Segment, Segmenter, Step, raw_segment
from crossgaze.text.preprocess.stand_ins import letter_for
from crossgaze.text.spans import Edit

T = TypeVar("T")
_RUN = 64  # items
# Is called for each finished sentence, with its unit and its translated text.
Listener = Callable[[Unit[Any], Sentence, str], None]


class _Ended(NamedTuple):
    """Marks the end of the current unit."""


# What passes from the segmenter to the assembly, in the order of the source. Only a SegmentState
# goes to the model. A bare Segment has no words for it.
_Item = Unit[Any] | SegmentState | Step | Reached | _Ended


class Flow:
    """Some units on their way through the models of one route, which the caller must be holding.

    The constructor refuses options that those models cannot honour.
    """

    def __init__(
        self,
        plan: Plan,
        route: Route,
        legs: Sequence[LoadedLeg],
        units: Iterable[Unit[Any]],
        *,
        is_markup: bool,
    ) -> None:
        self._plan, self._route, self.legs = plan, route, legs
        for leg in self.legs if is_markup else ():
            leg.model.require_attention("format")
        self.searcher = self._searcher_for(plan.decoding)
        # Without this, a sentence that fails the final check is written with a warning.
        self.falls_back = not (plan.decoding.prefix or plan.text_format.raw)
        self._letter = letter_for(each for leg in legs for each in leg.model.vocabularies)
        self._items = self._read(units)
        if plan.decoding.prefix:
            self._show_prefix(plan.decoding.prefix)

    def states(self) -> Iterator[SegmentState]:
        """Segment ahead, for a caller that checks all sentences before the engine has any.

        They then stay in memory until they are translated, so the caller must bound their number.
        """
        self._items, ahead = itertools.tee(self._items)
        return (item for item in ahead if isinstance(item, SegmentState))

    def charge(self, budget: CellBudget) -> None:
        """Spend the budget on the attention matrices that the results will hold."""
        self._route.require_direct("attention")
        for state in self.states():
            task = self.searcher.tasks.free(state.prompt)
            remembered = len(state.tm_match.tokens.ids) + 1 if state.tm_match else 0
            rows = max(task.max_tokens, remembered)
            budget.spend(len(task.source) * rows * self._plan.decoding.n_best)

    def chunks(
        self, listener: Listener | None = None
    ) -> Generator[TranslatedChunk[Any], None, None]:
        """Give at least one chunk for each unit, in order. Closing this drops the rest."""
        sentence_writer = SentenceWriter(self._plan, self.legs)
        check = FinalCheck(sentence_writer, self._translate_pieces)
        with closing(self.searcher.search(self._items, in_order=listener is not None)) as items:
            for item in items if listener else _in_runs(items):
                checkpoint()
                if isinstance(item, Unit):
                    assembly = Assembly(item, sentence_writer)
                elif isinstance(item, SegmentState):
                    source = assembly.unit.document.source
                    for each in check.outcomes(item, source) if self.falls_back else [item]:
                        if isinstance(each, TranslationWarning):
                            assembly.warn(each)
                            continue
                        sentence, text = assembly.add(each)
                        if listener:
                            listener(assembly.unit, sentence, text)
                elif isinstance(item, Segment):
                    assembly.pass_over(item)
                elif isinstance(item, Edit):
                    assembly.edit(item)
                elif isinstance(item, Kept):
                    assembly.warn(TranslationWarning("untranslated", item.reason, item.span))
                elif isinstance(item, Turn):
                    assembly.turn(item)
                elif isinstance(item, Reached):
                    yield assembly.take(item.position)
                else:
                    yield assembly.finish()

    def _searcher_for(self, decoding: Decoding) -> Searcher | Pivot:
        if self._route.is_direct:
            return Searcher(self.legs[0], self._plan, decoding)
        return Pivot(self.legs, self._plan, decoding)

    def _state_for(self, segment: Segment) -> SegmentState:
        vocabulary, prefix = self.legs[0].model.source_vocabulary, self._plan.decoding.prefix
        prompt = prompt_for(segment, vocabulary, self._route.source, prefix, self._letter)
        return SegmentState(segment, prompt)

    def _translate_pieces(self, pieces: list[Segment]) -> list[SegmentState]:
        return list(self.searcher.search(map(self._state_for, pieces), in_order=False))

    def _read(self, units: Iterable[Unit[Any]]) -> Iterator[_Item]:
        plan, language = self._plan, self._route.source
        vocabulary = self.legs[0].model.source_vocabulary
        room = min(leg.special_tokens.room for leg in self.legs)
        split, prefix = plan.text_format.split_sentences, plan.decoding.prefix
        segmenter = Segmenter(
            language, self._route.target, vocabulary, room, plan.glossary, plan.protection, split
        )
        if tm_matcher := tm_matcher_for(plan, self.legs):
            segmenter = replace(segmenter, is_one=tm_matcher.is_one)

        def whole_state(document: Document) -> SegmentState | None:
            """Keep a text as one segment if the translation memory has exactly that text."""
            if not (tm_matcher and (target := tm_matcher.stored_translation(document))):
                return None
            state = self._state_for(segmenter.whole(document))
            if 0 < len(state.prompt.tokens.ids) <= room:
                state.tm_match = tm_matcher.whole(document, target, state.segment, state.prompt)
            return state if state.tm_match else None

        for unit in units:
            yield unit
            if plan.text_format.raw:
                segment = raw_segment(unit.document.source, plan.glossary)
                prompt = raw_prompt(segment.content, vocabulary, list(segment.terms))
                yield SegmentState(segment, prompt)
            elif whole := whole_state(unit.document):
                yield whole
            else:
                for item in _in_runs(segmenter.walk(unit.document)):
                    if isinstance(item, Segment) and item.has_words:
                        state = self._state_for(item)
                        state.tm_match = tm_matcher.best(item, state.prompt) if tm_matcher else None
                        # A match has its own ending, and a tag would come to enclose the dots.
                        if not (state.tm_match or prefix or _has_tags(item)):
                            state.prompt = without_ellipsis(state.prompt, vocabulary, language)
                        yield state
                    else:
                        yield item
            yield _Ended()

    def _show_prefix(self, prefix: str) -> None:
        """Give the searcher the prefix with stand-ins for its placeholders, as the model has."""
        states = list(itertools.islice(self.states(), 2))
        if len(states) != 1:
            cause = "needs exactly one sentence; see split_sentences"
            raise InvalidRequestError(cause, field="prefix")
        shown = with_stand_ins(prefix, states[0].prompt)
        self.searcher = self._searcher_for(replace(self._plan.decoding, prefix=shown.text))


def _has_tags(segment: Segment) -> bool:
    return bool(segment.codes) and any(each.kind != "key" for each in segment.codes)


def _in_runs(items: Iterator[T]) -> Iterator[T]:
    """A stage that does many items in a row keeps its code in the processor's caches."""
    while run := list(itertools.islice(items, _RUN)):
        yield from run
