"""Second tries of a short text in another spelling, which a model may understand better.

That is a label with a full stop or a colon after it, a sentence in quotation marks, and a party to
a contract without its capital.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from crossgaze.catalog.loaded_model import LoadedLeg
from crossgaze.engine.interface import Hypothesis
from crossgaze.pipeline.beam_fallback import BeamFallback
from crossgaze.pipeline.dedup import SearchCache
from crossgaze.pipeline.search_tasks import SearchTasks
from crossgaze.pipeline.segment_state import Candidate, SegmentState
from crossgaze.text.postprocess.labels import restores_start
from crossgaze.text.preprocess.prompt import Prompt, raw_prompt
from crossgaze.text.spans import Mapped, Span

Rivals = Iterator[tuple[SegmentState, Candidate]]
_QUOTES = re.compile('[«„“] ?| ?[»”]|"')
_WORD = re.compile(r"\w+")
_SHORT = re.compile(r"(?:[^\s\"«„“”»]++ ){2,11}[^\s\"«„“”»]++")
_UNSURE = -0.75  # nats for each token


def may_be_invented(candidate: Candidate) -> bool:
    """Whether a model is unsure of its translation of a short sentence."""
    log_probs, prompt = candidate.hypothesis.log_probs, candidate.output.prompt
    is_unsure = sum(log_probs) < _UNSURE * len(log_probs)
    return is_unsure and not prompt.terms and _SHORT.fullmatch(prompt.shown.text) is not None


def _shared(text: str, other: str) -> float:
    """The share of a text's words that the other has too."""
    words = set(_WORD.findall(text.casefold()))
    return len(words.intersection(_WORD.findall(other.casefold()))) / max(len(words), 1)


def _with_small_word(text: str, candidate: Candidate, span: Span) -> str:
    """`span` is of the candidate's source side."""
    word = candidate.output.alignment.source.text[slice(*span)]
    return re.sub(rf"\b{word}\b", word.lower(), text)


@dataclass(frozen=True)
class LabelRetries:
    """Each public method gives the segments for which it has a better translation."""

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

    def in_quotes(self, states: list[SegmentState]) -> Rivals:
        """Translate each sentence as a quotation, and take that if it says something else.

        T5 has learnt from pages whose two languages had different hotel reviews, so it answers
        "The room is cold." with praise of the breakfast. It does not take a quotation for a review.
        """
        texts = self._translated(f'"{state.prompt.shown.text}"' for state in states)
        others = [
            (state, text)
            for state, quoted in zip(states, texts, strict=True)
            if (text := _QUOTES.sub("", quoted).strip())
            if _shared(state.candidates[0].output.text, text) < 0.5
            if _shared(text, state.prompt.shown.text) < 0.5
        ]
        return (
            (state, rival)
            for state, rival in self._forced(others)
            if rival.faults <= state.candidates[0].faults and not rival.output.is_foreign
        )

    def with_parties_in_lower_case(self, states: list[SegmentState]) -> Rivals:
        """Translate each sentence again, without the capital that made a party look like a name.

        The word's translation is not forced into the sentence, since a model may then make it the
        subject, and so change who pays whom.
        """
        due = [(x, span) for x in states if (span := self.judge.copied_party(x.candidates[0]))]
        texts = self._translated(
            _with_small_word(state.prompt.shown.text, state.candidates[0], span)
            for state, span in due
        )
        rivals = self._forced([(x, text) for (x, _), text in zip(due, texts, strict=True) if text])
        return (
            (state, rival)
            for state, rival in rivals
            if self.judge.is_no_worse(rival, state.candidates[0]) and not rival.output.is_foreign
        )

    def _with_signs(self, states: list[SegmentState], signs: str) -> list[str]:
        shown = (state.prompt.shown.text + sign for state in states for sign in signs)
        return [text.rstrip(" .:") for text in self._translated(shown)]

    def _translated(self, texts: Iterable[str]) -> list[str]:
        source, target = self.leg.model.vocabularies
        tasks = (self.tasks.free(raw_prompt(Mapped.verbatim(x), source, [])) for x in texts)
        return [
            "" if best.truncated else target.decode(best.ids[:-1]).text
            for best, *_ in self.cache.search(self.tasks.beam_size, tasks)
        ]

    def _forced(self, texts: list[tuple[SegmentState, str]]) -> Rivals:
        """Have the model score each text for the segment's own prompt, and give its attention."""
        model, special_tokens = self.leg.model, self.leg.special_tokens
        settings = {"ranking": self.tasks.ranking, "kinds": (), "aligned": model.has_attention}
        due = [
            (state, special_tokens.score_task(source, special_tokens.target(ids), **settings))
            for state, text in texts
            if (source := state.prompt.tokens.ids) and (ids := model.target_vocabulary.ids(text))
            if len(ids) < self.tasks.length_limit(len(source))
        ]
        scores = list(model.engine.score(model.id, [task for _, task in due])) if due else []
        for (state, task), each in zip(due, scores, strict=True):
            found = Hypothesis(task.target, each.log_probs, each.score, False, each.aligned)
            yield state, self.read(state, state.prompt, found)
