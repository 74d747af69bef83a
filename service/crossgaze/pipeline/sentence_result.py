"""One sentence's result: its text with its tags, its tokens, links and warnings."""

from collections.abc import Iterator, Sequence
from typing import Any

from crossgaze.catalog.loaded_model import LoadedLeg
from crossgaze.pipeline.plan import Plan
from crossgaze.pipeline.result_tokens import label, prompt_tokens, target_tokens, written_pieces
from crossgaze.pipeline.segment_state import Candidate, SegmentState
from crossgaze.results import Alternative, Link, Match, Sentence, TranslationWarning
from crossgaze.text.document import Document
from crossgaze.text.postprocess.confidence import confidence, doubts, signals
from crossgaze.text.postprocess.detokenize import ModelOutput
from crossgaze.text.postprocess.language_check import WROTE_ANOTHER
from crossgaze.text.postprocess.qa_checks import Finding
from crossgaze.text.postprocess.structure_check import (
    CodeFault,
    code_fault,
    differences,
    swaps_arguments,
)
from crossgaze.text.postprocess.writer import (
    Copier,
    Draft,
    SpanMap,
    Written,
    draft_of,
    write_sentence,
)
from crossgaze.text.preprocess.segmenter import Segment
from crossgaze.text.spans import Span
from crossgaze.util.records import record

_MISPLACED_COST = 4.5  # nats


@record
class SentenceResult:
    """A translated sentence with its links and warnings. Its target spans count from its own start
    until `place_at` is called."""

    sentence: Sentence
    links: list[Link]
    warnings: list[TranslationWarning]

    def place_at(self, offset: int) -> None:
        def moved(span: Span) -> Span:
            return span[0] + offset, span[1] + offset

        self.sentence.target_span = moved(self.sentence.target_span)
        self.sentence.doubts = list(map(moved, self.sentence.doubts))
        for token in self.sentence.target_tokens or ():
            token.span = token.span and moved(token.span)
        for link in self.links:
            start, end = link.target
            link.target = start + offset, end + offset


