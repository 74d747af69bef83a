"""The /v1 routes."""

from dataclasses import dataclass
from functools import partial

from fastapi import APIRouter, Depends, Request, Response
from fastapi.security import HTTPBearer

from crossgaze.api.encoding import to_json, to_npz
from crossgaze.api.errors import documented
from crossgaze.api.protocol import Protocol
from crossgaze.api.service import Service
from crossgaze.api.streaming import EVENTS, Emit, EventStream
from crossgaze.options import AlignRequest, AttentionRequest, TranslateRequest
from crossgaze.results import AlignResult, AttentionResult, ModelInfo, Translation

JSON, NPZ = "application/json", "application/x-npz"
FAILURES = (400, 401, 404, 413, 422, 429, 503)
# Only tells the API page to offer a key: the gate has checked it already.
BEARER = Depends(HTTPBearer(auto_error=False))


@dataclass
class TranslateReply:
    translations: list[Translation]


@dataclass
class AlignReply:
    results: list[AlignResult]


@dataclass
class ModelsReply:
    models: list[ModelInfo]


def native_routes(service: Service) -> APIRouter:
    router = APIRouter(prefix="/v1", tags=["Crossgaze"], dependencies=[BEARER])
    failures = documented(*FAILURES)

    @router.post("/translate", response_model=TranslateReply, responses=failures)
    async def translate(body: TranslateRequest, request: Request) -> Response:
        """Translate a text or a list of texts. `translations` is always a list."""

        def work() -> bytes:
            return to_json(TranslateReply(service.translate(body)))

        return Response(await service.run(request, work), media_type=JSON)

    @router.post(
        "/translate/stream",
        response_class=Response,
        responses={**failures, 200: {"content": {EVENTS: {}}}},
    )
    async def stream(body: TranslateRequest, request: Request) -> Response:
        """Events: a `sentence` for each, in order; then `done` with the whole reply, or `error`."""

        def work(emit: Emit) -> None:
            emit("done", TranslateReply(service.translate(body, partial(emit, "sentence"))))

        return EventStream(service, request, work)

    @router.post(
        "/attention",
        response_model=AttentionResult,
        responses={**failures, 200: {"content": {NPZ: {}}}},
    )
    async def attention(body: AttentionRequest, request: Request) -> Response:
        """The raw weights of one sentence, as [layer][head][row][column]."""
        encoders = {JSON: to_json, NPZ: to_npz}
        media_type = _negotiate(request.headers.get("accept", ""), list(encoders))

        def work() -> bytes:
            return encoders[media_type](service.attention(body))

        return Response(await service.run(request, work), media_type=media_type)

    @router.post("/align", response_model=AlignReply, responses=failures)
    async def align(body: AlignRequest, request: Request) -> Response:
        """Score and align translations that you already have."""

        def work() -> bytes:
            return to_json(AlignReply(service.align(body)))

        return Response(await service.run(request, work), media_type=JSON)

    @router.get("/models", response_model=ModelsReply, responses=documented(401))
    async def models() -> Response:
        """The loaded models, in the order in which they are preferred."""
        return Response(to_json(ModelsReply(service.translator.models)), media_type=JSON)

    return router


def _negotiate(accept: str, offered: list[str]) -> str:
    """The offered type that the header ranks highest, or else the first."""
    ranks = {}
    for item in accept.lower().replace(" ", "").split(","):
        media_type, _, quality = item.partition(";q=")
        ranks[media_type] = float(quality) if quality.replace(".", "", 1).isdecimal() else 1.0
    return max(offered, key=lambda each: ranks.get(each, 0.0))


PROTOCOL = Protocol(native_routes)
