"""Decode a stream of segments with one model, and search again where a result has a fault."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial

from crossgaze.catalog.loaded_model import LoadedLeg
from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.engine.interface import Hypothesis, SearchTask
from crossgaze.pipeline.beam_fallback import BeamFallback
from crossgaze.pipeline.dedup import SearchCache
from crossgaze.pipeline.forcing import Forcer
from crossgaze.pipeline.label_retries import LabelRetries, Rivals, may_be_invented
from crossgaze.pipeline.plan import Decoding, Plan
from crossgaze.pipeline.search_tasks import SearchTasks
from crossgaze.pipeline.segment_state import Candidate, Other, SegmentState, in_windows
from crossgaze.pipeline.tm_lookup import score_matches
from crossgaze.text.language.negation import negations
from crossgaze.text.postprocess.confidence import tempered
from crossgaze.text.postprocess.copied_sentences import as_copy
from crossgaze.text.postprocess.detokenize import Detokenizer
from crossgaze.text.postprocess.language_check import LanguageCheck
from crossgaze.text.postprocess.repair import repaired
from crossgaze.text.postprocess.spelling import Respeller
from crossgaze.text.preprocess.prompt import Prompt, hinted, raw_prompt
from crossgaze.text.spans import Span

# Memory matches and second tries are gathered from this many items, so that they too share batches.
_MATCH_WINDOW, _RETRY_WINDOW = 64, 128
_BADLY_PLACED = 2.0  # nats


class Searcher:
    """Gives each segment its candidates, and decides which segments get a second search."""

    def __init__(self, leg: LoadedLeg, plan: Plan, decoding: Decoding) -> None:
        self.tasks = SearchTasks(leg, plan, decoding)
        self._leg, self._model, self._special_tokens = leg, leg.model, leg.special_tokens
        self._cache = SearchCache(leg.model.engine, leg.model.id)
        self._raw, self._n_best = plan.text_format.raw, decoding.n_best
        self._languages, self._has_set_beam = leg.languages, decoding.beam_size is not None
        self._score = partial(score_matches, leg, self.tasks.ranking)
        self._tempered = partial(tempered, architecture=leg.model.card.architecture)
        self._fallback = BeamFallback(self._languages, attends=leg.model.has_attention)
        self._respeller = Respeller(leg.model.vocabularies, self._languages)
        others = (each.target for each in leg.model.card.directions)
        self._language_check = LanguageCheck(leg.languages, others)
        self._detokenizer = Detokenizer(
            leg.model.target_vocabulary, leg.direction.target, decoding.prefix, self._raw
        )

    def search(
        self, items: Iterable[SegmentState | Other], in_order: bool
    ) -> Generator[SegmentState | Other, None, None]:
        """Give the items back in their order. `in_order` is passed on to `Engine.search`."""
        ready = in_windows(iter(items), _MATCH_WINDOW, lambda state: state.tm_match, self._score)
        if self.tasks.widens:
            ready = in_windows(ready, _RETRY_WINDOW, lambda state: state.guide, self._try_guided)
        with closing(self._first_tries(ready, in_order)) as tried:
            yield from in_windows(tried, _RETRY_WINDOW, self._needs_another_try, self._try_again)

    def _try_guided(self, states: list[SegmentState]) -> None:
        """Even a greedy model needs a beam for a fuzzy match, to weigh keeping each word of it."""
        guided = [state for state in states if state.guide]
        for state, hypotheses in zip(guided, self._search_widely(guided), strict=True):
            state.candidates = self._read(state, state.prompt, hypotheses)

    def _first_tries(
        self, items: Iterator[SegmentState | Other], in_order: bool
    ) -> Generator[SegmentState | Other, None, None]:
        def task_of(item: SegmentState | Other) -> SearchTask | None:
            if isinstance(item, SegmentState) and not item.candidates:
                return self.tasks.free(item.prompt, item.template)
            return None

        tasks = ((each, task_of(each)) for each in items)
        with closing(self._cache.stream(self.tasks.beam_size, tasks, in_order)) as results:
            for item, hypotheses in results:
                if hypotheses and isinstance(item, SegmentState):
                    item.candidates = self._read(item, item.prompt, hypotheses)
                yield item

    def _try_again(self, states: list[SegmentState]) -> None:
        labels = [state for state in states if self._is_unsure_label(state)]
        retries = LabelRetries(self._leg, self.tasks, self._cache, self._fallback, self._candidate)
        # This comes first, since a wider beam only finds an invented review that is nearer.
        self._prefer(retries.in_quotes(list(filter(self._may_be_invented, states))))
        self._widen([state for state in states if self._needs_beam(state)])
        self._prefer(retries.where_signs_agree(labels))
        self._prefer(retries.with_lost_starts(list(filter(self._has_lost_start, states))))
        parties = list(filter(self._has_copied_party, states))
        self._prefer(retries.with_parties_in_lower_case(parties))
        self._constrain(states)
        if not self._raw:
            forcer = Forcer(self._languages, self._fallback, self._constrained, self._alone)
            forcer.translate_copied_phrases(states)
            forcer.hold_to_numbers(states)
            forcer.hold_to_names(states)
        self._try_unguided([state for state in states if state.is_suspect()])

    def _prefer(self, rivals: Rivals) -> None:
        for state, rival in rivals:
            state.candidates = self._distinct([rival, *state.candidates])

    def _needs_another_try(self, state: SegmentState) -> bool:
        if any(state.candidates[0].faults) or state.is_suspect() or state.lost_names():
            return True
        if not self._raw and self._fallback.has_forcible_fault(state.candidates[0]):
            return True
        if self._needs_beam(state) or self._may_be_invented(state) or self._has_copied_party(state):
            return True
        return self._is_unsure_label(state) or self._has_lost_start(state)

    def _may_respell(self, state: SegmentState) -> bool:
        """Whether the model may be shown the segment in another spelling. A prefix and a memory's
        match belong to the spelling that it has."""
        return not (self._raw or self._detokenizer.prefix or state.tm_match)

    def _may_be_invented(self, state: SegmentState) -> bool:
        if self._has_set_beam or not self._may_respell(state):
            return False
        return self._model.card.architecture == "t5" and may_be_invented(state.candidates[0])

    def _has_copied_party(self, state: SegmentState) -> bool:
        if state.prompt.terms or not self._may_respell(state):
            return False
        return self._fallback.copied_party(state.candidates[0]) is not None

    def _has_lost_start(self, state: SegmentState) -> bool:
        if self._has_set_beam or not self._may_respell(state):
            return False
        return self._fallback.misses_start(state.candidates[0])

    def _is_unsure_label(self, state: SegmentState) -> bool:
        if not (self.tasks.widens and self._may_respell(state)):
            return False
        return self._fallback.doubts_label(state.candidates[0])

    def _needs_beam(self, state: SegmentState) -> bool:
        """A greedy result that lacks a term or a stand-in gets constrained decoding instead."""
        best = state.candidates[0]
        if state.guide or best.is_reused:
            return False
        if not self.tasks.widens:
            return not (self._raw or any(best.faults)) and self._is_damaged(state)
        return self._n_best > 1 or (not any(best.faults) and self._is_doubtful(best))

    def _is_damaged(self, state: SegmentState) -> bool:
        """Whether its result has a fault that earns a wider search even after a beam."""
        best = state.candidates[0]
        if best.output.is_foreign or best.output.foreign_words:
            return True
        if self._fallback.omits(best) and not self._has_set_beam:
            return True
        return bool(self._fallback.lost_number(best)) and state.has_digits

    def _is_doubtful(self, candidate: Candidate) -> bool:
        return not self._raw and self._fallback.doubts(candidate)

    def _widen(self, states: list[SegmentState]) -> None:
        """Search with a beam. A sound greedy result stays first, whatever `n_best` is."""
        for state, hypotheses in zip(states, self._search_widely(states), strict=True):
            best = state.candidates[0]
            rivals = [self._candidate(state, state.prompt, each) for each in hypotheses]
            if not any(best.faults) and self._is_doubtful(best):
                best = self._fallback.best(best, rivals)
            if self.tasks.widens or best is not state.candidates[0]:
                state.candidates = self._distinct([best, *rivals])

    def _search_widely(self, states: list[SegmentState]) -> list[list[Hypothesis]]:
        tasks = [self.tasks.wide(state.prompt, state.template) for state in states]
        found: dict[int, list[Hypothesis]] = {}
        for size in {task.beam_size for task in tasks}:
            own = {at: task for at, task in enumerate(tasks) if task.beam_size == size}
            found |= zip(own, self._cache.search(size, own.values()), strict=True)
        return [found[at] for at in range(len(tasks))]

    def _constrain(self, states: list[SegmentState]) -> None:
        """Force the missing terms. If one then sits badly, put it into the source as a hint too."""
        self._retry([(state, state.prompt) for state in states if any(state.candidates[0].faults)])
        if self._raw:
            return
        hints = [
            (state, hinted(state.prompt, self._model.source_vocabulary))
            for state in states
            if state.candidates[0].faults[0]
            or state.candidates[0].hypothesis.placement_cost > _BADLY_PLACED
        ]
        room = self._special_tokens.room
        self._retry(
            [(state, hint) for state, hint in hints if hint and len(hint.tokens.ids) <= room]
        )

    def _retry(self, tries: list[tuple[SegmentState, Prompt]]) -> None:
        """Each segment keeps the better of its old candidates and its new ones."""
        for (state, _), constrained in zip(tries, self._constrained(tries), strict=True):
            state.candidates = min(state.candidates, constrained, key=lambda each: each[0].demerits)

    def _constrained(self, tries: list[tuple[SegmentState, Prompt]]) -> list[list[Candidate]]:
        tasks = [
            self.tasks.constrained(prompt, len(state.candidates[0].hypothesis.ids), state.template)
            for state, prompt in tries
        ]
        found = self._cache.search(self.tasks.constrained_beam_size, tasks)
        return [
            self._read(*each, hypotheses) for each, hypotheses in zip(tries, found, strict=True)
        ]

    def _alone(self, parts: list[tuple[SegmentState, Span]]) -> list[str]:
        """The translation of each of these spans of a prompt, without its sentence."""
        source, target = self._model.vocabularies
        prompts = (raw_prompt(state.prompt.shown.cut(*span), source, []) for state, span in parts)
        tasks = [replace(self.tasks.free(each), prefix=[]) for each in prompts]
        found = self._cache.search(self.tasks.beam_size, tasks)
        return [target.decode(best.ids[:-1]).text.rstrip(" .") for best, *_ in found]

    def _try_unguided(self, states: list[SegmentState]) -> None:
        """Translate without the fuzzy match, where that may have led to a wrong meaning."""
        bare = [SegmentState(each.segment, each.prompt) for each in states]
        for state, unguided in zip(states, list(self.search(bare, in_order=False)), strict=True):
            guided, own = (
                negations(each.candidates[0].output.text, self._languages[1])
                for each in (state, unguided)
            )
            agrees = guided is not None and own is not None and len(guided) == len(own)
            if state.is_misled() or not agrees:
                state.candidates, state.unheld_names = unguided.candidates, []

    def _read(
        self, state: SegmentState, prompt: Prompt, hypotheses: list[Hypothesis]
    ) -> list[Candidate]:
        return self._distinct(self._candidate(state, prompt, each) for each in hypotheses)

    def _distinct(self, found: Iterable[Candidate]) -> list[Candidate]:
        """Keep the first candidate, and up to `n_best` in all that differ and are no worse."""
        kept: list[Candidate] = []
        for candidate in found:
            repeats = any(each.output.text == candidate.output.text for each in kept)
            is_empty = not candidate.output.text
            worse = bool(kept) and (is_empty or candidate.faults > kept[0].faults)
            is_same_search = any(each.hypothesis.ids == candidate.hypothesis.ids for each in kept)
            if not (is_same_search if self._raw else repeats or worse):
                kept.append(candidate)
            if len(kept) == self._n_best:
                break
        return kept

    def _candidate(self, state: SegmentState, prompt: Prompt, hypothesis: Hypothesis) -> Candidate:
        checkpoint()
        ids = hypothesis.ids if hypothesis.truncated else hypothesis.ids[:-1]
        attention = hypothesis.attention
        if attention is not None:
            attention = self._special_tokens.between_texts(
                attention, len(prompt.tokens.ids), len(ids)
            )
        trace = hypothesis.template_positions
        output = self._detokenizer.read(
            prompt, ids, attention, state.guide.spellings(trace) if state.guide else None
        )
        if not (self._raw or hypothesis.truncated):
            start = len(self._detokenizer.prefix)
            unrepaired, source = output, state.segment.content.text
            output = repaired(output, self._languages, start, self._respeller)
            # Through English, the second model reads every number as an English one.
            if output.text != source and not state.whole:
                output = as_copy(unrepaired, source, self._languages) or output
            output = self._language_check.checked(output, start)
        if not (state.guide and state.tm_match):
            return Candidate(hypothesis, output, self._tempered(hypothesis.log_probs))
        output = replace(output, reworded=state.tm_match.adapted.reworded)
        own = [at for at, position in enumerate(trace) if position < 0]
        relieved = self._tempered(state.guide.log_probs(hypothesis))
        return Candidate(hypothesis, output, relieved, state.tm_match, own)
