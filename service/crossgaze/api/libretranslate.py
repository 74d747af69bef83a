"""The LibreTranslate protocol."""

import asyncio
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, Request, Response
from pydantic import AfterValidator, Field, field_validator
from starlette.requests import ClientDisconnect

from crossgaze.api.compatibility import (
    Texts,
    failure_message,
    json_reply,
    likeliest_languages,
    same_language,
    translations,
)
from crossgaze.api.http.attachments import safe_name, translated_name
from crossgaze.api.http.errors import Problem, error_responses
from crossgaze.api.http.forms import (
    LenientFields,
    authorized,
    authorized_upload,
    documented_fields,
    documented_upload,
)
from crossgaze.api.monitoring.health import health_reply
from crossgaze.api.route_group import RouteGroup
from crossgaze.api.service import Service, caller_of
from crossgaze.api.tenants.caller import Caller
from crossgaze.api.tenants.usage_meter import seconds_to_next_month
from crossgaze.api.v1.documents import result_reply, submit_job
from crossgaze.api.v1.files import FILE_REPLY
from crossgaze.api.v1.translate import BEARER
from crossgaze.errors import (
    InvalidRequestError,
    LimitError,
    QuotaExceededError,
    StoreUnavailableError,
)
from crossgaze.formats.file_types import KINDS
from crossgaze.request_fields import Name, api_example, validated
from crossgaze.results import Translation
from crossgaze.store.records import Ticket
from crossgaze.text.language.detection import probability_of
from crossgaze.text.markup import TextFormat
from crossgaze.text.preprocess.detection_sample import SAMPLE_CHARACTERS, prose_of, sample_of
from crossgaze_base.languages import english_name

_OLD_CODES = {"zt": "zh-Hant", "pb": "pt-BR", "iw": "he"}
# Some clients look for these codes, so a language is listed under both.
_ALSO_LISTED = {"zh-Hans": "zh", "zh-Hant": "zt", "nb": "no", "no": "nb", "he": "iw"}
_MOST_DETECTIONS, _MOST_TEXTS_SAMPLED = 3, 25
_FILE_ROUTE = "/translate_file"
_POLL_SECONDS = 0.25


class LibreKey(LenientFields):
    api_key: str | None = None


class LibreTexts(LibreKey):
    q: Texts = Field(examples=["Tom chases Jerry."])

    @field_validator("q", mode="before")
    @classmethod
    def _not_empty(cls, value: Any) -> Any:
        if value == "":
            raise ValueError("is empty; send the text")
        return value


class LibreTranslate(LibreTexts):
    source: Name = Field(description="Language code, or `auto`", examples=["en"])
    target: Name = Field(examples=["de"])
    format: Literal["text", "html", ""] | None = None
    alternatives: (
        Annotated[int, Field(strict=False), AfterValidator(lambda count: max(count, 0))] | None
    ) = None

    model_config = api_example(q="Tom chases Jerry.", source="en", target="de")

    @field_validator("alternatives", mode="before")
    @classmethod
    def _empty_is_absent(cls, value: Any) -> Any:
        return None if value == "" else value


class LibreFile(LibreKey):
    source: Name = Field(description="Language code, or `auto`", examples=["en"])
    target: Name = Field(examples=["de"])


@dataclass
class LibreFileReply:
    translatedFileUrl: str


@dataclass
class LibreDetection:
    confidence: float  # 0 to 100
    language: str


@dataclass
class LibreTranslation:
    """The translation. If `q` is a list, so is each field, with an item for each text."""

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
    charLimit: int = -1  # -1 is no limit; ours counts bytes
    frontendTimeout: int = 500
    filesTranslation: bool = True
    suggestions: bool = False


@dataclass
class LibreError:
    error: str


def libretranslate_routes(service: Service) -> APIRouter:
    router = APIRouter(tags=["LibreTranslate"])
    pairs = list(dict.fromkeys((_code(a), _code(b)) for a, b in service.translator.pairs))
    codes = list(dict.fromkeys(code for pair in pairs for code in pair))
    _add_text_routes(router, service, codes)
    _add_language_routes(router, service, pairs, _listing(pairs, codes))
    _add_file_routes(router, service)

    @router.post("/suggest", include_in_schema=False)
    async def suggest(request: Request) -> Response:
        await authorized(service, request, "api_key")
        raise InvalidRequestError("the service stores no suggestions")

    @router.get("/health", responses={503: {}})
    async def health() -> Response:
        """The same as /health/ready."""
        return health_reply(service.ready)

    return router


