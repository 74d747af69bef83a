"""Split a human translation into aligned sentence pairs, for memories and for fine-tuning."""

import html
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from crossgaze.text.document import Document
from crossgaze.text.inline.block import Block
from crossgaze.text.language.casing import is_shouted, sentence_case
from crossgaze.text.markup import TextFormat
from crossgaze.text.markup.markup_in_strings import read_string
from crossgaze.text.preprocess.glossary import Glossary
from crossgaze.text.preprocess.placeholder_matching import Carried, carried
from crossgaze.text.preprocess.prompt import Prompt, prompt_for
from crossgaze.text.preprocess.segmenter import Segment, Segmenter
from crossgaze.text.preprocess.stand_ins import letter_for, spelt_out
from crossgaze.text.preprocess.user_patterns import Protection
from crossgaze.text.preprocess.vocabulary import Tokenized, Vocabulary
from crossgaze.text.spans import OBJECT, Edit, Mapped, object_places
from crossgaze.util.lazy import cached_property

LONGEST_ENTRY = 20_000  # characters
# A sentence and its translation differ in bytes by no more than this factor, beyond a few words.
_MOST_GROWTH, _FEW_WORDS = 3, 24
_RESPELT = re.compile("[ '\"-]")  # what a segment has for a no-break space, curly quote or dash
_OPTION = re.compile(r"^--?\w")  # a command-line option, as help texts list them
_BETWEEN_PASSAGES = re.compile(r"\n\s*\n\s*+|\n ++(?=--?\w)")
_KEY_IN_BRACKETS = re.compile(r" ?[(（][A-Za-z][)）]")


@dataclass(frozen=True)
class SentencePair:
    """A sentence and its translation, as a model sees them. Spans point into the whole `texts`."""

    texts: tuple[str, str]
    segment: Segment
    prompt: Prompt
    translated: Segment
    target: Carried  # without its tags
    language: str  # the target's language; the vocabulary is the target's too
    vocabulary: Vocabulary

    @property
    def sentences(self) -> tuple[str, str]:
        """The source sentence and its translation, exactly as their authors wrote them."""
        source, target = self.texts
        return source[slice(*self.segment.span)], target[slice(*self.translated.span)]

    @property
    def is_faithful(self) -> bool:
        """Whether the translation has the source's placeholders, and no others."""
        invented = sum(each.invented for each in self.prompt.stand_ins)
        return len(self.target.order) == invented and not self.target.strays

    @cached_property
    def shown(self) -> Mapped:
        text = self.target.text
        if self.prompt.capitals and is_shouted(text.text):
            text = sentence_case(text, self.language)
        return spelt_out(text, [self.prompt.stand_ins[at] for at in self.target.order])[0]

    @cached_property
    def tokens(self) -> Tokenized:
        return self.vocabulary.encode(self.shown.text)


