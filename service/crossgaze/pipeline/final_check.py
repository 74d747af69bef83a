"""The last check before a sentence is written, and what is written if the sentence fails it.

A sentence whose codes cannot be placed is translated in pieces between them. One that lacks a
number, is in the wrong language or is empty keeps its source. Either is warned of.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from crossgaze.chunks import NONE_SOUND
from crossgaze.pipeline.segment_state import SegmentState
from crossgaze.pipeline.sentence_result import SentenceWriter
from crossgaze.results import TranslationWarning
from crossgaze.text.postprocess.language_check import WROTE_ANOTHER
from crossgaze.text.preprocess.between_codes import pieces_between_codes
from crossgaze.text.preprocess.segmenter import Segment

_KEPT = "so the sentence is left untranslated"


@dataclass(frozen=True)
class FinalCheck:
    sentence_writer: SentenceWriter
    translate: Callable[[list[Segment]], list[SegmentState]]

    def outcomes(
        self, state: SegmentState, source: str, *, is_piece: bool = False
    ) -> Iterator[SegmentState | TranslationWarning]:
        """The segments to write in the place of this one, and the warnings that say why."""
        segment = state.segment
        if warning := self._wrong_text(state):
            yield warning
            yield TranslationWarning("untranslated", NONE_SOUND, segment.span)
            return
        _, fault = self.sentence_writer.draft(state, source)
        if not (fault and fault.is_fatal):
            yield state
        elif is_piece:
            yield TranslationWarning(
                "structure_mismatch", f"{fault.message}, {_KEPT}", segment.span
            )
            yield TranslationWarning("untranslated", NONE_SOUND, segment.span)
        else:
            message = f"{fault.message}, so the sentence was translated in pieces between its tags"
            yield TranslationWarning("structure_mismatch", message, segment.span)
            for piece in self.translate(pieces_between_codes(segment)):
                yield from self.outcomes(piece, source, is_piece=True)

    def _wrong_text(self, state: SegmentState) -> TranslationWarning | None:
        if not self.sentence_writer.is_compared(state):
            return None
        output, span = state.candidates[0].output, state.segment.span
        if output.is_foreign:
            return TranslationWarning("wrong_language", f"{WROTE_ANOTHER}, {_KEPT}", span)
        if not output.text:
            return TranslationWarning("omission", f"the translation is empty, {_KEPT}", span)
        for code, _, number in self.sentence_writer.qa_findings(output):
            if code == "number_mismatch":
                message = f"the translation lacks this number, {_KEPT}"
                return TranslationWarning(code, message, output.prompt.shown.origin(*number))
        return None
