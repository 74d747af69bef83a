"""Build one text's result from its translated sentences."""

from collections.abc import Iterator
from dataclasses import dataclass

from crossgaze.catalog.routing import Journey
from crossgaze.pipeline.pivot import PivotCandidate
from crossgaze.pipeline.searching import Candidate
from crossgaze.pipeline.tokens import source_tokens, target_tokens
from crossgaze.requests import TranslateRequest
from crossgaze.results import Alternative, Link, Sentence, Translation, TranslationWarning
from crossgaze.text.document import Document
from crossgaze.text.language.words import is_unspaced
from crossgaze.text.source.segments import Segment
from crossgaze.text.spans import Span
from crossgaze.text.target.checks import Finding, findings
from crossgaze.text.target.writing import Copier, SpanMap, Written, write_sentence

_MISPLACED_STRAIN = 4.5  # nats


@dataclass(frozen=True)
class _Draft:
    """A sentence's result, with target spans counted from its own start."""

    sentence: Sentence
    links: list[Link]


class Assembly:
    """Takes a document's attribute sentences first, since the others may copy them in tags."""

    def __init__(self, journey: Journey, request: TranslateRequest, document: Document) -> None:
        self._journey, self._request, self._source = journey, request, document.source
        self._route = journey.legs[0]  # tokens are listed only where it is the one leg
        self._warnings: list[TranslationWarning] = []
        self._in_tags: list[tuple[Span, Written[_Draft]]] = [
            ((start, end), Written([text], len(text))) for start, end, text in document.edits
        ]
        self._copier: Copier[_Draft] | None = None
        self._written = Written[_Draft]()
        self._done = 0

    def add_attribute(self, segment: Segment, candidates: list[Candidate]) -> tuple[str, float]:
        written = self._write(segment, candidates, Copier(self._source, []))
        self._in_tags.append((segment.span, written))
        return written.text, candidates[0].hypothesis.score

    def add(self, segment: Segment, candidates: list[Candidate]) -> tuple[str, float]:
        copier = self._ready_copier()
        start, end = segment.span
        written = self._write(segment, candidates, copier)
        if 0 < self._done == start and _need_space(self._source[start - 1], written.text):
            self._written.add(" ")
        copier.copy((self._done, start), self._written)
        self._written.extend(written)
        self._done = end
        return written.text, candidates[0].hypothesis.score

    def pass_over(self, segment: Segment) -> None:
        """A sentence with no word that the model can read stays as it is."""
        if any(piece.kind == "foreign" for piece in segment.pieces):
            message = (
                f"{self._route.model.name} cannot read these characters, so they are unchanged"
            )
            self._warnings.append(TranslationWarning("unknown_characters", message, segment.span))

    def finish(self) -> Translation:
        self._ready_copier().copy((self._done, len(self._source)), self._written)
        drafts = [_moved(draft, offset) for offset, draft in self._written.sentences]
        links = sorted(
            (link for each in drafts for link in each.links), key=lambda link: link.source
        )
        return Translation(
            text=self._written.text,
            source=self._journey.source,
            target=self._journey.target,
            model=self._journey.name,
            warnings=sorted(self._warnings, key=lambda each: each.source_span),
            sentences=sorted((each.sentence for each in drafts), key=lambda each: each.source_span),
            alignment=links if self._request.alignment else None,
        )

    def _ready_copier(self) -> Copier[_Draft]:
        self._copier = self._copier or Copier(self._source, self._in_tags)
        return self._copier

    def _write(
        self, segment: Segment, candidates: list[Candidate], copier: Copier[_Draft]
    ) -> Written[_Draft]:
        versions = [write_sentence(segment, each.reading, copier) for each in candidates]
        best, *others = (
            self._version(each, written.text, place)
            for each, (written, place) in zip(candidates, versions, strict=True)
        )
        (written, place), reading = versions[0], candidates[0].reading
        prompt, origin = reading.prompt, reading.prompt.shown.origin
        sentence = Sentence(segment.span, (0, written.length), best.score, others)
        if self._request.attention:
            spans = [origin(*each) for each in prompt.tokens.spans]
            sentence.source_tokens = source_tokens(self._route, prompt.tokens.ids, spans)
            sentence.target_tokens, sentence.attention = best.target_tokens, best.attention
        links = []
        if self._request.alignment:
            source, target = reading.alignment.source.words, reading.alignment.target.words
            links = [
                Link(origin(*source[i]), place(target[j]), weight)
                for i, j, weight in reading.alignment.links()
            ]
        for code, message, span in self._findings(candidates[0]):
            self._warnings.append(TranslationWarning(code, message, origin(*span)))
        if segment.cut_from:
            message = "the sentence is too long for the model, and was translated in parts"
            self._warnings.append(
                TranslationWarning("long_sentence_split", message, segment.cut_from)
            )
        written.sentences.append((0, _Draft(sentence, links)))
        return written

    def _version(self, candidate: Candidate, text: str, place: SpanMap) -> Alternative:
        found = candidate.hypothesis
        version = Alternative(text, found.score)
        if self._request.attention:
            spans = [place(each) for each in candidate.reading.token_spans]
            version.target_tokens = target_tokens(self._route, found.ids, spans, found.log_probs)
            version.attention = found.attention
        return version

    def _findings(self, candidate: Candidate) -> Iterator[Finding]:
        reading, found = candidate.reading, candidate.hypothesis
        whole = (0, len(reading.prompt.shown.text))
        english_cut = isinstance(candidate, PivotCandidate) and candidate.english_cut
        if english_cut:
            message = (
                f"the English from {self._route.model.name} reached a length limit, "
                "and only its start was translated onward; split the sentence"
            )
            yield Finding("truncated", message, whole)
        if found.truncated:
            message = f"the translation stops at the limit of {len(found.ids)} tokens (max_tokens)"
            yield Finding("truncated", message, whole)
        for span, term in reading.missed_terms:
            yield Finding("glossary_miss", f"the translation lacks the term {term!r}", span)
        # A term that runs on into a longer word is strained too, but it is in its place.
        if found.strain > _MISPLACED_STRAIN and not reading.inexact_terms:
            for span, term in reading.prompt.terms:
                message = f"the term {term!r} is used, but perhaps not where its source term stood"
                yield Finding("glossary_miss", message, span)
        if reading.lost_letters:
            message = "the model could not spell some letters; \ufffd stands for each"
            yield Finding("unknown_characters", message, whole)
        # A cut translation lacks words and numbers for a reason that is already given.
        if not self._request.raw and not (found.truncated or english_cut):
            attends = all(leg.model.engine.has_attention for leg in self._journey.legs)
            yield from findings(reading.alignment, attends=attends)


def _need_space(source_before: str, translation: str) -> bool:
    """Sentences that touched in a script without spaces must not touch in one with them."""
    return is_unspaced(source_before) and not any(map(is_unspaced, translation))


def _moved(draft: _Draft, offset: int) -> _Draft:
    def moved(span: Span) -> Span:
        return span[0] + offset, span[1] + offset

    if offset:
        draft.sentence.target_span = moved(draft.sentence.target_span)
        for token in draft.sentence.target_tokens or ():
            token.span = token.span and moved(token.span)
        for link in draft.links:
            link.target = moved(link.target)
    return draft
