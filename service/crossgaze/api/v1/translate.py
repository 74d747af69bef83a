"""The /v1 routes for text: translate, stream, attention, align and summarize; and /v1/models."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import mimeparse
from fastapi import APIRouter, Depends, Request, Response
from fastapi.security import HTTPBearer
from pydantic import Field

from crossgaze.api.glossary_cache import GLOSSARY_ID
from crossgaze.api.http.errors import error_responses
from crossgaze.api.service import Service, caller_of
from crossgaze.api.v1.streaming import EVENTS, Emit, EventStream
from crossgaze.errors import InvalidRequestError
from crossgaze.limits import Limits
from crossgaze.request_fields import Name
from crossgaze.requests import AlignRequest, AttentionRequest, SummarizeRequest, TranslateRequest
from crossgaze.results import AlignResult, AttentionResult, ModelInfo, Summary, Translation
from crossgaze.serialization import to_json, to_npz, to_svg

JSON, NPZ, SVG = "application/json", "application/x-npz", "image/svg+xml"
FAILURES = (400, 401, 404, 408, 413, 422, 429, 503)
# This only makes the API page offer a field for the key. The middleware checks it.
BEARER = Depends(HTTPBearer(auto_error=False))
_ENCODERS: dict[str, Callable[[Any], bytes]] = {JSON: to_json, NPZ: to_npz, SVG: to_svg}
_MOST_FIELDS = 64


class TranslateBody(TranslateRequest):
    glossary_id: Name | None = Field(None, description=GLOSSARY_ID)


@dataclass
class TranslateReply:
    translations: list[Translation]


@dataclass
class AlignReply:
    results: list[AlignResult]


@dataclass
class SummarizeReply:
    summaries: list[Summary]


@dataclass
class ModelsReply:
    models: list[ModelInfo]


def native_routes(service: Service) -> APIRouter:
    router = APIRouter(prefix="/v1", tags=["Crossgaze"], dependencies=[BEARER])
    failures = error_responses(*FAILURES)

    async def run(request: Request, work: Callable[[], object], media_type: str = JSON) -> Response:
        """Do the work, and encode its result, off the event loop."""
        content = await service.run(request, lambda: _ENCODERS[media_type](work()))
        return Response(content, media_type=media_type)

    async def limits_first(request: Request) -> None:
        if "json" in request.headers.get("content-type", "").lower():
            with suppress(ValueError, RecursionError):  # validation reports an unreadable body
                _check_limits(caller_of(request).limits, await request.json())

    router.dependencies.append(Depends(limits_first))

    @router.post("/translate", response_model=TranslateReply, responses=failures)
    async def translate(body: TranslateBody, request: Request) -> Response:
        """Translate a text or a list of texts. `translations` is always a list."""
        fields, caller = await _fields(service, request, body), caller_of(request)
        return await run(request, lambda: TranslateReply(caller.translate(body.texts, **fields)))

    @router.post(
        "/translate/stream",
        response_class=Response,
        responses={**failures, 200: {"content": {EVENTS: {}}}},
    )
    async def stream(body: TranslateBody, request: Request) -> Response:
        """Events: a `sentence` for each, in order; then `done` with the whole reply, or `error`."""
        fields = await _fields(service, request, body)

        def work(emit: Emit) -> None:
            on_sentence = partial(emit, "sentence")
            results = caller_of(request).translate(body.texts, **fields, on_sentence=on_sentence)
            emit("done", TranslateReply(results))

        return EventStream(service, request, work)

    @router.post(
        "/attention",
        response_model=AttentionResult,
        responses={**failures, 200: {"content": {NPZ: {}, SVG: {}}}},
    )
    async def attention(body: AttentionRequest, request: Request) -> Response:
        """The raw weights of one sentence, as [layer][head][row][column]."""
        media_type = _negotiate(request.headers.get("accept", ""), list(_ENCODERS))
        caller = caller_of(request)
        work = partial(caller.translator.attention, **dict(body), limits=caller.limits)
        return await run(request, work, media_type)

    @router.post("/align", response_model=AlignReply, responses=failures)
    async def align(body: AlignRequest, request: Request) -> Response:
        """Score and align translations that you already have."""
        align, limits = caller_of(request).translator.align, caller_of(request).limits
        return await run(request, lambda: AlignReply(align(**dict(body), limits=limits)))

    @router.post("/summarize", response_model=SummarizeReply, responses=failures)
    async def summarize(body: SummarizeRequest, request: Request) -> Response:
        """Summarise a text or a list of texts, and say which sentences each summary rests on."""

        def work() -> SummarizeReply:
            caller, fields = caller_of(request), dict(body) | {"text": body.texts}
            summaries = caller.translator.summarize(**fields, limits=caller.limits)
            service.metrics.count_warnings(w.code for each in summaries for w in each.warnings)
            return SummarizeReply(summaries)

        return await run(request, work)

    @router.get("/models", response_model=ModelsReply, responses=error_responses(401))
    async def models() -> Response:
        """The models on offer, in the order in which they are preferred."""
        return Response(to_json(ModelsReply(service.translator.models)), media_type=JSON)

    return router


async def _fields(service: Service, request: Request, body: TranslateBody) -> dict[str, Any]:
    fields = {name: getattr(body, name) for name in body.model_fields_set - {"text", "glossary_id"}}
    if body.glossary_id:
        owner = caller_of(request).owner
        fields |= await service.glossary_cache.fields(owner, [body.glossary_id], fields)
    return fields


def _check_limits(limits: Limits, body: Any) -> None:
    """Refuse an oversized body early. Validation would list a million faults on the event loop."""
    if not isinstance(body, dict):
        return
    if type(body.get("beam_size")) is int:
        limits.check_beam(body["beam_size"])
    objects = [body]
    for field in ("text", "pairs", "heads"):
        if isinstance(items := body.get(field), list):
            if field != "heads":
                limits.check_count(len(items), field)
            objects += [each for each in items if isinstance(each, dict)]
    if any(len(each) > _MOST_FIELDS for each in objects):
        raise InvalidRequestError(f"an object has over {_MOST_FIELDS} fields; remove unknown ones")
    glossary = body.get("glossary")
    if isinstance(glossary, dict) and not all(isinstance(each, str) for each in glossary.values()):
        raise InvalidRequestError("each term's translation must be a string", field="glossary")


def _negotiate(accept: str, offered: list[str]) -> str:
    """The offered media type that the Accept header ranks highest, or else the first."""
    # Only types that are named count: a browser's image/* must not turn JSON into a picture.
    named = ",".join(
        item for item in accept.lower().split(",") if any(each in item for each in offered)
    )
    with suppress(ValueError):  # a header that cannot be read
        return str(mimeparse.best_match(offered[::-1], named) or offered[0])
    return offered[0]