def _post(reply: Any, kind: type[LibreKey]) -> dict[str, Any]:
    """FastAPI's arguments for a POST route that takes the fields of `kind`, and needs a key."""
    return {
        "response_model": reply,
        "responses": error_responses(400, 403, 408, 429, 503, model=LibreError),
        "openapi_extra": documented_fields(kind),
        "dependencies": [BEARER],
    }


def _open_get(reply: Any) -> dict[str, Any]:
    """FastAPI's arguments for a GET route that needs no key, and ignores one that is sent."""
    errors = error_responses(400, 403, 408, model=LibreError)
    fields = documented_fields(LibreKey, "GET")
    return {"response_model": reply, "responses": errors, "openapi_extra": fields}


def _add_text_routes(router: APIRouter, service: Service, codes: list[str]) -> None:
    @router.post("/translate", **_post(LibreTranslation, LibreTranslate))
    async def translate(request: Request) -> Response:
        """Translate `q`, a text or a list of texts."""
        fields = await authorized(service, request, "api_key")
        return await service.run(request, lambda: _translate(service, caller_of(request), fields))

    @router.post("/detect", **_post(list[LibreDetection], LibreTexts))
    async def detect(request: Request) -> Response:
        """The likeliest languages of `q`, best first. A list is judged as a whole."""
        asked = validated(LibreTexts, await authorized(service, request, "api_key"))
        best, *others = await service.run(request, lambda: _detections(asked.q, codes))
        return json_reply([best, *(each for each in others if each.confidence >= 1)])


def _add_language_routes(
    router: APIRouter, service: Service, pairs: list[tuple[str, str]], targets: dict[str, list[str]]
) -> None:
    @router.post("/languages", include_in_schema=False)
    @router.get("/languages", **_open_get(list[LibreLanguage]))
    async def languages() -> Response:
        """Each language, with those that it can be translated into. It needs no key."""
        names = {code: english_name(_standard(code)) for code in targets}
        return json_reply([LibreLanguage(code, names[code], targets[code]) for code in targets])

    @router.get("/frontend/settings", **_open_get(LibreSettings))
    async def settings() -> Response:
        """What a LibreTranslate front end may offer. It needs no key."""
        first, keyed = pairs[0] if pairs else ("en", "en"), service.directory.demands_key
        source, target = (LibreName(code, english_name(code)) for code in first)
        return json_reply(
            LibreSettings(keyed, keyed, {"source": source, "target": target}, [*KINDS])
        )


def _add_file_routes(router: APIRouter, service: Service) -> None:
    options = _post(LibreFileReply, LibreFile)
    options["openapi_extra"] = documented_upload(LibreFile)

    @router.post(_FILE_ROUTE, **options)
    async def translate_file(request: Request) -> Response:
        """Translate `file`, and give the address of its translation."""
        async with authorized_upload(service, request, "api_key") as (fields, upload):
            asked, name = validated(LibreFile, fields), safe_name(upload.filename) or "file"
            pair = {"source": _standard(asked.source), "target": _standard(asked.target)}
            ticket = await submit_job(service, request, upload.file, name, pair)
        try:
            await _finished(service, request, ticket)
        except StoreUnavailableError:  # the job is stored, and the download will wait for it
            pass
        except (ClientDisconnect, InvalidRequestError, QuotaExceededError):
            # The client will never learn the download address, so the job is useless.
            await service.storage.ask(ticket.owner, lambda store: store.jobs.delete(ticket))
            raise
        last = quote(translated_name(name, pair["target"]), safe="")
        return json_reply(
            LibreFileReply(f"{request.base_url}download_file/{ticket.id}-{ticket.secret}/{last}")
        )

    @router.get(
        "/download_file/{token}/{name}",
        response_class=Response,
        responses={**error_responses(400, 404, 503, model=LibreError), 200: FILE_REPLY},
    )
    async def download_file(token: str, name: str, request: Request) -> Response:
        """Download a translation. The address holds a secret, so no API key is needed."""
        job, _, secret = token.partition("-")
        await _finished(service, request, ticket := Ticket(job, None, secret))
        return await result_reply(service, request, ticket, once=False)


