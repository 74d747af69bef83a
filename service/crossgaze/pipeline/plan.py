"""A request once it is validated and its languages are resolved. It never changes again."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from crossgaze.catalog.routing import Route
from crossgaze.text.markup import TextFormat
from crossgaze.text.preprocess.glossary import Glossary
from crossgaze.text.preprocess.user_patterns import Protection
from crossgaze.tm.memories import Memories
from crossgaze_base.manifest import AttentionKind, Head, LengthNorm


@dataclass(frozen=True)
class Languages:
    """The target language, and the routes that may lead to it."""

    target: str
    routes: Sequence[Route]  # one for each language that a text may be in, the preferred first
    detect: bool  # the caller named no source


@dataclass(frozen=True)
class Decoding:
    """How to search. None leaves a setting to the model."""

    beam_size: int | None = None
    n_best: int = 1
    length_penalty: float | None = None
    length_norm: LengthNorm | None = None
    coverage_penalty: float | None = None
    max_tokens: int | None = None
    no_repeat_ngram: int | None = None
    prefix: str = ""  # the caller's start of the translation


@dataclass(frozen=True)
class Plan:
    """How texts are to be translated, and what their results are to hold."""

    languages: Languages
    text_format: TextFormat
    decoding: Decoding
    glossary: Glossary
    attention: bool
    alignment: bool
    utf16: bool  # spans count UTF-16 units
    max_cells: int | None  # of attention
    protection: Protection = field(default_factory=Protection)
    memories: Memories = field(default_factory=Memories)

    def has_given_translation(self, text: str) -> bool:
        """Whether the glossary or a translation memory has the whole of this text."""
        routes = self.languages.routes if self.memories.own or self.memories.memories else ()
        memories = (x for each in routes for x in self.memories.between(each.source, each.target))
        has_match = any(next(each.with_source(text), None) is not None for each in memories)
        return has_match or self.glossary.covers(text)


@dataclass(frozen=True)
class AttentionPlan:
    search: Plan  # of the sentence, unless its translation is given
    kinds: tuple[AttentionKind, ...]
    layers: Sequence[int] | None  # None is all
    heads: Sequence[int] | None


@dataclass(frozen=True)
class SummaryPlan:
    """How texts are to be summarised. None leaves a setting to the model."""

    model: str
    beam_size: int | None
    min_tokens: int | None
    max_tokens: int | None
    attention: bool
    utf16: bool
    max_cells: int | None


@dataclass(frozen=True)
class AlignPlan:
    languages: Languages
    heads: Sequence[Head] | None  # None is the model's own
    threshold: float | None
    tokenized: bool
    utf16: bool
