"""The fields of each request, validated alike for HTTP and Python, and resolved into a plan.

Only `Translator` and the routes that describe their bodies may import this module.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, model_validator

from crossgaze.catalog.routing import Router
from crossgaze.errors import InvalidRequestError
from crossgaze.formats.file_types import FOR_SOME_FILES, FileKind
from crossgaze.formats.filter import SourceFile
from crossgaze.limits import Limits
from crossgaze.pipeline.plan import AlignPlan, AttentionPlan, Decoding, Languages, Plan, SummaryPlan
from crossgaze.request_fields import (
    Fields,
    Name,
    api_example,
    language_code,
    named_source,
    validated,
)
from crossgaze.text.markup import Format, TextFormat
from crossgaze.text.markup.markdown.anchors import HeadingIds
from crossgaze.text.preprocess.glossary import Glossary
from crossgaze.text.preprocess.user_patterns import Protection
from crossgaze.text.spans import OBJECT
from crossgaze.tm.index import TmIndex
from crossgaze.tm.memories import Memories
from crossgaze.tm.sentence_pairs import LONGEST_ENTRY
from crossgaze_base.manifest import AttentionKind, Head, LengthNorm

_LONGEST_TERM = 200
# These options add to a JSON result, and have no meaning for a translated file.
JSON_ONLY = ("attention", "alignment", "n_best", "offsets")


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


def _from_row(model: type[BaseModel], kinds: tuple[type[Any], ...] = (tuple,)) -> BeforeValidator:
    """Let a caller give the model's fields in their order, as a sequence of one of `kinds`."""
    names = list(model.model_fields)

    def named(value: Any) -> Any:
        is_row = isinstance(value, kinds) and len(value) == len(names)
        return dict(zip(names, value, strict=True)) if is_row else value

    return BeforeValidator(named)


def _usable_segment(text: str) -> str:
    if not text.strip():
        raise ValueError("is empty; give each entry a source and a target")
    if len(text) > LONGEST_ENTRY:
        raise ValueError(f"has over {LONGEST_ENTRY} characters; split it")
    return text


def _as_list(value: Any) -> Any:
    return list(value) if isinstance(value, tuple) else value


Text = Annotated[str, AfterValidator(_whole_characters)]
Texts = Annotated[str | list[str], BeforeValidator(_string_or_strings)]
Offsets = Annotated[
    Literal["codepoints", "utf16"], Field(description="`utf16` counts spans as JavaScript does")
]
Count = Annotated[int, Field(ge=1, le=256)]
Indices = Annotated[list[Annotated[int, Field(ge=0)]], Field(min_length=1, max_length=256)]
GivenSpan = Annotated[
    list[Annotated[int, Field(ge=0)]], Field(min_length=2, max_length=2), BeforeValidator(_as_list)
]


class MemoryEntry(Fields):
    source: Annotated[Text, AfterValidator(_usable_segment)]
    target: Annotated[Text, AfterValidator(_usable_segment)]


GivenMemory = Annotated[
    list[Annotated[MemoryEntry, _from_row(MemoryEntry)]] | None,
    Field(description="Approved translations, which are used before the service's own"),
]


class RoutingFields(Fields):
    target: Name = Field(description="Language code, such as `de`, `deu` or `zh-Hans`")
    source: Name = Field("auto", description="Language code, or `auto`")
    model: Name | None = Field(None, description="Default: the first that serves the pair")
    offsets: Offsets = "codepoints"

    def _languages(self, router: Router) -> Languages:
        target, source = language_code(self.target, "target"), named_source(self.source)
        return Languages(target, router.routes(source, target, self.model), detect=source is None)


class SearchFields(RoutingFields):
    raw: bool = Field(False, description="The model gets the text untouched, as one sentence")
    beam_size: Count | None = Field(None, description="1 is greedy. Default: the model's, or 4")


