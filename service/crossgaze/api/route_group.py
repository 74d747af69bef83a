"""Groups of routes, such as those of one protocol, and the lookup from a path to its group."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from fastapi import APIRouter
from fastapi.routing import APIRoute

from crossgaze.api.http.errors import Problem
from crossgaze.api.service import Service


@dataclass(frozen=True)
class RouteGroup:
    """A set of routes that share an error format and a way of sending the API key."""

    routes: Callable[[Service], APIRouter]
    # Restates an error of /v1 in the protocol's own terms: its status and its JSON body.
    error_reply: Callable[[int, Problem], tuple[int, Any]] | None = None
    # The protocol's names for the fields of /v1. An error message starts with the field's name.
    field_names: Mapping[str, str] = field(default_factory=dict)
    # True: the key may be in the body, so every route calls `Service.authorize` itself.
    # False: the key is checked, in the Authorization header, before the body is read.
    checks_keys: bool = False
    file_routes: Collection[str] = ()  # the routes whose body may hold a file
    prefixes: tuple[str, ...] = ()  # a path under one of these is the group's, even with no route


class RouteTable:
    """Finds the route, and its group, that a request's path belongs to."""

    def __init__(self) -> None:
        self._routes: list[tuple[APIRoute, RouteGroup]] = []
        self._groups: list[RouteGroup] = []

    def add(self, router: APIRouter, group: RouteGroup) -> None:
        self._groups.append(group)
        self._routes += [(each, group) for each in router.routes if isinstance(each, APIRoute)]

    def of(self, path: str) -> tuple[str, RouteGroup | None]:
        """The route is a template, safe to log. The path itself may hold a secret or text."""
        found = ((route.path, each) for route, each in self._routes if route.path_regex.match(path))
        owners = (each for each in self._groups if f"{path}/".startswith(each.prefixes))
        return next(found, None) or ("other", next(owners, None))