class SentenceWriter:
    """Turns the candidates that a search has found into written text and a SentenceResult."""

    def __init__(self, plan: Plan, legs: Sequence[LoadedLeg]) -> None:
        self._plan = plan
        self._leg = legs[0]  # tokens are listed only for a route with a single leg
        self._languages = (legs[0].direction.source, legs[-1].direction.target)
        self._attends = all(leg.model.has_attention for leg in legs)

    def write(
        self, state: SegmentState, copier: Copier[Any], document: Document
    ) -> tuple[Written[Any], SentenceResult]:
        """Returns the best candidate's text, and its result, which is an anchor of that text."""
        candidate, (draft, fault) = state.candidates[0], self.draft(state, copier.source)
        best, written, place = self._version(state, candidate, draft, copier)
        output = candidate.output
        prompt, origin = output.prompt, output.prompt.shown.origin
        sentence = Sentence(state.segment.span, (0, written.length), best.score)
        sentence.alternatives = list(self._alternatives(state, copier))
        if self._plan.attention:
            sentence.source_tokens = prompt_tokens(self._leg, prompt, copier.source)
            sentence.target_tokens, sentence.attention = best.target_tokens, best.attention
        links = []
        if self._plan.alignment or document.wants_links:
            source, target = output.alignment.source.words, output.alignment.target.words
            links = [
                Link(origin(*source[i]), place(target[j]), weight)
                for i, j, weight in output.alignment.links()
            ]
        if found := candidate.tm_match:
            sentence.match = Match(*found.sentences, found.similarity)
        result = SentenceResult(sentence, links, list(self._warnings(state, document, fault)))
        sentence.confidence, doubtful = self._confidence_and_doubts(candidate, result.warnings)
        sentence.doubts = list(map(place, doubtful))
        written.anchors.append((0, result))
        return written, result

    def draft(self, state: SegmentState, source: str) -> tuple[Draft, CodeFault | None]:
        """How the best candidate would be written, and what is then wrong with its codes."""
        state.draft = state.draft or self._draft(state.segment, state.candidates[0].output, source)
        return state.draft

    def _draft(
        self, segment: Segment, output: ModelOutput, source: str
    ) -> tuple[Draft, CodeFault | None]:
        draft = draft_of(segment, output, source, self._languages)
        return draft, code_fault(segment, output, draft)

    def _alternatives(self, state: SegmentState, copier: Copier[Any]) -> Iterator[Alternative]:
        """An alternative has no warnings, so one in another language or with a fatal fault in its
        codes is left out. It leaves the state's candidates too, which callers pair with these."""
        for candidate in state.candidates[1:]:
            draft, fault = self._draft(state.segment, candidate.output, copier.source)
            if candidate.output.is_foreign or (fault and fault.is_fatal):
                state.candidates = [each for each in state.candidates if each is not candidate]
            else:
                yield self._version(state, candidate, draft, copier)[0]

    def qa_findings(self, output: ModelOutput) -> list[Finding]:
        return output.findings(self._languages, attends=self._attends)

    def _confidence_and_doubts(
        self, candidate: Candidate, warnings: list[TranslationWarning]
    ) -> tuple[float, list[Span]]:
        if candidate.is_reused:
            return 1.0, []
        output, log_probs = candidate.output, candidate.log_probs
        codes = {each.code for each in warnings} - {"long_sentence_split"}
        is_aligned = self._attends and not self._plan.text_format.raw
        evidence = log_probs, codes, output.alignment if is_aligned else None
        return (
            confidence(signals(output.text, *evidence)),
            doubts(output.text, output.token_spans, *evidence),
        )

    def _warnings(
        self, state: SegmentState, document: Document, fault: CodeFault | None
    ) -> Iterator[TranslationWarning]:
        origin = state.candidates[0].output.prompt.shown.origin
        for code, message, span in self._findings(state):
            yield TranslationWarning(code, message, origin(*span))
        if self.is_compared(state):
            if fault:
                yield TranslationWarning("structure_mismatch", fault.message, state.segment.span)
            for message in differences(state.candidates[0].output):
                yield TranslationWarning("structure_mismatch", message, state.segment.span)
        # A file that declares its arguments numbers them itself.
        if not document.arguments and swaps_arguments(state.candidates[0].output):
            message = "placeholders such as %s have changed places; number them, as in %2$s"
            yield TranslationWarning("structure_mismatch", message, state.segment.span)
        if state.segment.cut_from:
            message = "the sentence is too long for the model, and was translated in parts"
            yield TranslationWarning("long_sentence_split", message, state.segment.cut_from)

    def unread(self, segment: Segment) -> Iterator[TranslationWarning]:
        """The warning, if any, for a segment with no word that the model can read."""
        if any(each.kind == "foreign" for each in segment.placeholders):
            message = f"{self._leg.model.name} cannot read these characters, so they are unchanged"
            yield TranslationWarning("unknown_characters", message, segment.span)

    def _version(
        self, state: SegmentState, candidate: Candidate, draft: Draft, copier: Copier[Any]
    ) -> tuple[Alternative, Written[Any], SpanMap]:
        found, output = candidate.hypothesis, candidate.output
        written, place = write_sentence(state.segment, output.text, draft, copier)
        version = Alternative(written.text, found.score)
        if self._plan.attention:
            spans = [place(each) for each in output.token_spans]
            version.target_tokens = target_tokens(self._leg, found.ids, spans, found.log_probs)
            label(version.target_tokens, output.token_spans, written_pieces(output))
            version.attention = found.attention
        return version, written, place

    def is_compared(self, state: SegmentState) -> bool:
        """Whether to check the translation against its source. A truncated one has its warning
        already, and one from the translation memory differs as a person chose."""
        is_cut = state.candidates[0].hypothesis.truncated or state.english_cut
        return not (self._plan.text_format.raw or is_cut or state.candidates[0].is_reused)

    def _findings(self, state: SegmentState) -> Iterator[Finding]:
        output, found = state.candidates[0].output, state.candidates[0].hypothesis
        whole = (0, len(output.prompt.shown.text))
        if state.english_cut:
            message = (
                f"the English from {self._leg.model.name} reached a length limit, "
                "and only its start was translated onward; split the sentence"
            )
            yield Finding("truncated", message, whole)
        if found.truncated:
            message = f"the translation stops at the limit of {len(found.ids)} tokens (max_tokens)"
            yield Finding("truncated", message, whole)
        for span in state.unheld_names:
            yield Finding("omission", "the translation lacks this name, and may have another", span)
        for span, term in output.missed_terms:
            yield Finding("glossary_miss", f"the translation lacks the term {term!r}", span)
        # A term that runs on into a longer word has a high cost too, but is in the right place.
        if found.placement_cost > _MISPLACED_COST and not output.inexact_terms:
            for span, term in output.prompt.terms:
                message = f"the term {term!r} is used, but perhaps not where its source term stood"
                yield Finding("glossary_miss", message, span)
        if output.was_cut_back:
            message = "the translation ran on beyond the source, and its end was taken out"
            yield Finding("repetition", message, whole)
        if output.lost_letters:
            message = "the model could not spell some letters; \ufffd stands for each"
            yield Finding("unknown_characters", message, whole)
        if output.forced_numbers:
            message = "the model left out a number, and was made to write it; check its place"
            yield Finding("number_mismatch", message, whole)
        if output.is_foreign:
            yield Finding("wrong_language", WROTE_ANOTHER, whole)
        elif output.foreign_words:
            message = f"{WROTE_ANOTHER} for a word, so that word is left untranslated"
            yield Finding("wrong_language", message, whole)
        if self.is_compared(state):
            yield from self.qa_findings(output)
