"""What a bundle says about itself: everything the service needs besides the graphs."""

from functools import cached_property
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from crossgaze_base.language_pairs import Group, LanguagePairs

# Version 2 only adds fields to the manifest, each with a default that is right for version 1.
FORMAT_VERSION = 2
# Part of the cache's key. Raise it whenever a builder's output changes.
BUILDER_VERSION = 6
# This is added to the scores of what must not be attended to. It is finite in float16.
MASKED = -30000.0
# The name of the state in which a step of fixed shapes keeps its attention.
ATTENTION_STATE = "attention"
# A key in the metadata of a graph whose nodes are all functions, whose kernels can be replayed.
ONLY_FUNCTIONS = "only_functions"

USUAL_BEAM_SIZE = 4

Precision = Literal["float32", "int8", "float16"]
AttentionKind = Literal["cross", "encoder", "decoder"]
LengthNorm = Literal["power", "gnmt"]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class LanguageTokens(Record):
    """The tokens that tell a model its languages. All but `task_text` are vocabulary pieces."""

    # T5's "translate English to German: ". Every format version stores it as "prefix", a word
    # that the rest of the code keeps for the forced start of a translation.
    task_text: str = Field(default="", alias="prefix")
    token: str | None = None  # before the source: Marian's >>deu<<, NLLB's eng_Latn
    last: str | None = None  # after the source's end token
    start: str | None = None  # the decoder's first input, in the place of the card's
    forced: str | None = None  # the decoder's first output


class Direction(LanguageTokens):
    """A language pair that a model translates, with the tokens that select it."""

    source: str
    target: str


class VocabularyFiles(Record):
    tokenizer: str  # a SentencePiece model, or a `tokenizers` file if it ends in .json
    ids: str | None = None  # piece to id, where that differs from the tokenizer's numbering
    controls: list[str] | None = None  # special pieces; None means the usual ones


class SearchDefaults(Record):
    """The settings of the beam search for a request that gives none."""

    beam_size: int = Field(default=USUAL_BEAM_SIZE, ge=1)
    length_penalty: float = 1.0
    length_norm: LengthNorm = "power"
    coverage_penalty: float = Field(default=0.0, ge=0)
    no_repeat_ngram: int = Field(default=0, ge=0)


class Summarizing(Record):
    """How a model is told to summarise."""

    direction: Direction
    search: SearchDefaults
    min_tokens: int = Field(ge=0)  # not counting the end token
    max_tokens: int = Field(ge=1)  # counting it
    closes: bool = False  # whether the end token is forced at the limit


class ModelCard(Record):
    """The facts about a model that do not depend on how it was exported.

    It translates its `directions`, and from each of its `sources` to each other of its `targets`.
    """

    architecture: str
    directions: list[Direction] = []
    sources: dict[str, LanguageTokens] = {}
    targets: dict[str, LanguageTokens] = {}
    summarizing: Summarizing | None = None
    source_vocabulary: VocabularyFiles
    target_vocabulary: VocabularyFiles
    start_id: int
    end_id: int
    max_length: int = Field(gt=1)  # tokens, on either side
    search: SearchDefaults = SearchDefaults()
    credit: str = ""
    licence: str = ""

    @model_validator(mode="after")
    def _has_a_task(self) -> Self:
        if not (self.languages.groups or self.summarizing):
            raise ValueError("directions: there is none")
        return self

    @cached_property
    def languages(self) -> LanguagePairs:
        listed = LanguagePairs.of((each.source, each.target) for each in self.directions).groups
        many = Group(tuple(self.sources), tuple(self.targets))
        return LanguagePairs((many, *listed) if self.sources and self.targets else listed)

    def direction(self, source: str, target: str) -> Direction | None:
        """Return the direction that fits two standard codes best, if any does."""
        if not (match := self.languages.best(source, target)):
            return None
        _, source, target = match
        for each in self.directions:
            if (each.source, each.target) == (source, target):
                return each
        return between(source, self.sources[source], target, self.targets[target])


def between(
    source: str, of_source: LanguageTokens, target: str, of_target: LanguageTokens
) -> Direction:
    first, second = (
        each.model_dump(exclude_defaults=True, by_alias=True) for each in (of_source, of_target)
    )
    return Direction(source=source, target=target, **first | second)


class State(Record):
    """A tensor [sentences, groups, length, width] that lives on the device during a search.

    `sentence` state comes from `encode`, and its length follows the source. `token` state is a
    pool of slots that `step` writes, one per live token, shared by a sentence's hypotheses.
    """

    name: str
    kind: Literal["sentence", "token"]
    groups: int
    width: int


class Dimensions(Record):
    """The sizes of a network, and the state that its decoder keeps."""

    vocabulary: int
    layers: int  # of the decoder
    encoder_layers: int
    heads: int
    attention: list[AttentionKind]
    states: list[State]


class Head(Record):
    """An attention head whose weights align target tokens with source tokens."""

    layer: int = Field(ge=0)
    head: int = Field(ge=0)
    shift: Literal[0, 1]  # 1: read the step at which the target token is the decoder's input


class Table(Record):
    """Embeddings or int8 weights in the weight file, which the graphs can share in memory too."""

    name: str
    offset: int = Field(ge=0)
    dtype: Literal["float16", "float32", "int8"]
    shape: tuple[int, ...]


class FileStamp(Record):
    size: int
    sha256: str


class Manifest(Record):
    """The content of a bundle's manifest.json."""

    format_version: int = FORMAT_VERSION
    precision: Precision
    model: ModelCard
    dimensions: Dimensions
    alignment_heads: list[Head] = []
    warnings: list[str] = []  # what the export found wrong with the model
    tables: list[Table] = []
    functions: list[str] = []  # the ONNX functions in the graphs, which may run as kernels
    files: dict[str, FileStamp]

    @property
    def has_half_state(self) -> bool:
        """Whether graphs that compute in int8 keep their state in float16."""
        return "HalfMoveLanes" in self.functions

    @property
    def has_ssru_kernel(self) -> bool:
        """Whether the model is one of Firefox's small ones, in int8."""
        return "HalfSsru" in self.functions

    @property
    def has_retired_functions(self) -> bool:
        """Whether an earlier builder wrote functions that have no kernel, so their bodies run."""
        return not {"SelfAttention", "ScreenedBestTokens"}.isdisjoint(self.functions)