class TranslateOptions(SearchFields):
    """The options that the translation of a text and of a file have in common."""

    format: Format = "text"
    newlines: Literal["auto", "break"] = Field(
        "auto", description="In plain text. `auto`: a break inside a sentence is a soft wrap"
    )
    ignore_tags: list[Name] = Field(
        [], max_length=256, description="In html and xml, elements whose content stays as it is"
    )
    inline_tags: list[Name] = Field(
        [], max_length=256, description="In xml, elements that never end a sentence. `*` is all"
    )
    block_tags: list[Name] = Field(
        [], max_length=256, description="In xml, elements that always do"
    )
    translate_tags: list[Name] = Field(
        [], max_length=256, description="In xml, elements such as `code` to translate after all"
    )
    split_sentences: bool = Field(True, description="false: each text is one sentence")
    n_best: Count = Field(1, description="Adds up to `n_best` - 1 alternatives to each sentence")
    length_penalty: float | None = Field(None, ge=-10, le=10)
    length_norm: LengthNorm | None = None
    coverage_penalty: float | None = Field(None, ge=0, le=10)
    max_tokens: int | None = Field(None, ge=1, description="Per sentence, with the end mark")
    no_repeat_ngram: int = Field(0, ge=0, le=256, description="If left out, the model's own")
    prefix: Text | None = Field(None, description="The translation must start so")
    attention: bool = Field(False, description="Adds tokens and the attention matrix")
    alignment: bool = Field(False, description="Adds word links")
    glossary: Annotated[dict[str, str], AfterValidator(_usable_terms)] | None = Field(
        None, description="Source terms, and the translations that they must get"
    )
    memory: GivenMemory = None
    protect: list[Annotated[Name, AfterValidator(_whole_characters)]] = Field(
        [], max_length=1000, description="Terms, and `/patterns/`, that come back as they are"
    )
    front_matter: bool = Field(
        False, description="In Markdown, translate its title and description"
    )
    heading_ids: HeadingIds = Field(
        "linked", description="In Markdown, the headings that are given their old ids"
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.ignore_tags and self.format not in ("html", "xml"):
            raise ValueError("ignore_tags: needs format html or xml")
        for field in ("inline_tags", "block_tags", "translate_tags"):
            if getattr(self, field) and self.format != "xml":
                raise ValueError(f"{field}: needs format xml")
        if self.raw and self.format != "text":
            raise ValueError("raw: leaves markup to the model; drop raw, or use format text")
        if self.raw and (self.protect or self.memory):
            field = "protect" if self.protect else "memory"
            raise ValueError(f"{field}: cannot apply to a raw text; drop one of the two")
        if self.format not in ("markdown", "mdx") and (
            self.front_matter or self.heading_ids != "linked"
        ):
            field = "front_matter" if self.front_matter else "heading_ids"
            raise ValueError(f"{field}: needs format markdown or mdx")
        return self

    @property
    def text_format(self) -> TextFormat:
        tags = tuple(self.ignore_tags)
        return TextFormat(
            self.format,
            self.newlines,
            tags,
            self.split_sentences,
            self.raw,
            self.heading_ids,
            self.front_matter,
            tuple(self.inline_tags),
            tuple(self.block_tags),
            tuple(self.translate_tags),
        )

    def plan(
        self, router: Router, limits: Limits, memories: Memories, stored: Sequence[Glossary] = ()
    ) -> Plan:
        """Resolve the request. Its own memory and glossary outrank `memories` and `stored`."""
        limits.check_beam(self.beam_size)
        limits.check_n_best(self.n_best)
        glossary = self.glossary or {}
        for field, texts in (("prefix", [self.prefix or ""]), ("glossary", glossary.values())):
            if any(OBJECT in text for text in texts):
                cause = "holds U+FFFC, the mark of a lost object; remove it"
                raise InvalidRequestError(cause, field=field)
        if self.memory:
            own = TmIndex.of((each.source, each.target) for each in self.memory)
            memories = replace(memories, own=[own, *memories.own])
        decoding = Decoding(
            beam_size=self.beam_size,
            n_best=self.n_best,
            length_penalty=self.length_penalty,
            length_norm=self.length_norm,
            coverage_penalty=self.coverage_penalty,
            max_tokens=self.max_tokens,
            no_repeat_ngram=self.no_repeat_ngram
            if "no_repeat_ngram" in self.model_fields_set
            else None,
            prefix=self.prefix or "",
        )
        return Plan(
            languages=self._languages(router),
            text_format=self.text_format,
            decoding=decoding,
            glossary=Glossary(glossary, stored),
            protection=Protection(self.protect),
            memories=memories,
            attention=self.attention,
            alignment=self.alignment,
            utf16=self.offsets == "utf16",
            max_cells=limits.max_attention_cells,
        )


class TranslateRequest(TranslateOptions):
    """A request to translate a text, or a list of texts."""

    text: Texts

    model_config = api_example(text="Tom chases Jerry.", target="de", attention=True)

    @property
    def texts(self) -> list[str]:
        return [self.text] if isinstance(self.text, str) else self.text

    @model_validator(mode="after")
    def _one_text_for_a_prefix(self) -> Self:
        if self.prefix and len(self.texts) > 1:
            raise ValueError("prefix: needs a single text of one sentence")
        return self


class FileRequest(TranslateOptions):
    encoding: Name | None = Field(
        None, description="Such as `windows-1250`. Default: the declared one, or else detect it"
    )
    line_width: int = Field(42, ge=0, le=1000, description="Of subtitles. 0: no wrapping")
    reading_speed: float = Field(
        21, ge=0, description="Characters a second, over which a subtitle is warned of. 0: never"
    )
    columns: list[Name] = Field(
        [],
        max_length=256,
        description="Of a table, those to translate: headings or, if it has none, numbers",
    )

    def refuse_what_cannot_apply(self, kind: FileKind, name: str) -> None:
        reasons = dict.fromkeys(JSON_ONLY, f"has no place in the translation of {name}")
        reasons |= kind.filter.refuses
        reasons |= {
            field: reason
            for field, reason in FOR_SOME_FILES.items()
            if field not in kind.filter.takes
        }
        if self.format != "text":
            reasons["newlines"] = f"is for plain text, and {name} is markup"
        for field, reason in reasons.items():
            if getattr(self, field) != FileRequest.model_fields[field].default:
                raise InvalidRequestError(f"{reason}; leave it out", field=field)

    def source_file(self, name: str, content: bytes) -> SourceFile:
        source, target = named_source(self.source), language_code(self.target, "target")
        return SourceFile(
            name,
            content,
            self.encoding,
            self.text_format,
            source,
            target,
            self.line_width,
            self.reading_speed,
            tuple(self.columns),
            has_line_width="line_width" in self.model_fields_set,
        )


class AttentionRequest(SearchFields):
    text: Text
    translation: Text | None = Field(None, description="Force this text instead of searching")
    kinds: list[AttentionKind] = Field(["cross"], min_length=1, max_length=3)
    layers: Indices | None = Field(None, description="Default: all")
    heads: Indices | None = Field(None, description="Default: all")
    sentence: GivenSpan | None = Field(
        None, description="A `source_span`: `text` is split, and the sentence there is meant"
    )
    format: Format = Field("text", description="Markup needs `sentence`")
    n_best: Count = Field(1, description="With `sentence`, the versions that `translation` may be")
    length_penalty: float | None = Field(None, ge=-10, le=10)
    length_norm: LengthNorm | None = None
    coverage_penalty: float | None = Field(None, ge=0, le=10)
    max_tokens: int | None = Field(None, ge=1, description="With the end mark")
    glossary: Annotated[dict[str, str], AfterValidator(_usable_terms)] | None = None
    memory: GivenMemory = None

    model_config = api_example(text="Tom chases Jerry.", target="de", layers=[0], heads=[1])

    def plan(self, router: Router, limits: Limits, memories: Memories) -> AttentionPlan:
        if self.format != "text" and not self.sentence:
            raise InvalidRequestError("markup needs the field sentence", field="format")
        shared = {name: value for name, value in self if name in TranslateOptions.model_fields}
        shared |= {"attention": True, "split_sentences": bool(self.sentence)}
        search = validated(TranslateOptions, shared).plan(router, limits, memories)
        return AttentionPlan(search, tuple(self.kinds), self.layers, self.heads)


class SummarizeRequest(Fields):
    text: Texts
    model: Name | None = Field(None, description="Default: the first that summarises")
    beam_size: Count | None = Field(None, description="1 is greedy. Default: the model's")
    min_tokens: int | None = Field(None, ge=0, description="Before the end mark")
    max_tokens: int | None = Field(None, ge=1, description="With the end mark")
    attention: bool = Field(False, description="Adds tokens and the attention matrix")
    offsets: Offsets = "codepoints"

    model_config = api_example(text="Tom chases Jerry. Jerry hides.", min_tokens=0)

    @property
    def texts(self) -> list[str]:
        return [self.text] if isinstance(self.text, str) else self.text

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.max_tokens and (self.min_tokens or 0) > self.max_tokens:
            raise ValueError("min_tokens: must be at most max_tokens")
        return self

    def plan(self, router: Router, limits: Limits) -> SummaryPlan:
        limits.check_beam(self.beam_size)
        return SummaryPlan(
            model=router.summarizer(self.model),
            beam_size=self.beam_size,
            min_tokens=self.min_tokens,
            max_tokens=self.max_tokens,
            attention=self.attention,
            utf16=self.offsets == "utf16",
            max_cells=limits.max_attention_cells,
        )


class Pair(Fields):
    text: Text
    translation: Text


class AlignRequest(RoutingFields):
    pairs: list[Annotated[Pair, _from_row(Pair)]]
    heads: list[Annotated[Head, _from_row(Head, (list, tuple))]] | None = Field(
        None, min_length=1, max_length=1024, description="Default: the model's alignment heads"
    )
    threshold: float | None = Field(None, ge=0, le=1, description="Lower gives more links")
    tokenized: bool = Field(False, description="Words are what spaces separate; adds `pharaoh`")

    model_config = api_example(
        pairs=[{"text": "the red house", "translation": "la maison rouge"}], target="fr"
    )

    def plan(self, router: Router) -> AlignPlan:
        utf16 = self.offsets == "utf16"
        return AlignPlan(self._languages(router), self.heads, self.threshold, self.tokenized, utf16)
