"""What a family of routes tells the application about itself."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from fastapi import APIRouter
from fastapi.routing import APIRoute

from crossgaze.api.http.errors import ErrorReply, Problem
from crossgaze.api.service import Service


def _native_error(status: int, problem: Problem) -> tuple[int, Any]:
    return status, ErrorReply(problem)


@dataclass(frozen=True)
class RouteGroup:
    """A protocol that the service speaks: its routes, its errors, and where its keys travel."""

    routes: Callable[[Service], APIRouter]
    # Restates an error of /v1 in the protocol's own terms: its status and its JSON body.
    error_reply: Callable[[int, Problem], tuple[int, Any]] = _native_error
    # Its own names for the fields of /v1, which errors start with.
    field_names: Mapping[str, str] = field(default_factory=dict)
    # True: the key may be in the body, so every route calls `Service.authorize` itself.
    # False: the key is checked, in the Authorization header, before the body is read.
    checks_keys: bool = False
    file_routes: Collection[str] = ()  # whose body may hold a file beside its fields


class RouteTable:
    """The route and the dialect of a path."""

    def __init__(self) -> None:
        self._routes: list[tuple[APIRoute, RouteGroup]] = []

    def add(self, router: APIRouter, group: RouteGroup) -> None:
        self._routes += [(each, group) for each in router.routes if isinstance(each, APIRoute)]

    def of(self, path: str) -> tuple[str, RouteGroup | None]:
        """The route is fit for a log: a path may hold a secret, or the client's own text."""
        found = ((route.path, each) for route, each in self._routes if route.path_regex.match(path))
        return next(found, ("other", None))
