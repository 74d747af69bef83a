"""Assemble the application."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware

from crossgaze.api import deepl, health, libretranslate, native, uploads
from crossgaze.api.adapting import WARNINGS_HEADER
from crossgaze.api.dialect import Dialect
from crossgaze.api.gate import ErrorWriter, Gate
from crossgaze.api.pages import add_playground
from crossgaze.api.service import Service

DIALECTS = [
    native.DIALECT,
    uploads.DIALECT,
    libretranslate.DIALECT,
    deepl.DIALECT,
    health.DIALECT,
]


def create_app(service: Service) -> FastAPI:
    app: FastAPI = FastAPIOffline(
        title="Crossgaze",
        summary="Translations with their attention weights",
        version=version("crossgaze"),
        redoc_url=None,
        static_url="/static/docs",
        swagger_ui_parameters={"validatorUrl": None},
    )
    owners: dict[str, Dialect] = {}
    for dialect in DIALECTS:
        router = dialect.routes(service)
        app.include_router(router)
        owners |= {route.path: dialect for route in router.routes if isinstance(route, APIRoute)}
    add_playground(app)
    # FastAPI would answer these two itself; all other errors reach the gate.
    for kind in (RequestValidationError, HTTPException):
        app.add_exception_handler(kind, ErrorWriter(owners))
    app.add_middleware(Gate, service=service, dialects=owners)
    if origins := service.settings.cors_origin:
        exposed = ["X-Request-ID", "Retry-After", "Content-Disposition", WARNINGS_HEADER]
        exposed += [uploads.ENCODING_HEADER, uploads.GLOSSARY_ENCODING_HEADER]
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            expose_headers=exposed,
        )
    return app
