"""Find the best exact or fuzzy match for a segment in the translation memories."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.text.document import Document
from crossgaze.text.inline.codes import InlineCode
from crossgaze.text.language.casing import in_capitals, is_shouted, sentence_case
from crossgaze.text.markup.markup_in_strings import has_markup
from crossgaze.text.postprocess.detokenize import missed_terms
from crossgaze.text.preprocess.placeholder_matching import carried, is_syntax, syntax_in
from crossgaze.text.preprocess.prompt import Prompt
from crossgaze.text.preprocess.segmenter import Segment
from crossgaze.text.preprocess.stand_ins import StandIn, spelt_out
from crossgaze.text.preprocess.user_patterns import Protection
from crossgaze.text.preprocess.vocabulary import Tokenized
from crossgaze.text.spans import OBJECT, Edit, Mapped, object_places
from crossgaze.tm.index import TmIndex
from crossgaze.tm.sentence_pairs import LONGEST_ENTRY, SentenceAligner, SentencePair
from crossgaze.tm.substitution import Substituter, Substitution
from crossgaze.tm.tag_transfer import tag_places
from crossgaze.tm.word_diff import WordDiff, Words

LEAST_SIMILARITY = 0.5
_LEAST_WORDS_KEPT = 2  # by a match; a shorter sentence must keep all its words but one
_NEARLY = 0.99  # the similarity of a match that has the same words but cannot be reused as it is
_ROUGHNESS = 0.2  # how far the index's estimate may be from the true similarity
_EXAMINED = 6  # the entries of each memory that are parsed for one sentence
_EXAMPLES_HELD = 256
_SLOT = re.compile(rf"{OBJECT}|\d++(?:[.,]\d++)*+")


@dataclass(frozen=True)
class TmMatch:
    """A translation memory's match for one segment, adapted to that segment's placeholders."""

    sentences: tuple[str, str]  # as the memory has them
    similarity: float
    adapted: Substitution
    shown: Mapped  # `adapted.target` as a model would write it, with spans into `adapted.target`
    tokens: Tokenized
    is_exact: bool  # whether `adapted.target` can be used as the translation without a search
    codes: Sequence[tuple[int, InlineCode]] = ()  # where the tags go in an exact match


@dataclass(frozen=True)
class _Candidate:
    example: SentencePair
    sentences: tuple[str, str]
    words: Words


class TmMatcher:
    """Looks up one request's segments in one direction. In a tie, the earlier memory wins."""

    def __init__(
        self,
        memories: Sequence[TmIndex],
        aligner: SentenceAligner,
        protection: Protection,
        most_tokens: int,
        *,
        may_reuse: bool,
        may_guide: bool,
    ) -> None:
        """`most_tokens` bounds a match's translation, not counting the end token."""
        self._memories, self._aligner, self._protection = memories, aligner, protection
        self._most_tokens, self._may_reuse, self._may_guide = most_tokens, may_reuse, may_guide
        self._entries = lru_cache(_EXAMPLES_HELD)(partial(_entries, aligner))

    def stored_translation(self, document: Document) -> str | None:
        """The stored translation of this exact plain text, to be used with its own layout."""
        source = document.source
        is_plain = not (document.is_markup or document.doubles_apostrophes)
        if not (self._may_reuse and is_plain and len(source) <= LONGEST_ENTRY) or OBJECT in source:
            return None
        for memory in self._memories:
            for entry in memory.with_source(source):
                target = memory.pair(entry)[1].strip()
                return target if len(target) <= LONGEST_ENTRY and OBJECT not in target else None
            if memory.with_words_of(source):
                return None
        return None

    def whole(
        self, document: Document, target: str, segment: Segment, prompt: Prompt
    ) -> TmMatch | None:
        """The exact match for a segment that is a whole document, from its `stored_translation`."""
        own = carried(Mapped.verbatim(target), prompt.stand_ins, document.source)
        if not document.arguments and syntax_in(document.source) == syntax_in(target):
            # No syntax is lost, even if the translator split up what a model sees as one stand-in.
            unparted = [
                each
                for at, each in enumerate(prompt.stand_ins)
                if at in own.order or self._protection.spans(each.original)
            ]
            prompt = replace(prompt, stand_ins=unparted)
            own = carried(Mapped.verbatim(target), unparted, document.source)._replace(strays=[])
        aligner, words = self._aligner, Words.of(prompt)
        language, vocabulary = aligner.languages[1], aligner.target_vocabulary
        translated = replace(segment, span=(0, len(target)))
        texts = document.source, target
        # A stored plural counts as the form for the usual count, whichever form is wanted now.
        uncounted = [replace(each, is_count=False) for each in prompt.stand_ins]
        old = replace(prompt, stand_ins=uncounted)
        example = SentencePair(texts, segment, old, translated, own, language, vocabulary)
        entry = _Candidate(example, (document.source.strip(), target), Words.of(old))
        found = self._tm_match(entry, WordDiff(entry.words, words), segment, prompt)
        if not (found and found.is_exact):
            return None
        if document.arguments:  # the file's filter numbers them if their order has changed
            return found
        text = found.adapted.target
        written = (target[slice(*text.origin(at, at + 1))] for at in object_places(text.text))
        spelt = zip(found.adapted.objects, written, strict=True)
        reworded = {each.origin: own for each, own in spelt if own != each.original}
        return replace(found, adapted=replace(found.adapted, reworded=reworded))

    def is_one(self, content: str) -> bool:
        """Whether a memory has these sentences as one segment, so they should not be split."""
        return len(content) <= LONGEST_ENTRY and any(
            _SLOT.sub("0", each.example.segment.content.text) == _SLOT.sub("0", content)
            for memory in self._memories
            for entry in memory.with_words_of(content)[:_EXAMINED]
            for each in self._entries(memory, entry, True)
        )

    def best(self, segment: Segment, prompt: Prompt) -> TmMatch | None:
        """The best usable match for a segment, if there is one."""
        ranked = sorted(
            self._compared(segment, Words.of(prompt)), key=lambda each: (-each[0], each[1])
        )
        usable = (
            (rank, found)
            for _, rank, entry, diff in ranked
            if (found := self._tm_match(entry, diff, segment, prompt))
        )
        alike = list(itertools.islice(usable, max(1, sum(each[0] == 1 for each in ranked))))
        best = min(alike, key=_preference, default=None)
        return best[1] if best and (best[1].is_exact or self._may_guide) else None

    def _compared(
        self, segment: Segment, words: Words
    ) -> Iterator[tuple[float, int, _Candidate, WordDiff]]:
        """The candidates that are similar enough, with their similarity and memory's rank."""
        needed = min(_LEAST_WORDS_KEPT, max(1, sum(map(str.isalpha, words.keys)) - 1))
        sentence = _as_indexed(segment)
        # In plain text a tag is a placeholder, so the memory's entries must be parsed likewise.
        is_plain = not (segment.syntax or segment.codes)
        has_tags = not (is_plain and ("</" in sentence or has_markup(sentence)))
        for rank, memory in enumerate(self._memories):
            likest = memory.similar_to(sentence, LEAST_SIMILARITY - _ROUGHNESS)[:_EXAMINED]
            for share, number in likest:
                if share < likest[0][0] - _ROUGHNESS:
                    break
                for entry in self._entries(memory, number, has_tags):
                    checkpoint()
                    diff = WordDiff(entry.words, words)
                    kept = sum(words.keys[new][0].isalpha() for _, new in diff.kept)
                    if kept >= needed and diff.similarity >= LEAST_SIMILARITY:
                        yield diff.similarity, rank, entry, diff

    def _tm_match(
        self, entry: _Candidate, diff: WordDiff, segment: Segment, prompt: Prompt
    ) -> TmMatch | None:
        example, languages = entry.example, self._aligner.languages
        adapted = Substituter(example, prompt, diff, languages).substitute()
        by_origin = {each.origin: each for each in prompt.stand_ins}
        free = {
            origin: words
            for origin, words in adapted.reworded.items()
            if not self._is_needed(by_origin[origin], segment)
        }
        adapted = replace(adapted, reworded=free)
        is_same = diff.similarity == 1 and prompt.capitals >= example.prompt.capitals
        is_exact = is_same and self._may_reuse and self._is_usable(adapted, segment, prompt)
        text = Mapped.verbatim(adapted.target.text)
        if is_exact and prompt.capitals > example.prompt.capitals:
            adapted = replace(adapted, target=in_capitals(adapted.target, 0, languages[1]))
            text = Mapped.verbatim(adapted.target.text)
        if (prompt.capitals or example.prompt.capitals) and is_shouted(text.text):
            text = sentence_case(text, languages[1])
        shown = spelt_out(text, adapted.objects)[0]
        tokens = example.vocabulary.encode(shown.text)
        if not 0 < len(tokens.ids) <= self._most_tokens:
            return None
        codes = tag_places(example, adapted.target, segment, prompt) if is_exact else ()
        similarity = 1.0 if is_exact else min(diff.similarity, _NEARLY)
        return TmMatch(entry.sentences, similarity, adapted, shown, tokens, is_exact, codes)

    def _is_usable(self, adapted: Substitution, segment: Segment, prompt: Prompt) -> bool:
        is_lost = any(
            old.original != new.original or self._is_needed(new, segment)
            for old, new in adapted.lacking
        )
        is_faulty = is_lost or adapted.strays or not adapted.is_settled
        return not (is_faulty or missed_terms(adapted.target.text, prompt)[0])

    def _is_needed(self, stand_in: StandIn, segment: Segment) -> bool:
        """A translator may reword a placeholder, unless a program or the caller needs it."""
        piece = stand_in.original
        return bool(segment.syntax or is_syntax(piece) or self._protection.spans(piece))


def _entries(
    aligner: SentenceAligner, memory: TmIndex, number: int, has_tags: bool
) -> list[_Candidate]:
    pair = memory.pair(number)
    examples = aligner.examples(*pair, has_tags=has_tags)
    whole = pair[0].strip(), pair[1].strip()
    return [
        _Candidate(each, whole if len(examples) == 1 else each.sentences, Words.of(each.prompt))
        for each in examples
    ]


def _preference(ranked: tuple[int, TmMatch]) -> tuple[float, int, int]:
    rank, found = ranked
    return -found.similarity, rank, found.adapted.carried


def _as_indexed(segment: Segment) -> str:
    """The segment's text with its placeholders restored, since the index has some as words."""
    pieces = zip(object_places(segment.content.text), segment.placeholders, strict=True)
    return segment.content.edited(Edit(at, at + 1, each.original) for at, each in pieces).text
