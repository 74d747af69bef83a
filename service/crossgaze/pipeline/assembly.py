"""Put a unit's translated sentences between what is copied from its source."""

from operator import attrgetter
from typing import Generic

from crossgaze.chunks import TranslatedChunk
from crossgaze.pipeline.segment_state import SegmentState
from crossgaze.pipeline.sentence_result import SentenceResult, SentenceWriter
from crossgaze.results import Sentence, TranslationWarning
from crossgaze.text.document import Place, Unit
from crossgaze.text.language.scripts import is_unspaced
from crossgaze.text.postprocess.writer import Copier, Written
from crossgaze.text.preprocess.icu_branches import Turn
from crossgaze.text.preprocess.segmenter import Segment
from crossgaze.text.spans import Edit


class Assembly(Generic[Place]):
    """Builds one unit's translation, in order, and hands it out in chunks."""

    def __init__(self, unit: Unit[Place], sentence_writer: SentenceWriter) -> None:
        self.unit, self._sentence_writer, self._source = unit, sentence_writer, unit.document.source
        anchors = unit.document.anchors
        self._copier: Copier[SentenceResult] = Copier(self._source, anchors)
        self._within_tags: Copier[SentenceResult] = Copier(self._source, anchors)
        # `_copier` differs from this within a case of an ICU choice.
        self._whole_copier = self._copier
        self._written: Written[SentenceResult] = Written()
        self._warnings: list[TranslationWarning] = []
        self._done = 0  # how much of the source has been written
        self._sentence_end = -1
        self._taken = 0  # how much of the translation has been handed out
        self._has_new_words = False

    def edit(self, edit: Edit) -> None:
        self._copier.replace((edit.start, edit.end), Written([edit.text], len(edit.text)))

    def add(self, state: SegmentState) -> tuple[Sentence, str]:
        """Write a translated segment. Returns its sentence, and its text as it is written."""
        segment, (start, end) = state.segment, state.segment.span
        copier = self._within_tags if segment.in_attribute else self._copier
        written, result = self._sentence_writer.write(state, copier, self.unit.document)
        self._warnings += result.warnings
        if not self._has_new_words:
            self._has_new_words = not state.candidates[0].output.repeats(segment.content.text)
        if segment.in_attribute:
            self._copier.replace(segment.span, written)
            return result.sentence, written.text
        if start == self._sentence_end and _need_space(self._source[start - 1], written.text):
            self._written.add(" ")
        self._copier.copy((self._done, start), self._written)
        self._written.extend(written)
        self._done = self._sentence_end = end
        return result.sentence, written.text

    def pass_over(self, segment: Segment) -> None:
        self._warnings += self._sentence_writer.unread(segment)

    def warn(self, warning: TranslationWarning) -> None:
        self._warnings.append(warning)

    def turn(self, turn: Turn) -> None:
        start, end = turn.span
        is_first = self._copier is self._whole_copier
        self._copier.copy((self._done, start if is_first else end), self._written)
        self._written.add(turn.syntax)
        self._copier, self._done, self._sentence_end = self._whole_copier, end, -1
        if turn.edits is not None:
            self._copier, self._done = self._copier.within(turn.span, turn.edits), start

    def take(self, position: int) -> TranslatedChunk[Place]:
        """Hand out what is finished, now that nothing more will come before `position`."""
        if position > self._done:
            self._copier.copy((self._done, position), self._written)
            self._done = position
        self._copier.forget(self._done)
        written, self._written = self._written, Written()
        chunk = TranslatedChunk(self.unit, written.text, has_new_words=self._has_new_words)
        placed = set()  # an attribute's sentence is copied into each case of a choice
        for offset, anchor in written.anchors:
            if isinstance(anchor, int):
                chunk.anchors.append((self._taken + offset, anchor))
            elif id(anchor) not in placed:
                placed.add(id(anchor))
                anchor.place_at(self._taken + offset)
                chunk.sentences.append(anchor.sentence)
                chunk.links += anchor.links
        self._taken += written.length
        chunk.sentences.sort(key=lambda each: each.source_span)
        chunk.links.sort(key=attrgetter("source"))
        self._warnings.sort(key=lambda each: each.source_span)
        due = sum(each.source_span[0] < self._done for each in self._warnings)
        chunk.warnings, self._warnings = self._warnings[:due], self._warnings[due:]
        return chunk

    def finish(self) -> TranslatedChunk[Place]:
        chunk = self.take(len(self._source) + 1)  # an insertion may stand at the very end
        chunk.is_last = True
        return chunk


def _need_space(source_before: str, translation: str) -> bool:
    """Sentences that touched in a script without spaces must not touch in one with them."""
    return is_unspaced(source_before) and not any(map(is_unspaced, translation))
