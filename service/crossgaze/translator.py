"""The one way in, for Python, the HTTP service and the commands alike."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, Literal, Self, get_args, overload

from crossgaze.catalog.download.firefox_registry import registry_url
from crossgaze.catalog.entries import entries_for
from crossgaze.catalog.pool import Pool
from crossgaze.catalog.published.choices import ALL, named_languages
from crossgaze.catalog.sources import ModelName
from crossgaze.engine.interface import Engine
from crossgaze.engine.local import LocalEngine
from crossgaze.engine.runtime.device import DeviceChoice
from crossgaze.errors import InvalidRequestError
from crossgaze.formats.file_types import FileKind, kind_of, overridden_kind
from crossgaze.formats.filter import Filter, SourceFile, SourceUnits
from crossgaze.formats.glossary.table import read_glossary
from crossgaze.formats.output import check_output, write_file
from crossgaze.formats.translation_memory.loading import MemoryFile, pair_memories
from crossgaze.limits import NO_LIMITS, Limits
from crossgaze.operations.align import align_pairs
from crossgaze.operations.attention import inspect
from crossgaze.operations.summarize import summarize_texts
from crossgaze.operations.translate_file import check_quota, translate_file
from crossgaze.operations.translate_texts import translate_texts
from crossgaze.operations.translate_units import TranslatedUnits, translate_units
from crossgaze.pipeline.plan import Plan
from crossgaze.request_fields import validated
from crossgaze.requests import (
    AlignRequest,
    AttentionRequest,
    FileRequest,
    SummarizeRequest,
    TranslateRequest,
)
from crossgaze.results import (
    AlignResult,
    AttentionResult,
    LineWarning,
    ModelInfo,
    StreamedSentence,
    Summary,
    TranslatedFile,
    Translation,
)
from crossgaze.review.report import Review
from crossgaze.review.review_page import review_page
from crossgaze.text.preprocess.glossary import Glossary
from crossgaze.tm.index import TmIndex
from crossgaze.tm.memories import Memories, PairMemory
from crossgaze_base.textfile import read_bytes

PrecisionChoice = Literal["auto", "float32", "int8", "float16"]
TextPair = tuple[str, str] | dict[str, str]
PathName = str | os.PathLike[str]

_OVERRIDDEN = "with `format`, the file's keys and syntax are read as text too; leave it out"


class Translator:
    """Loads models and translates with them. Calls from many threads share batches.

    A model is a hub name, a name such as firefox-en-pt, a checkpoint or bundle folder, or a
    bundled model's name. `firefox_registry` is the URL or path of a mirror's models.json.
    `languages`, a list of codes or "all", adds the catalogue's models for the pairs that those
    lack. Listed ones are fetched in the background, unless `prefetch` is off. Beyond
    `max_model_memory`, in megabytes, the least recently used models leave memory.
    `memory` names files of approved translations; of two that match alike, the earlier wins.

    `engine` runs the models in the place of ONNX Runtime. Like `limits`, it is not public.
    """

    def __init__(
        self,
        *models: ModelName,
        device: DeviceChoice = "auto",
        precision: PrecisionChoice = "auto",
        threads: int | None = None,
        offline: bool = False,
        languages: str | Iterable[str] = (),
        max_model_memory: float | None = None,
        prefetch: bool = True,
        memory: PathName | Iterable[PathName | MemoryFile] | None = None,
        firefox_registry: PathName | None = None,
        engine: Engine | None = None,
    ) -> None:
        if precision not in get_args(PrecisionChoice):
            cause = f"use one of {', '.join(get_args(PrecisionChoice))}"
            raise InvalidRequestError(cause, field="precision")
        if threads is not None and threads < 1:
            raise InvalidRequestError("must be at least 1", field="threads")
        if max_model_memory is not None and not max_model_memory > 0:
            raise InvalidRequestError("must be above 0", field="max_model_memory")
        fixed, codes = None if precision == "auto" else precision, named_languages(languages)
        files = [
            each if isinstance(each, MemoryFile) else MemoryFile.read(Path(each))
            for each in ([memory] if isinstance(memory, str | os.PathLike) else memory or ())
        ]
        self._memory_paths = [each.path for each in files]
        entries = entries_for(models, codes, device, fixed, offline, registry_url(firefox_registry))
        self.engine = engine or LocalEngine([each.device for each in entries], threads)
        with ExitStack() as on_failure:
            on_failure.callback(self.engine.close)
            self._pool = Pool(entries, codes, self.engine, offline, max_model_memory)
            self._memories = Memories(memories=pair_memories(files, self._pool.router.pairs))
            on_failure.pop_all()
        if prefetch and ALL not in codes:
            self._pool.fetch_in_background()

    @property
    def models(self) -> list[ModelInfo]:
        return self._pool.describe()

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """Each source and target that can be translated, those through English last."""
        return self._pool.router.pairs.copy()

    @overload
    def translate(self, text: str, *, target: str, **fields: Any) -> Translation: ...
    @overload
    def translate(
        self, text: Iterable[str], *, target: str, **fields: Any
    ) -> list[Translation]: ...
    def translate(
        self,
        text: str | Iterable[str],
        *,
        target: str,
        on_sentence: Callable[[StreamedSentence], None] | None = None,
        limits: Limits = NO_LIMITS,
        stored_glossaries: Sequence[Glossary] = (),
        **fields: Any,
    ) -> Translation | list[Translation]:
        """Takes the fields of POST /v1/translate. A string gives one result, and several a list.

        `on_sentence` is called with each sentence as soon as it and all before it are done.
        """
        request = validated(TranslateRequest, {"text": _listed(text), "target": target, **fields})
        limits.check_count(len(request.texts), "text")
        plan = request.plan(self._pool.router, limits, self._memories, stored_glossaries)
        limits.spend(request.texts)
        results = translate_texts(self._pool, plan, request.texts, on_sentence)
        return results[0] if isinstance(text, str) else results

    def translate_file(
        self,
        path: PathName | IO[bytes],
        output: PathName | None = None,
        *,
        target: str,
        name: str | None = None,
        report: PathName | None = None,
        on_progress: Callable[[float], None] | None = None,
        limits: Limits = NO_LIMITS,
        **fields: Any,
    ) -> TranslatedFile:
        """Takes the fields of POST /v1/translate/file. `glossary` may be a table's or a TBX's path.

        `path` may be an open binary file. Its type comes from the suffix of `name`, which is its
        own unless given. `output` is replaced whole or not at all. `on_progress` gets 0 to 1.
        `report` is the path of an HTML page for a reviewer, with the doubtful segments first.
        """
        is_path = isinstance(path, str | os.PathLike)
        name = name or str(path if is_path else getattr(path, "name", "file"))
        text_format = fields.get("format")
        kind_of(name, text_format)  # a wrong suffix is refused before the file is read
        page = None if report is None else Path(report)
        own = path if is_path else getattr(path, "name", None)
        inputs = [own, fields.get("glossary"), *self._memory_paths]
        check_output(None if output is None else Path(output), inputs)
        check_output(page, [*inputs, output], "the report")
        review = Review(name) if page else None
        content = _content(path)
        if isinstance(terms := fields.get("glossary"), str | os.PathLike):
            source = str(fields.get("source", "auto"))
            fields["glossary"] = read_glossary(Path(terms), source, str(target))
        plan, file = self.check_file(content, name, limits, {"target": target, **fields})
        result = translate_file(self._pool, plan, file, on_progress, review, limits.quota)
        if overridden_kind(name, text_format, content):
            result.warnings.insert(0, LineWarning(1, "structure_mismatch", _OVERRIDDEN))
            result.warning_count += 1
        if output is not None:
            write_file(Path(output), result.content)
        if page and review:
            write_file(page, review_page(review, name, [f"Translated by {result.model}."]))
        return result

    def check_file(
        self, content: bytes, name: str, limits: Limits, fields: Mapping[str, Any]
    ) -> tuple[Plan, Filter[Any]]:
        """Read a file, and refuse whatever can be refused without a model. It is not public."""
        kind = kind_of(name, fields.get("format"), content)
        own = {field: each for field, each in fields.items() if field != "stored_glossaries"}
        request, stored = _file_request(kind, name, own), fields.get("stored_glossaries", ())
        plan = request.plan(self._pool.router, limits, self._memories, stored)
        sources = {each.source for each in plan.languages.routes}
        source = replace(
            request.source_file(name, content),
            has_given_translation=plan.has_given_translation,
            only_source=sources.pop() if len(sources) == 1 else None,
        )
        file = kind.filter(source)
        check_quota(limits.quota, file, len(content), is_zipped=kind.is_zipped)
        return plan, file

    def with_memories(self, memories: Sequence[PairMemory]) -> Self:
        """Give a tenant the same models, with its own memories first. It is not public."""
        twin = copy(self)
        twin._memories = replace(self._memories, memories=[*memories, *self._memories.memories])
        return twin

    def translate_units(
        self,
        source: SourceUnits[Any],
        fields: Mapping[str, Any],
        memories: Sequence[TmIndex],
        on_progress: Callable[[float], None],
    ) -> AbstractContextManager[TranslatedUnits[Any]]:
        """Translate part of a file for `sync`, whose own memories come first. It is not public."""
        own = replace(self._memories, own=memories)
        plan = validated(FileRequest, fields).plan(self._pool.router, NO_LIMITS, own)
        return translate_units(self._pool, plan, source, on_progress)

    @overload
    def attention(self, text: str, *, target: str, **fields: Any) -> AttentionResult: ...
    @overload
    def attention(
        self, text: Iterable[str], *, target: str, **fields: Any
    ) -> list[AttentionResult]: ...
    def attention(
        self, text: str | Iterable[str], *, target: str, limits: Limits = NO_LIMITS, **fields: Any
    ) -> AttentionResult | list[AttentionResult]:
        """Takes the fields of POST /v1/attention. The weights are NumPy arrays.

        Several texts give a list, and `translation` is then one for each.
        """
        texts, given = _listed(text), fields.pop("translation", None)
        several = isinstance(texts, list)
        sentences = _with_translations(texts, _listed(given)) if several else [(texts, given)]
        requests = [
            validated(AttentionRequest, {"text": a, "translation": b, "target": target, **fields})
            for a, b in sentences
        ]
        limits.spend(each.text for each in requests)
        results = [
            inspect(
                self._pool,
                each.plan(self._pool.router, limits, self._memories),
                each.text,
                each.translation,
                (each.sentence[0], each.sentence[1]) if each.sentence else None,
            )
            for each in requests
        ]
        return results if several else results[0]

    @overload
    def align(self, pairs: TextPair, *, target: str, **fields: Any) -> AlignResult: ...
    @overload
    def align(self, pairs: Iterable[Any], *, target: str, **fields: Any) -> list[AlignResult]: ...
    def align(
        self,
        pairs: TextPair | Iterable[Any],
        *,
        target: str,
        limits: Limits = NO_LIMITS,
        **fields: Any,
    ) -> AlignResult | list[AlignResult]:
        """Takes the fields of POST /v1/align. A pair is a dict or a (text, translation) tuple."""
        is_one = isinstance(pairs, tuple) and any(isinstance(each, str) for each in pairs)
        listed = pairs if is_one else _listed(pairs)
        several = isinstance(listed, list)
        rows = (
            [tuple(each) if isinstance(each, list) else each for each in listed]
            if several
            else [listed]
        )
        request = validated(AlignRequest, {"pairs": rows, "target": target, **fields})
        limits.check_count(len(request.pairs), "pairs")
        texts = [(each.text, each.translation) for each in request.pairs]
        limits.spend(each.text for each in request.pairs)
        results = align_pairs(self._pool, request.plan(self._pool.router), texts)
        return results if several else results[0]

    @overload
    def summarize(self, text: str, **fields: Any) -> Summary: ...
    @overload
    def summarize(self, text: Iterable[str], **fields: Any) -> list[Summary]: ...
    def summarize(
        self, text: str | Iterable[str], *, limits: Limits = NO_LIMITS, **fields: Any
    ) -> Summary | list[Summary]:
        """Takes the fields of POST /v1/summarize. A string gives one result, and several a list."""
        request = validated(SummarizeRequest, {"text": _listed(text), **fields})
        limits.check_count(len(request.texts), "text")
        limits.spend(request.texts)
        plan = request.plan(self._pool.router, limits)
        results = summarize_texts(self._pool, plan, request.texts)
        return results[0] if isinstance(text, str) else results

    def close(self) -> None:
        """Stop the workers, and free the models."""
        self._pool.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def check_fields(fields: Mapping[str, Any]) -> None:
    """Refuse those of `translate`'s fields that no model would take, before any is loaded."""
    validated(TranslateRequest, {"text": "", **fields})


