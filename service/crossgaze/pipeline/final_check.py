"""The last check before a sentence is written, and what is written if the sentence fails it.

A sentence whose codes cannot be placed is translated in pieces between them, and one that lacks a
number is translated clause by clause. What fails again, is in the wrong language or is empty keeps
its source. Each of these is warned of.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from crossgaze.chunks import NONE_SOUND
from crossgaze.pipeline.segment_state import SegmentState
from crossgaze.pipeline.sentence_result import SentenceWriter
from crossgaze.results import TranslationWarning
from crossgaze.text.postprocess.language_check import WROTE_ANOTHER
from crossgaze.text.postprocess.structure_check import EMPTIED
from crossgaze.text.preprocess.pieces import clauses, pieces_between_codes
from crossgaze.text.preprocess.segmenter import Segment


@dataclass(frozen=True)
class FinalCheck:
    sentence_writer: SentenceWriter
    translate: Callable[[list[Segment]], list[SegmentState]]

    def outcomes(
        self, state: SegmentState, source: str, *, is_piece: bool = False
    ) -> Iterator[SegmentState | TranslationWarning]:
        """The segments to write in the place of this one, and the warnings that say why."""
        segment, fault = state.segment, self._text_fault(state) or self._code_fault(state, source)
        # A piece has codes only inside its words, and losing one costs less than its translation.
        if not fault or (is_piece and fault.message == EMPTIED):
            yield state
            return
        pieces = []
        if fault.code == "structure_mismatch" and not is_piece:
            pieces = pieces_between_codes(segment)
        elif fault.code == "number_mismatch" and not is_piece:
            pieces = own if len(own := clauses(segment)) > 1 else []
        outcome = "was translated in pieces" if pieces else "is left untranslated"
        yield replace(fault, message=f"{fault.message}, so the sentence {outcome}")
        if not pieces:
            yield TranslationWarning("untranslated", NONE_SOUND, segment.span)
        for piece in self.translate(pieces):
            yield from self.outcomes(piece, source, is_piece=True)

    def _text_fault(self, state: SegmentState) -> TranslationWarning | None:
        if not self.sentence_writer.is_compared(state):
            return None
        output, span = state.candidates[0].output, state.segment.span
        if output.is_foreign:
            return TranslationWarning("wrong_language", WROTE_ANOTHER, span)
        if not output.text:
            return TranslationWarning("omission", "the translation is empty", span)
        for code, _, number in self.sentence_writer.qa_findings(output):
            if code == "number_mismatch":
                origin = output.prompt.shown.origin(*number)
                return TranslationWarning(code, "the model left out or changed this number", origin)
        return None

    def _code_fault(self, state: SegmentState, source: str) -> TranslationWarning | None:
        _, fault = self.sentence_writer.draft(state, source)
        if not (fault and fault.is_fatal):
            return None
        return TranslationWarning("structure_mismatch", fault.message, state.segment.span)
