"""Assemble the FastAPI application from its routes and middleware."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware

from crossgaze.api import deepl, libretranslate
from crossgaze.api.http.attachments import LEFT_HEADER, WARNINGS_HEADER
from crossgaze.api.http.middleware import RequestMiddleware, error_response
from crossgaze.api.monitoring import health
from crossgaze.api.playground import add_playground
from crossgaze.api.route_group import RouteGroup, RouteTable
from crossgaze.api.service import Service
from crossgaze.api.v1 import documents, files, translate, usage
from crossgaze.version import __version__

ROUTE_GROUPS = [
    RouteGroup(translate.native_routes),
    RouteGroup(files.file_routes, file_routes=[files.FILE_ROUTE]),
    RouteGroup(documents.document_routes, file_routes=[documents.DOCUMENTS_ROUTE]),
    RouteGroup(usage.usage_routes),
    libretranslate.ROUTES,
    deepl.ROUTES,
    RouteGroup(health.operation_routes),
]


def create_app(service: Service) -> FastAPI:
    @asynccontextmanager
    async def running(_app: FastAPI) -> AsyncIterator[None]:
        service.start()
        yield
        await asyncio.to_thread(service.stop)

    app: FastAPI = FastAPIOffline(
        lifespan=running,
        title="Crossgaze",
        summary="Translations with their attention weights",
        version=__version__,
        redoc_url=None,
        static_url="/static/docs",
        swagger_ui_parameters={"validatorUrl": None},
        # FastAPI's telemetry would export paths, queries and errors, which may hold texts and keys.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    routes = RouteTable()
    for group in ROUTE_GROUPS:
        router = group.routes(service)
        app.include_router(router)
        routes.add(router, group)
    add_playground(app)
    # FastAPI would answer these two errors in its own format. All others reach our middleware.
    for kind in (RequestValidationError, HTTPException):
        app.add_exception_handler(kind, partial(error_response, routes))
    app.add_middleware(RequestMiddleware, service=service, routes=routes)
    if origins := service.settings.cors_origin:
        exposed = ["X-Request-ID", "Retry-After", "Content-Disposition", WARNINGS_HEADER]
        exposed += [LEFT_HEADER, files.ENCODING_HEADER, files.GLOSSARY_ENCODING_HEADER]
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["GET", "POST", "PUT", "PATCH", "DELETE"],
            allow_headers=["*"],
            expose_headers=exposed,
        )
    return app