def source_file(kind: FileKind, name: str, content: bytes, fields: Mapping[str, Any]) -> SourceFile:
    """Validate `translate_file`'s fields for a file, without loading a model."""
    return _file_request(kind, name, fields).source_file(name, content)


def _file_request(kind: FileKind, name: str, fields: Mapping[str, Any]) -> FileRequest:
    given = {**fields, "format": fields.get("format") or kind.format}
    request = validated(FileRequest, given, from_strings=True)
    request.refuse_what_cannot_apply(kind, name)
    return request


def _listed(given: Any) -> Any:
    """Turn an iterable of items into a list, and leave anything else for validation."""
    is_whole = isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable)
    return given if is_whole else list(given)


def _with_translations(texts: list[Any], translations: Any) -> list[tuple[Any, Any]]:
    if translations is None:
        return [(text, None) for text in texts]
    if not isinstance(translations, list) or len(translations) != len(texts):
        raise InvalidRequestError(
            f"must be a list of {len(texts)}, as text is", field="translation"
        )
    return list(zip(texts, translations, strict=True))


def _content(file: PathName | IO[bytes]) -> bytes:
    if isinstance(file, str | os.PathLike):
        return read_bytes(Path(file))
    if not isinstance(content := getattr(file, "read", str)(), bytes):
        raise InvalidRequestError("must be a path, or a file opened in binary mode", field="path")
    return content
