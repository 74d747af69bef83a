"""DeepL's protocol."""

from fastapi import APIRouter

from crossgaze.api.deepl.common import DeepLError
from crossgaze.api.deepl.document_routes import UPLOAD_ROUTE, add_document_routes
from crossgaze.api.deepl.glossary_routes import add_v2_glossary_routes, add_v3_glossary_routes
from crossgaze.api.deepl.language_routes import add_language_routes
from crossgaze.api.deepl.text_routes import add_text_routes
from crossgaze.api.http.errors import Problem
from crossgaze.api.route_group import RouteGroup
from crossgaze.api.service import Service
from crossgaze.api.v1.translate import BEARER

_FIELD_NAMES = {
    "source": "source_lang",
    "target": "target_lang",
    "format": "tag_handling",
    "inline_tags": "non_splitting_tags",
    "block_tags": "splitting_tags",
}
_STATUSES = {401: 403, 404: 400, 422: 400}
# Clients retry a 429, which is useless if the store is full. DeepL's "quota exceeded" is 456.
_STATUSES_BY_CODE = {
    "not_found": 404,
    "not_stored": 404,
    "not_finished": 503,
    "store_full": 456,
    "quota_exceeded": 456,
}


def deepl_routes(service: Service) -> APIRouter:
    router = APIRouter(tags=["DeepL"], dependencies=[BEARER])
    add_text_routes(router, service)
    add_language_routes(router, service)
    add_v2_glossary_routes(router, service)
    add_v3_glossary_routes(router, service)
    add_document_routes(router, service)
    return router


def _error_reply(status: int, problem: Problem) -> tuple[int, DeepLError]:
    own = _STATUSES_BY_CODE.get(problem.code) or _STATUSES.get(status, status)
    return own, DeepLError(problem.message)


ROUTES = RouteGroup(
    deepl_routes,
    _error_reply,
    _FIELD_NAMES,
    checks_keys=True,
    file_routes=[UPLOAD_ROUTE],
    prefixes=("/v2/", "/v3/"),
)
