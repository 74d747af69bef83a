"""What a bundle says about itself: everything the service needs besides the graphs."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

FORMAT_VERSION = 1
# Part of the cache's key. Raise it whenever a builder's output changes.
BUILDER_VERSION = 4
# Added to the scores of what must not be attended to. It is finite in float16.
MASKED = -30000.0
# The state in which a step of fixed shapes keeps its attention.
ATTENTION_STATE = "attention"

Precision = Literal["float32", "int8", "float16"]
AttentionKind = Literal["cross", "encoder", "decoder"]
LengthNorm = Literal["power", "gnmt"]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Direction(Record):
    """A language pair, and what the model must read first to translate it."""

    source: str
    target: str
    task_text: str = Field(default="", alias="prefix")  # T5's "translate English to German: "
    token: str | None = None  # Marian's >>xxx<<


class VocabularyFiles(Record):
    tokenizer: str  # a SentencePiece model, or a `tokenizers` file if it ends in .json
    ids: str | None = None  # piece to id, where that differs from the tokenizer's numbering


class SearchDefaults(Record):
    beam_size: int = Field(default=4, ge=1)
    length_penalty: float = 1.0
    length_norm: LengthNorm = "power"
    coverage_penalty: float = Field(default=0.0, ge=0)


class ModelCard(Record):
    """The facts about a model that do not depend on how it was exported."""

    architecture: str
    directions: list[Direction] = Field(min_length=1)
    source_vocabulary: VocabularyFiles
    target_vocabulary: VocabularyFiles
    start_id: int
    end_id: int
    max_length: int = Field(gt=1)  # tokens, on either side
    search: SearchDefaults = SearchDefaults()
    credit: str = ""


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
    vocabulary: int
    layers: int  # of the decoder
    encoder_layers: int
    heads: int
    attention: list[AttentionKind]
    states: list[State]


class Head(Record):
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
    format_version: int = FORMAT_VERSION
    precision: Precision
    model: ModelCard
    dimensions: Dimensions
    alignment_heads: list[Head] = []
    tables: list[Table] = []
    functions: list[str] = []  # the ONNX functions in the graphs, which may run as kernels
    files: dict[str, FileStamp]
