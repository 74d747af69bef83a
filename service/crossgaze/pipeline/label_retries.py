"""A model often understands a bare label better when a full stop or a colon follows it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from crossgaze.catalog.loaded_model import LoadedLeg
from crossgaze.engine.interface import Hypothesis
from crossgaze.pipeline.beam_fallback import BeamFallback
from crossgaze.pipeline.dedup import SearchCache
from crossgaze.pipeline.search_tasks import SearchTasks
from crossgaze.pipeline.segment_state import Candidate, SegmentState
from crossgaze.text.postprocess.labels import restores_start
from crossgaze.text.preprocess.prompt import Prompt, raw_prompt
from crossgaze.text.spans import Mapped

Rivals = Iterator[tuple[SegmentState, Candidate]]


@dataclass(frozen=True)
class LabelRetries:
    """Each public method gives the labels for which it has a better translation."""

    leg: LoadedLeg
    tasks: SearchTasks
    cache: SearchCache
    judge: BeamFallback
    read: Callable[[SegmentState, Prompt, Hypothesis], Candidate]

    def where_signs_agree(self, states: list[SegmentState]) -> Rivals:
        """Translate each label with a full stop and with a colon, and take what both give."""
        texts = self._with_signs(states, ".:")
        agreed = [
            (state, sentence)
            for state, sentence, heading in zip(states, texts[::2], texts[1::2], strict=True)
            if sentence and sentence == heading
            if sentence.lower() != state.candidates[0].output.text.lower()
        ]
        return (x for x in self._forced(agreed) if self.judge.accepts(x[0].candidates[0], x[1]))

    def with_lost_starts(self, states: list[SegmentState]) -> Rivals:
        """Translate each label with a full stop, and take that if it only adds the lost word."""
        language = self.leg.direction.target
        return self._forced(
            [
                (state, text)
                for state, text in zip(states, self._with_signs(states, "."), strict=True)
                if restores_start(text, state.candidates[0].output.alignment, language)
            ]
        )

    def _with_signs(self, states: list[SegmentState], signs: str) -> list[str]:
        source, target = self.leg.model.vocabularies
        shown = (Mapped.verbatim(x.prompt.shown.text + sign) for x in states for sign in signs)
        tasks = (self.tasks.free(raw_prompt(each, source, [])) for each in shown)
        return [
            "" if best.truncated else target.decode(best.ids[:-1]).text.rstrip(" .:")
            for best, *_ in self.cache.search(self.tasks.beam_size, tasks)
        ]

    def _forced(self, texts: list[tuple[SegmentState, str]]) -> Rivals:
        """Make the model write each text for its bare label, for the attention and the score."""
        ids = self.leg.model.target_vocabulary.ids
        due = [(x, task) for x, text in texts if (task := self.tasks.forced(x.prompt, ids(text)))]
        found = self.cache.search(self.tasks.beam_size, (task for _, task in due))
        for (state, _), [best, *_] in zip(due, found, strict=True):
            yield state, self.read(state, state.prompt, best)