class SentenceAligner:
    """Segments a text and its translation as the pipeline would, and pairs up their sentences."""

    def __init__(
        self,
        source_language: str,
        target_language: str,
        source_vocabulary: Vocabulary,
        target_vocabulary: Vocabulary,
        room: int,
        protection: Protection | None = None,
    ) -> None:
        self.languages = source_language, target_language
        self.target_vocabulary = target_vocabulary
        self._letter = letter_for([source_vocabulary, target_vocabulary])
        self._source = Segmenter(
            source_language,
            target_language,
            source_vocabulary,
            room,
            Glossary({}),
            protection or Protection(),
            longest=room,
        )
        self._target = replace(self._source, language=target_language, vocabulary=target_vocabulary)

    def examples(self, source: str, target: str, *, has_tags: bool = True) -> list[SentencePair]:
        """The pairs that surely correspond. Without `has_tags`, a tag is read as a placeholder."""
        if max(len(source), len(target)) > LONGEST_ENTRY or OBJECT in source + target:
            return []
        if found := self._of_passage(source, target, has_tags):
            return found
        sources, targets = (_BETWEEN_PASSAGES.split(each.strip()) for each in (source, target))
        pairs = zip(sources, targets, strict=True) if len(sources) == len(targets) > 1 else ()
        return [each for pair in pairs for each in self._of_passage(*pair, has_tags)]

    def _of_passage(self, source: str, target: str, has_tags: bool) -> list[SentencePair]:
        documents = [_parsed(each, TextFormat(), has_tags) for each in (source, target)]
        sources, targets = map(_blocks, documents)
        if len(sources) == 1 < len(targets):  # the target's wrapped lines were taken for paragraphs
            documents[1] = _parsed(target, TextFormat(split_sentences=False), has_tags)
            targets = _blocks(documents[1])
        if len(sources) == len(targets) == 1:
            return self._of_blocks(documents, sources[0], targets[0])
        found = self._paired(documents, sources, targets)
        if not found and len(sources) == len(targets):
            pairs = zip(sources, targets, strict=True)
            found = [each for pair in pairs for each in self._of_blocks(documents, *pair)]
        # The sentence counts may agree by chance, and one implausible pair is the only sign of it.
        return found if all(map(_is_plausible, found)) else []

    def _of_blocks(
        self, documents: Sequence[Document], source: Block, target: Block
    ) -> list[SentencePair]:
        found = self._paired(documents, [source], [target])
        if len(found) == 1 or (found and all(map(_is_plausible, found))):
            return found
        return self._paired(documents, [source], [target], split=False)

    def _paired(
        self,
        documents: Sequence[Document],
        sources: list[Block],
        targets: list[Block],
        split: bool = True,
    ) -> list[SentencePair]:
        ours, theirs = (
            _segments(replace(segmenter, split_sentences=split), document, blocks)
            for segmenter, document, blocks in zip(
                (self._source, self._target), documents, (sources, targets), strict=True
            )
        )
        if len(ours) != len(theirs):
            return []
        texts = documents[0].source, documents[1].source
        return [self._example(texts, *each) for each in zip(ours, theirs, strict=True)]

    def _example(
        self, texts: tuple[str, str], segment: Segment, translated: Segment
    ) -> SentencePair:
        source = self._source
        prompt = prompt_for(segment, source.vocabulary, source.language, letter=self._letter)
        own = carried(_as_written(translated, texts[1]), prompt.stand_ins, texts[0])
        language, vocabulary = self.languages[1], self.target_vocabulary
        return SentencePair(texts, segment, prompt, translated, own, language, vocabulary)


def _parsed(text: str, text_format: TextFormat, has_tags: bool) -> Document:
    return read_string(text, text_format, "") if has_tags else text_format.parse(text, "")


def _blocks(document: Document) -> list[Block]:
    blocks = (block for section in document.read() for block in section.blocks)
    return [each for each in blocks if any(map(str.isalpha, each.content.text))]


def _segments(segmenter: Segmenter, document: Document, blocks: list[Block]) -> list[Segment]:
    """Empty if the text has ICU choices or was cut into clauses, which differ by language."""
    steps = [step for block in blocks for step in segmenter.segments(document, block)]
    segments = [each for each in steps if isinstance(each, Segment)]
    is_plain = all(isinstance(each, Segment | Edit) for each in steps)
    if not is_plain or any(each.cut_from for each in segments):
        return []
    return [
        each
        for each in segments
        if each.has_words or any(piece.kind == "foreign" for piece in each.placeholders)
    ]


def _is_plausible(example: SentencePair) -> bool:
    source, target = example.sentences
    short, long = sorted(len(each.encode()) for each in (source, target))
    return (
        long <= _MOST_GROWTH * short + _FEW_WORDS
        and not example.target.strays
        and _OPTION.findall(source) == _OPTION.findall(target)
    )


def _as_written(segment: Segment, text: str) -> Mapped:
    """The segment's text with the placeholders, spaces and quotes that its author wrote."""
    content = segment.content
    objects = object_places(content.text)
    pieces = dict(zip(objects, (each.original for each in segment.placeholders), strict=True))
    content = content.edited(sorted(_spellings(content, text, pieces)))
    for code in (each for each in segment.codes if each.kind == "key"):
        at = content.locate(code.span[1], code.span[1])[0]
        for found in _KEY_IN_BRACKETS.finditer(content.text):  # as in ファイル(&F)
            if found.end() == at + 2:
                return content.edited([Edit(*found.span(), "")])
    return content


def _spellings(content: Mapped, text: str, pieces: Mapping[int, str]) -> Iterator[Edit]:
    for at, piece in pieces.items():
        character = html.unescape(piece)
        yield Edit(at, at + 1, character if len(character) == 1 else piece)
    for found in _RESPELT.finditer(content.text):
        own = html.unescape(text[slice(*content.origin(*found.span()))])
        if len(own) == 1 and not own.isascii():
            yield Edit(*found.span(), own)
