"""Assemble the application."""

from importlib.metadata import version

from fastapi import FastAPI

from crossgaze.api.errors import handle_errors
from crossgaze.api.health import health_routes
from crossgaze.api.native import native_routes
from crossgaze.api.service import Service
from crossgaze.translator import Translator


def create_app(translator: Translator) -> FastAPI:
    app = FastAPI(
        title="Crossgaze",
        summary="Translations with their attention weights",
        version=version("crossgaze"),
        redoc_url=None,
    )
    service = Service(translator)
    handle_errors(app)
    app.include_router(native_routes(service))
    app.include_router(health_routes(service))
    return app
