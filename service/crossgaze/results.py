"""What callers get back. The names are those of the JSON; spans are [start, end)."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import GetPydanticSchema

from crossgaze.heatmap import Panel, render
from crossgaze.text.postprocess.qa_checks import WarningCode
from crossgaze.text.spans import Span
from crossgaze_base.manifest import Head, Precision, SearchDefaults


def _documented_as(json_type: Any) -> GetPydanticSchema:
    return GetPydanticSchema(lambda _, handler: handler(json_type))


Matrix = Annotated[NDArray[np.float32], _documented_as(list[list[float]])]
HeadMatrices = Annotated[NDArray[np.float32], _documented_as(list[list[list[list[float]]]])]

_LONGEST_LABEL = 24  # characters of `stands_for` that a heatmap's label shows

ModelState = Literal["available", "loading", "loaded", "failed"]

# A field whose default is None is left out of the JSON unless the request asked for it.


@dataclass
class SourceToken:
    text: str
    span: Span | None
    stands_for: str | None = None  # if the token is a stand-in, the text that it replaced


@dataclass
class TargetToken:
    text: str
    span: Span | None
    log_prob: float
    stands_for: str | None = None


@dataclass
class TranslationWarning:
    code: WarningCode
    message: str
    source_span: Span


@dataclass
class Link:
    source: Span
    target: Span
    weight: float


@dataclass
class Alternative:
    text: str
    score: float
    target_tokens: list[TargetToken] | None = None  # their spans index this `text`
    attention: Matrix | None = None


@dataclass
class Match:
    """The translation memory entry that a sentence's translation was made from."""

    source: str
    target: str
    similarity: float  # 1 means identical, apart from placeholders and numbers


@dataclass
class Sentence:
    """One sentence of a translation, with its spans in the source and in the translated text."""

    source_span: Span
    target_span: Span
    score: float
    alternatives: list[Alternative] = field(default_factory=list)
    source_tokens: list[SourceToken] | None = None
    target_tokens: list[TargetToken] | None = None
    attention: Matrix | None = None
    confidence: float = 0.0  # from 0 to 1
    doubts: list[Span] = field(default_factory=list)  # the translation's doubtful words
    match: Match | None = None

    def _panels(self) -> list[Panel]:
        if self.attention is None:
            return []
        rows, columns = _labels(self.target_tokens), _labels(self.source_tokens)
        return [Panel("Cross-attention", f"Score {self.score:.3f}", rows, columns, self.attention)]

    def _repr_svg_(self) -> str | None:
        return render(panels) if (panels := self._panels()) else None


@dataclass
class Translation:
    """The translation of one text. `source` and `target` are language codes."""

    text: str
    source: str
    target: str
    model: str
    warnings: list[TranslationWarning]
    sentences: list[Sentence]
    alignment: list[Link] | None = None

    def _repr_svg_(self) -> str | None:
        panels = [panel for sentence in self.sentences for panel in sentence._panels()]
        return render(panels) if panels else None


@dataclass
class StreamedSentence:
    index: int  # the index of its text in the request
    source_span: Span
    text: str
    score: float
    confidence: float = 0.0
    match: Match | None = None


class LineWarning(NamedTuple):
    line: int  # in the source file, from 1; 0 in a zipped document, which has no lines
    code: str
    message: str


@dataclass
class LeftValue:
    """A value of an app's strings that is no prose, and so was copied instead of translated."""

    key: str
    line: int  # in the source file, from 1
    value: str  # of a long one, only the start
    reason: str  # what it was taken for, such as "date pattern"


@dataclass
class TranslatedFile:
    """The translation of a file, in the file's own format."""

    content: bytes = field(repr=False)  # UTF-8 if text, though an app's strings may keep theirs
    source: str
    target: str
    model: str
    encoding: str  # the encoding that the source file was read in
    warnings: list[LineWarning]  # the first 100,000, by line
    warning_count: int
    characters: int = 0  # the length of the source sentences that were translated
    left: list[LeftValue] = field(default_factory=list)  # the first 10,000
    left_count: int = 0


@dataclass
class SummarySource:
    span: Span
    weight: float


@dataclass
class SummarySentence:
    target_span: Span
    sources: list[SummarySource]  # the source sentences that it attends to, the heaviest first
    source_tokens: list[SourceToken] | None = None
    target_tokens: list[TargetToken] | None = None
    attention: Matrix | None = None


@dataclass
class Summary:
    text: str
    model: str
    warnings: list[TranslationWarning]
    sentences: list[SummarySentence]


@dataclass
class AlignResult:
    score: float
    alignment: list[Link]
    warnings: list[TranslationWarning]
    pharaoh: str | None = None
    confidence: float = 0.0  # from 0 to 1
    doubts: list[Span] = field(default_factory=list)  # the translation's doubtful words


@dataclass
class AttentionResult:
    translation: str
    score: float
    model: str
    precision: Precision
    layers: list[int]
    heads: list[int]
    source_tokens: list[SourceToken]
    target_tokens: list[TargetToken]
    warnings: list[TranslationWarning]
    cross: HeadMatrices | None = None
    encoder: HeadMatrices | None = None
    decoder: HeadMatrices | None = None
    aligned: Matrix | None = None  # the alignment heads' mean, unless layers or heads are named
    source_span: Span | None = None  # set if the sentence was picked from a longer text

    def to_svg(self) -> str:
        """Draw each kind of attention, using `aligned` if it is set, or else the heads' mean."""
        source, target = _labels(self.source_tokens), _labels(self.target_tokens)
        layers, heads = (", ".join(map(str, each)) for each in (self.layers, self.heads))
        chosen = f"Layer {layers}; head {heads}"
        if len(self.layers) * len(self.heads) > 1:
            chosen = f"Mean of layers {layers}; heads {heads}"
        kinds = [
            ("Cross-attention", target, source, self.cross),
            ("Encoder self-attention", source, source, self.encoder),
            ("Decoder self-attention", target, ["<start>", *target[:-1]], self.decoder),
        ]
        panels = [
            Panel(f"{title} of {self.model}", chosen, rows, columns, weights.mean(axis=(0, 1)))
            for title, rows, columns, weights in kinds
            if weights is not None
        ]
        if self.aligned is not None:
            panels[0] = panels[0]._replace(
                subtitle="Mean of the alignment heads", weights=self.aligned
            )
        return render(panels)

    _repr_svg_ = to_svg


@dataclass
class ModelInfo:
    """A model on offer. Until it has been fetched, its sizes are 0."""

    name: str
    architecture: str
    pairs: list[tuple[str, str]]
    device: str
    device_reason: str
    precision: Precision
    layers: int
    heads: int
    attention: list[str]
    calibrated: bool
    alignment_heads: list[Head]
    search_defaults: SearchDefaults
    max_length: int
    credit: str
    state: ModelState = "loaded"
    licence: str = ""
    sources: list[str] = field(default_factory=list)
    targets: list[str] = field(default_factory=list)
    summarizes: bool = False
    warnings: list[str] = field(default_factory=list)  # about a broken checkpoint or a failed load


def _labels(tokens: Sequence[SourceToken | TargetToken] | None) -> list[str]:
    return [_label(token) for token in tokens or ()]


def _label(token: SourceToken | TargetToken) -> str:
    if (piece := token.stands_for) is None:
        return token.text
    return f"{piece[:_LONGEST_LABEL]}{'…' * (len(piece) > _LONGEST_LABEL)} ({token.text})"
