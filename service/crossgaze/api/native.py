"""The /v1 routes."""

from dataclasses import dataclass

from fastapi import APIRouter, Request, Response

from crossgaze.api.encoding import to_json, to_npz
from crossgaze.api.errors import documented
from crossgaze.api.service import Service
from crossgaze.options import AlignRequest, AttentionRequest, TranslateRequest
from crossgaze.results import AlignResult, AttentionResult, ModelInfo, Translation

JSON, NPZ = "application/json", "application/x-npz"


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
    router = APIRouter(prefix="/v1", tags=["Crossgaze"])
    translator = service.translator
    failures = documented(400, 404, 422, 503)

    @router.post("/translate", response_model=TranslateReply, responses=failures)
    async def translate(body: TranslateRequest, request: Request) -> Response:
        """Translate a text or a list of texts. `translations` is always a list."""

        def work() -> bytes:
            fields = {name: value for name, value in body if name != "text"}
            return to_json(TranslateReply(translator.translate(body.texts, **fields)))

        return Response(await service.run(request, work), media_type=JSON)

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
            return encoders[media_type](translator.attention(**dict(body)))

        return Response(await service.run(request, work), media_type=media_type)

    @router.post("/align", response_model=AlignReply, responses=failures)
    async def align(body: AlignRequest, request: Request) -> Response:
        """Score and align translations that you already have."""

        def work() -> bytes:
            fields = {name: value for name, value in body if name != "pairs"}
            return to_json(AlignReply(translator.align(body.pairs, **fields)))

        return Response(await service.run(request, work), media_type=JSON)

    @router.get("/models", response_model=ModelsReply)
    async def models() -> Response:
        """The loaded models, in the order in which they are preferred."""
        return Response(to_json(ModelsReply(translator.models)), media_type=JSON)

    return router


def _negotiate(accept: str, offered: list[str]) -> str:
    """The offered type that the header ranks highest, or else the first."""
    ranks = {}
    for item in accept.lower().replace(" ", "").split(","):
        media_type, _, quality = item.partition(";q=")
        ranks[media_type] = float(quality) if quality.replace(".", "", 1).isdecimal() else 1.0
    return max(offered, key=lambda each: ranks.get(each, 0.0))