def _listing(pairs: list[tuple[str, str]], codes: list[str]) -> dict[str, list[str]]:
    """Map each language code, including those in `_ALSO_LISTED`, to its target languages."""
    names = {code: [code] for code in codes}
    for code, other in _ALSO_LISTED.items():
        if code in names and other not in names:
            names[code].append(other)
    targets: dict[str, list[str]] = {code: [] for code in codes}
    for source, target in pairs:
        targets[source] += names[target]
    return {name: targets[code] for code in codes for name in names[code]}


async def _finished(service: Service, request: Request, ticket: Ticket) -> None:
    """Wait for a job to end. A draining replica returns at once, since another takes it over."""
    ask = service.storage.ask
    while not (job := await ask(ticket.owner, lambda store: store.jobs.get(ticket))).has_ended:
        if service.draining:
            return
        if await request.is_disconnected():
            raise ClientDisconnect
        await asyncio.sleep(_POLL_SECONDS)
    if failure := failure_message(job):
        if job.outcome.get("error", {}).get("code") == "quota_exceeded":
            raise QuotaExceededError(failure, seconds_to_next_month())
        raise InvalidRequestError(failure)


def _translate(service: Service, caller: Caller, fields: dict[str, Any]) -> Response:
    asked = validated(LibreTranslate, fields)
    text_format = TextFormat(asked.format or "text", "auto" if asked.format == "html" else "break")
    results = translations(
        caller,
        asked.q,
        _standard(asked.source),
        _standard(asked.target),
        format=text_format.name,
        newlines=text_format.newlines,
        n_best=_n_best(service, asked.alternatives or 0),
    )

    def like_q(items: list[Any]) -> Any:
        return items if isinstance(fields["q"], list) else items[0]

    reply = LibreTranslation(like_q([each.text for each in results]))
    if asked.source.lower() == "auto":
        found = [_detected(*each, text_format) for each in zip(asked.q, results, strict=True)]
        reply.detectedLanguage = like_q(found)
    if asked.alternatives:
        reply.alternatives = like_q([_alternatives(each) for each in results])
    return json_reply(reply, results)


def _n_best(service: Service, alternatives: int) -> int:
    n_best, widest = alternatives + 1, service.settings.max_beam_size
    if n_best > widest:
        cause = f"the limit is {widest - 1}"
        raise LimitError(cause, "max_beam_size", "ask for fewer", field="alternatives")
    return n_best


def _alternatives(result: Translation) -> list[str]:
    """Build whole-text alternatives. The nth uses each sentence's nth, or else its best."""
    sentences = sorted(
        result.sentences, key=lambda each: (each.target_span[0], -each.target_span[1])
    )
    versions = []
    for rank in range(max((len(each.alternatives) for each in sentences), default=0)):
        parts, done = [], 0
        for sentence in sentences:
            start, end = sentence.target_span
            # A sentence in a tag's attribute may lie inside one that has been replaced already.
            if start >= done and rank < len(sentence.alternatives):
                parts += [result.text[done:start], sentence.alternatives[rank].text]
                done = end
        versions.append("".join(parts) + result.text[done:])
    return [each for each in dict.fromkeys(versions) if each != result.text]


def _detected(text: str, result: Translation, text_format: TextFormat) -> LibreDetection:
    sample = sample_of([text_format.parse(text, result.target)]).text
    return _detection(result.source, probability_of(prose_of(sample), result.source))


def _detections(texts: list[str], preferred: list[str]) -> list[LibreDetection]:
    sampled = texts[:: -(-len(texts) // _MOST_TEXTS_SAMPLED)]
    text = "\n".join(each[: SAMPLE_CHARACTERS // len(sampled)] for each in sampled)
    return [_detection(*each) for each in likeliest_languages(text, preferred)[:_MOST_DETECTIONS]]


def _detection(code: str, probability: float) -> LibreDetection:
    return LibreDetection(round(100 * float(probability), 1), _code(code))


def _standard(code: str) -> str:
    return _OLD_CODES.get(code.lower(), code)


@lru_cache(maxsize=1024)
def _code(standard: str) -> str:
    chinese = (each for each in ("zh-Hans", "zh-Hant") if same_language(each, standard))
    return next(chinese, standard)


def _error_reply(status: int, problem: Problem) -> tuple[int, LibreError]:
    if problem.code == "wrong_key":
        status = 403
    elif problem.code == "not_finished":
        status = 503
    elif status in (401, 404, 413, 422) and problem.code != "not_stored":
        status = 400
    return status, LibreError(problem.message)


ROUTES = RouteGroup(
    libretranslate_routes, _error_reply, {"text": "q"}, checks_keys=True, file_routes=[_FILE_ROUTE]
)
