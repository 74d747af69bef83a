"""The routes for liveness and readiness probes, and for Prometheus."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

from crossgaze.api.http.errors import error_responses
from crossgaze.api.service import Service, caller_of
from crossgaze.api.v1.translate import BEARER


def operation_routes(service: Service) -> APIRouter:
    router = APIRouter(tags=["Operation"])

    @router.get("/health/live", responses={503: {}})
    async def live() -> JSONResponse:
        """503 means that a worker is dead or stuck, and the process should be restarted."""
        return health_reply(service.alive)

    @router.get("/health/ready", responses={503: {}})
    async def ready() -> JSONResponse:
        """503 means that requests should go elsewhere."""
        return health_reply(service.ready)

    @router.get(
        "/metrics",
        response_class=PlainTextResponse,
        responses=error_responses(401),
        dependencies=[BEARER],
    )
    async def metrics(request: Request) -> Response:
        """Prometheus metrics: those of the whole service, and those of the caller's tenant."""
        tenant = caller_of(request).tenant
        exposition = service.metrics.exposition(None if tenant.all_metrics else tenant.name)
        return Response(exposition, media_type=CONTENT_TYPE_LATEST)

    return router


def health_reply(healthy: bool) -> JSONResponse:
    return JSONResponse({"status": "ok" if healthy else "unavailable"}, 200 if healthy else 503)
