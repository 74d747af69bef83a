"""The fields of each request, validated the same way for HTTP and for Python."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from crossgaze.errors import InvalidRequestError
from crossgaze_export.manifest import AttentionKind, Head, LengthNorm
from crossgaze_models.base_errors import describe_faults

_LONGEST_TERM = 200


def _whole_characters(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise ValueError(
            f"has a lone surrogate at position {error.start}; send valid Unicode"
        ) from None
    return text


def _string_or_strings(value: Any) -> Any:
    items = value if isinstance(value, list | tuple) else [value]
    if not all(isinstance(each, str) for each in items):
        raise ValueError("must be a string or a list of strings")
    for each in items:
        _whole_characters(each)
    return value if isinstance(value, str) else list(value)


def _usable_terms(glossary: dict[str, str]) -> dict[str, str]:
    terms = [*glossary, *glossary.values()]
    _whole_characters("".join(terms))
    if not all(map(str.strip, terms)):
        raise ValueError("has an empty term; give each entry a source and a target")
    if max(map(len, terms), default=0) > _LONGEST_TERM:
        raise ValueError(f"has a term of over {_LONGEST_TERM} characters; shorten it")
    return glossary


def _named_head(value: Any) -> Any:
    is_triple = isinstance(value, list | tuple) and len(value) == 3
    return dict(zip(Head.model_fields, value, strict=True)) if is_triple else value


def _named_pair(value: Any) -> Any:
    is_pair = isinstance(value, tuple) and len(value) == 2
    return {"text": value[0], "translation": value[1]} if is_pair else value


Text = Annotated[str, AfterValidator(_whole_characters)]
Name = Annotated[str, Field(min_length=1, max_length=200)]
Count = Annotated[int, Field(ge=1, le=256)]
Indices = Annotated[list[Annotated[int, Field(ge=0)]], Field(min_length=1, max_length=256)]


class Fields(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, frozen=True)


class Routed(Fields):
    target: Name = Field(description="Language code, such as `de`, `deu` or `zh-Hans`")
    source: Name = Field("auto", description="Language code, or `auto`")
    model: Name | None = Field(None, description="Default: the first that serves the pair")
    offsets: Literal["codepoints", "utf16"] = Field(
        "codepoints", description="`utf16` counts spans as JavaScript does"
    )


class Searched(Routed):
    raw: bool = Field(False, description="The model gets the text untouched, as one sentence")
    beam_size: Count | None = Field(None, description="1 is greedy. Default: the model's, or 4")


class TranslateRequest(Searched):
    text: Annotated[str | list[str], BeforeValidator(_string_or_strings)]
    format: Literal["text", "html", "xml", "markdown"] = "text"
    newlines: Literal["auto", "break"] = Field(
        "auto", description="In plain text. `auto`: a break inside a sentence is a soft wrap"
    )
    ignore_tags: list[Name] = Field(
        [], max_length=256, description="In html and xml, elements whose content stays as it is"
    )
    split_sentences: bool = Field(True, description="false: each text is one sentence")
    n_best: Count = Field(1, description="Adds up to `n_best` - 1 alternatives to each sentence")
    length_penalty: float | None = Field(None, ge=-10, le=10)
    length_norm: LengthNorm | None = None
    coverage_penalty: float | None = Field(None, ge=0, le=10)
    max_tokens: int | None = Field(None, ge=1, description="Per sentence, with the end mark")
    no_repeat_ngram: int = Field(0, ge=0, le=256)
    prefix: Text | None = Field(None, description="The translation must start so")
    attention: bool = Field(False, description="Adds tokens and the attention matrix")
    alignment: bool = Field(False, description="Adds word links")
    glossary: Annotated[dict[str, str], AfterValidator(_usable_terms)] | None = Field(
        None, description="Source terms, and the translations that they must get"
    )

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"text": "Tom chases Jerry.", "target": "de", "attention": True}]
        }
    )

    @property
    def texts(self) -> list[str]:
        return [self.text] if isinstance(self.text, str) else self.text

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.prefix and len(self.texts) > 1:
            raise ValueError("prefix: needs a single text of one sentence")
        if self.ignore_tags and self.format not in ("html", "xml"):
            raise ValueError("ignore_tags: needs format html or xml")
        if self.raw and self.format != "text":
            raise ValueError("raw: leaves markup to the model; drop raw, or use format text")
        return self


class AttentionRequest(Searched):
    text: Text
    translation: Text | None = Field(None, description="Force this text instead of searching")
    kinds: list[AttentionKind] = Field(["cross"], min_length=1, max_length=3)
    layers: Indices | None = Field(None, description="Default: all")
    heads: Indices | None = Field(None, description="Default: all")

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"text": "Tom chases Jerry.", "target": "de", "layers": [0], "heads": [1]}]
        }
    )


class Pair(Fields):
    text: Text
    translation: Text


class AlignRequest(Routed):
    pairs: list[Annotated[Pair, BeforeValidator(_named_pair)]]
    heads: list[Annotated[Head, BeforeValidator(_named_head)]] | None = Field(
        None, min_length=1, max_length=1024, description="Default: the model's alignment heads"
    )
    threshold: float | None = Field(None, ge=0, le=1, description="Lower gives more links")
    tokenized: bool = Field(False, description="Words are what spaces separate; adds `pharaoh`")

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "pairs": [{"text": "the red house", "translation": "la maison rouge"}],
                    "target": "fr",
                }
            ]
        }
    )


F = TypeVar("F", bound=Fields)


def validated(kind: type[F], fields: Mapping[str, Any]) -> F:
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        raise InvalidRequestError(describe_faults(error.errors())) from None
