"""One file, from its bytes to those of its translation."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from pydantic import ValidationError

from crossgaze.catalog.routing import language_field
from crossgaze.errors import InvalidRequestError
from crossgaze.files.charsets import declared_charset, declaring_utf8
from crossgaze.files.contents import LineWarning, refuse_options
from crossgaze.files.kinds import kind_of
from crossgaze.pipeline.jobs import Listener
from crossgaze.requests import TranslateRequest
from crossgaze.results import Translation
from crossgaze.text.language.detection import detect
from crossgaze_models.base_errors import describe_faults
from crossgaze_models.textfile import UnreadableFileError, decode_text, has_byte_order_mark

Translate = Callable[[TranslateRequest, Listener | None], list[Translation]]
Progress = Callable[[float], None]

# What these add to a result has no place in a translated file.
JSON_ONLY = ["attention", "alignment", "n_best", "offsets"]
_SAMPLE_CHARACTERS = 2000


@dataclass(frozen=True)
class TranslatedFile:
    content: bytes
    warnings: list[LineWarning]
    results: list[Translation]


class FileJob:
    """Reads the file and checks the options on construction, which needs no model.

    `fields` are those of a TranslateRequest; numbers and booleans may be strings, as in a form.
    `as_json`: the caller wants the pipeline's result, and not the file.
    """

    def __init__(
        self, content: bytes, name: str, fields: Mapping[str, Any], *, as_json: bool = False
    ) -> None:
        self.kind = kind = kind_of(name, fields.get("format"))
        request = _request({"format": kind.format, **fields, "text": ""})
        if not (as_json and kind.is_document):
            refuse_options(request, JSON_ONLY, f"has no place in the translation of {name}")
            if as_json:
                raise InvalidRequestError(f"json: {name} holds many texts; leave it out")
        text = decode_text(content, name, declared_charset(content, kind.charset))
        self._encoding = (
            "utf-8-sig" if kind.allows_mark and has_byte_order_mark(content) else "utf-8"
        )
        self._contents = kind.read(text, name, request)
        if not (kind.is_document or text.strip()):
            raise UnreadableFileError(f"{name} is empty")
        self.request = self._contents.request

    def run(
        self, translate: Translate, sources: Sequence[str], progress: Progress | None = None
    ) -> TranslatedFile:
        """`sources` are the languages that the models translate into the target."""
        request, texts = self.request, self.request.texts
        target, other = language_field("target", request.target), None
        # A cue or a message is too short to tell its language. A document is one text already.
        if request.source.lower() == "auto" and not self.kind.is_document:
            detected = detect(" ".join(texts)[:_SAMPLE_CHARACTERS], sources, target)
            request, other = request.model_copy(update={"source": detected.source}), detected.other
        if other == target:
            results = [Translation(text, target, target, "", [], []) for text in texts]
        else:
            results = translate(request, _reporting(progress, texts) if progress else None)
        text, warnings = self._contents.write(results)
        if results and results[0].source == target and not results[0].sentences:
            message = f"the file seems to be in {target} already, so its text is unchanged"
            warnings.insert(0, LineWarning(1, "wrong_language", message))
        elif other:
            message = (
                f"the file seems to be in {other}, which no model here translates to {target}; "
                f"it was read as {request.source}"
            )
            warnings.insert(0, LineWarning(1, "wrong_language", message))
        if progress:
            progress(1)
        content = declaring_utf8(text, self.kind.charset).encode(self._encoding)
        return TranslatedFile(content, sorted(warnings, key=lambda each: each.line), results)


def _request(fields: Mapping[str, Any]) -> TranslateRequest:
    try:
        return TranslateRequest.model_validate(fields, strict=False)
    except ValidationError as error:
        raise InvalidRequestError(describe_faults(error.errors())) from None


def _reporting(progress: Progress, texts: list[str]) -> Listener:
    starts = [0, *accumulate(map(len, texts))]
    return lambda each: progress((starts[each.index] + each.source_span[1]) / max(starts[-1], 1))
