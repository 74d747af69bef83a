"""Probes for an orchestrator."""

from fastapi import APIRouter
from fastapi.responses import JSONResponse

from crossgaze.api.service import Service


def health_routes(service: Service) -> APIRouter:
    router = APIRouter(prefix="/health", tags=["Health"], responses={503: {}})

    @router.get("/live")
    async def live() -> JSONResponse:
        """503 means that the process should be restarted."""
        return _status(service.translator.alive)

    @router.get("/ready")
    async def ready() -> JSONResponse:
        """503 means that requests should go elsewhere."""
        return _status(service.translator.alive)

    return router


def _status(healthy: bool) -> JSONResponse:
    return JSONResponse({"status": "ok" if healthy else "unavailable"}, 200 if healthy else 503)
