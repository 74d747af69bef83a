"""Constrained searches that make a model write what its first translation lacks."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from crossgaze.pipeline.beam_fallback import BeamFallback
from crossgaze.pipeline.segment_state import Candidate, SegmentState
from crossgaze.text.language.numbers import changed_number
from crossgaze.text.postprocess.numbers import right_spellings, whole_number
from crossgaze.text.preprocess.prompt import Prompt
from crossgaze.text.spans import Span

_MOST_NUMBERS = 3
_ALIKE_LETTERS = 5  # a name may take another ending in a sentence


@dataclass(frozen=True)
class Forcer:
    """Each method forces some words as if they were glossary terms, and keeps a better result."""

    languages: tuple[str, str]
    judge: BeamFallback
    constrained: Callable[[list[tuple[SegmentState, Prompt]]], list[list[Candidate]]]
    alone: Callable[[list[tuple[SegmentState, Span]]], list[str]]  # translates spans of prompts

    def copied_phrase(self, state: SegmentState) -> Span | None:
        best = state.candidates[0]
        return None if best.tm_match or _is_hinted(state) else self.judge.copied_phrase(best)

    def translate_copied_phrases(self, states: list[SegmentState]) -> None:
        """A phrase that was left in the source language is translated alone, and then forced."""
        phrases = [(state, span) for state in states if (span := self.copied_phrase(state))]
        tries = [
            (state, _with_term(state.prompt, span, text))
            for (state, span), text in zip(phrases, self.alone(phrases), strict=True)
            if text and text != state.prompt.shown.text[slice(*span)]
        ]
        for (state, _), found in zip(tries, self.constrained(tries), strict=True):
            if self.judge.is_sounder(found[0], state.candidates[0]):
                state.candidates = [_unforced(each, state.prompt) for each in found]

    def hold_to_numbers(self, states: list[SegmentState]) -> None:
        """Force the numbers that a translation lacks, one more in each search."""
        forcing = [
            (x, x.candidates, x.prompt) for x in states if x.has_digits and not _is_hinted(x)
        ]
        for _ in range(_MOST_NUMBERS):
            tries = [
                (state, self._with_number(prompt, span))
                for state, [last, *_], prompt in forcing
                if not last.is_reused and (span := self.judge.lost_number(last))
            ]
            found = zip(tries, self.constrained(tries), strict=True)
            forcing = [(state, own, prompt) for (state, prompt), own in found]
            for state, own, prompt in forcing:
                is_whole = own[0].faults <= state.candidates[0].faults
                if is_whole and self._has_sound_numbers(own[0]):
                    count = len(prompt.terms) - len(state.prompt.terms)
                    state.candidates = [_unforced(each, state.prompt, count) for each in own]

    def hold_to_names(self, states: list[SegmentState]) -> None:
        """Force the names that a guided translation lacks. A name may rightly be translated, as
        Munich is, so it is first translated alone, and that form counts too."""
        lost = [(state, span) for state in states for span in state.lost_names()]
        for (state, span), translated in zip(lost, self.alone(lost), strict=True):
            output, name = state.candidates[0].output, state.prompt.shown.text[slice(*span)]
            if translated.casefold()[:_ALIKE_LETTERS] not in output.text.casefold():
                [found] = self.constrained([(state, _with_term(output.prompt, span, name))])
                if found[0].faults[0] or found[0].hypothesis.truncated:
                    state.unheld_names.append(span)
                else:
                    state.candidates = found

    def _with_number(self, prompt: Prompt, part: Span) -> Prompt:
        span = whole_number(prompt.shown.text, part)
        return _with_term(prompt, span, right_spellings(prompt.shown.text, span, self.languages)[0])

    def _has_sound_numbers(self, candidate: Candidate) -> bool:
        """A model that is made to write a number may write the wrong one beside it, or may write
        it without its clause."""
        if candidate.hypothesis.truncated or self.judge.lost_number(candidate):
            return False
        if self.judge.omits(candidate):
            return False
        source, target = candidate.output.alignment.source, candidate.output.alignment.target
        return not changed_number(target.text, source.text, self.languages[::-1])


def _is_hinted(state: SegmentState) -> bool:
    """Whether its best result answers a prompt with hints, in which the words have moved."""
    return state.candidates[0].output.prompt.shown is not state.prompt.shown


def _with_term(prompt: Prompt, span: Span, text: str) -> Prompt:
    return replace(prompt, terms=sorted([*prompt.terms, (span, text)]))


def _unforced(candidate: Candidate, prompt: Prompt, numbers: int = 0) -> Candidate:
    """Give a candidate its own prompt back, so that no warning takes a forced word for a term."""
    output = replace(candidate.output, prompt=prompt, forced_numbers=numbers)
    return replace(candidate, output=output)
