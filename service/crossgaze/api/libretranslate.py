"""The LibreTranslate routes."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request, Response
from pydantic import Field, field_validator

from crossgaze.api.adapting import (
    Texts,
    json_reply,
    same_language,
    translations,
)
from crossgaze.api.dialect import Dialect
from crossgaze.api.forms import ForeignFields, authorized_fields, documented_fields
from crossgaze.api.health import health_reply
from crossgaze.api.native import BEARER
from crossgaze.api.problems import Problem, documented
from crossgaze.api.service import Service
from crossgaze.errors import InvalidRequestError, LimitError
from crossgaze.fields import Name, validated
from crossgaze.results import Translation
from crossgaze.text.language.detection import probability_of, ranked_languages
from crossgaze.text.markup import TextFormat
from crossgaze.text.source.sample import SAMPLE_CHARACTERS, prose_of, sample_of
from crossgaze_export.languages import english_name
from crossgaze_export.manifest import USUAL_BEAM_SIZE

_OLD_CODES = {"zt": "zh-Hant", "pb": "pt-BR"}
_MOST_DETECTIONS = 3


class LibreKey(ForeignFields):
    api_key: str | None = None


class LibreDetect(LibreKey):
    q: str = Field(min_length=1, examples=["Tom chases Jerry."])


class LibreTranslate(LibreKey):
    q: Texts = Field(examples=["Tom chases Jerry."])
    source: Name = Field(description="Language code, or `auto`", examples=["en"])
    target: Name = Field(examples=["de"])
    format: Literal["text", "html"] | None = None
    alternatives: Annotated[int, Field(ge=0, strict=False)] | None = None

    @field_validator("q", mode="before")
    @classmethod
    def _not_empty(cls, value: Any) -> Any:
        if value == "":
            raise ValueError("is empty; send the text to translate")
        return value


@dataclass
class LibreDetection:
    confidence: float  # 0 to 100
    language: str


@dataclass
class LibreTranslation:
    """Each field is a list, with an item for each text, if `q` is a list."""

    translatedText: str | list[str]
    detectedLanguage: LibreDetection | list[LibreDetection] | None = None
    alternatives: list[str] | list[list[str]] | None = None


@dataclass
class LibreName:
    code: str
    name: str


@dataclass
class LibreLanguage(LibreName):
    targets: list[str]


@dataclass
class LibreSettings:
    apiKeys: bool
    keyRequired: bool
    language: dict[Literal["source", "target"], LibreName]
    supportedFilesFormat: list[str]
    charLimit: int = -1  # none: the limit is on bytes
    frontendTimeout: int = 500
    filesTranslation: bool = False
    suggestions: bool = False


@dataclass
class LibreError:
    error: str


def libretranslate_routes(service: Service) -> APIRouter:
    router = APIRouter(tags=["LibreTranslate"])
    pairs = list(dict.fromkeys((_code(a), _code(b)) for a, b in service.translator.pairs))
    codes = list(dict.fromkeys(code for pair in pairs for code in pair))
    targets: dict[str, list[str]] = {code: [] for code in codes}
    for source, target in pairs:
        targets[source].append(target)

    def described(reply: Any, kind: type[LibreKey], method: str, *busy: int) -> dict[str, Any]:
        return {
            "response_model": reply,
            "responses": documented(400, 403, 408, *busy, model=LibreError),
            "openapi_extra": documented_fields(kind, method),
            "dependencies": [BEARER],
        }

    @router.post("/translate", **described(LibreTranslation, LibreTranslate, "POST", 429, 503))
    async def translate(request: Request) -> Response:
        """Translate `q`, a text or a list of texts."""
        fields = await authorized_fields(service, request, "api_key")
        return await service.run(request, lambda: _translate(service, fields))

    @router.post("/detect", **described(list[LibreDetection], LibreDetect, "POST", 429, 503))
    async def detect(request: Request) -> Response:
        """The likeliest languages of `q`, best first."""
        asked = validated(LibreDetect, await authorized_fields(service, request, "api_key"))
        best, *others = await service.run(request, lambda: _detections(asked.q, codes))
        return json_reply([best, *(each for each in others if each.confidence >= 1)])

    @router.post("/languages", include_in_schema=False)
    @router.get("/languages", **described(list[LibreLanguage], LibreKey, "GET"))
    async def languages(request: Request) -> Response:
        """Each language, with those that it can be translated into."""
        await authorized_fields(service, request, "api_key")
        return json_reply(
            [LibreLanguage(each, english_name(each), targets[each]) for each in codes]
        )

    @router.get("/frontend/settings", **described(LibreSettings, LibreKey, "GET"))
    async def settings(request: Request) -> Response:
        """What a LibreTranslate front end may offer."""
        await authorized_fields(service, request, "api_key")
        source, target = (
            LibreName(code, english_name(code)) for code in (pairs or [("en", "en")])[0]
        )
        keyed = bool(service.settings.api_key)
        return json_reply(LibreSettings(keyed, keyed, {"source": source, "target": target}, []))

    @router.post("/translate_file", include_in_schema=False)
    async def translate_file(request: Request) -> Response:
        await authorized_fields(service, request, "api_key")
        raise InvalidRequestError("the service stores no files; use POST /v1/translate/file")

    @router.post("/suggest", include_in_schema=False)
    async def suggest(request: Request) -> Response:
        await authorized_fields(service, request, "api_key")
        raise InvalidRequestError("the service stores no suggestions")

    @router.get("/health", responses={503: {}})
    async def health() -> Response:
        """The same as /health/ready."""
        return health_reply(service.ready)

    return router


def _translate(service: Service, fields: dict[str, Any]) -> Response:
    asked = validated(LibreTranslate, fields)
    text_format = TextFormat(asked.format or "text", "auto" if asked.format == "html" else "break")
    results = translations(
        service,
        asked.q,
        _OLD_CODES.get(asked.source, asked.source),
        _OLD_CODES.get(asked.target, asked.target),
        format=text_format.name,
        newlines=text_format.newlines,
        **_search_fields(service, asked.alternatives or 0),
    )

    def like_q(items: list[Any]) -> Any:
        return items if isinstance(fields["q"], list) else items[0]

    reply = LibreTranslation(like_q([each.text for each in results]))
    if asked.source.lower() == "auto":
        found = zip(asked.q, results, strict=True)
        reply.detectedLanguage = like_q(
            [_detected(text, each, text_format) for text, each in found]
        )
    if asked.alternatives:
        reply.alternatives = like_q([_alternatives(each) for each in results])
    return json_reply(reply, results)


def _search_fields(service: Service, alternatives: int) -> dict[str, int | None]:
    n_best, widest = alternatives + 1, service.settings.max_beam_size
    if n_best > widest:
        cause = f"the limit is {widest - 1}"
        raise LimitError(cause, "max_beam_size", "ask for fewer", field="alternatives")
    return {"n_best": n_best, "beam_size": n_best if n_best > USUAL_BEAM_SIZE else None}


def _alternatives(result: Translation) -> list[str]:
    """The nth has each sentence's nth alternative, or its best if it has no nth."""
    sentences = sorted(
        result.sentences, key=lambda each: (each.target_span[0], -each.target_span[1])
    )
    versions = []
    for rank in range(max((len(each.alternatives) for each in sentences), default=0)):
        parts, done = [], 0
        for sentence in sentences:
            start, end = sentence.target_span
            # An attribute's sentence may lie inside one that is replaced already.
            if start >= done and rank < len(sentence.alternatives):
                parts += [result.text[done:start], sentence.alternatives[rank].text]
                done = end
        versions.append("".join(parts) + result.text[done:])
    return [each for each in dict.fromkeys(versions) if each != result.text]


def _detected(text: str, result: Translation, text_format: TextFormat) -> LibreDetection:
    sample = sample_of([text_format.parse(text, result.target)]).text
    return _detection(result.source, probability_of(prose_of(sample), result.source))


def _detections(text: str, preferred: list[str]) -> list[LibreDetection]:
    return [_detection(*each) for each in _ranked(text, preferred)[:_MOST_DETECTIONS]]


def _ranked(text: str, preferred: list[str]) -> list[tuple[str, float]]:
    return ranked_languages(prose_of(text[:SAMPLE_CHARACTERS]), preferred)


def _detection(code: str, probability: float) -> LibreDetection:
    return LibreDetection(round(100 * float(probability), 1), _code(code))


@lru_cache(maxsize=1024)
def _code(standard: str) -> str:
    chinese = (each for each in ("zh-Hans", "zh-Hant") if same_language(each, standard))
    return next(chinese, standard)


def _error_reply(status: int, problem: Problem) -> tuple[int, LibreError]:
    if problem.code == "wrong_key":
        status = 403
    elif status in (401, 404, 413, 422):
        status = 400
    return status, LibreError(problem.message)


DIALECT = Dialect(libretranslate_routes, _error_reply, {"text": "q"}, checks_keys=True)
