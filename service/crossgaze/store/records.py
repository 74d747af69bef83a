"""What the store holds. This module needs no SQLAlchemy, which is imported only once it is used."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Pair = tuple[str, str]  # a source and a target language, without regions
Terms = dict[str, str]
Status = Literal["queued", "translating", "done", "error"]

TENANT_PREFIX = "tenant:"  # before its name, in a row's `owner`. A key has its digest there


@dataclass(frozen=True)
class Owner:
    """Whose a row is: a tenant's, or a lone key's. Where no key is demanded, that key is empty."""

    name: str  # for logs, metrics and usage
    keys: tuple[str, ...] = field(repr=False, compare=False)
    is_tenant: bool = False
    most_bytes: int | None = field(default=None, compare=False)  # its share of the store


@dataclass(frozen=True)
class StoredGlossary:
    id: str
    name: str
    created_at: int  # in seconds since 1970, as all times are
    counts: Mapping[Pair, int]  # of each pair's terms
    revision: str  # changes whenever its terms do


class Ticket(NamedTuple):
    """What a caller shows for a job. All of it that is not None must match."""

    id: str
    owner: Owner | None
    secret: str | None = None


@dataclass(frozen=True)
class StoredJob:
    id: str
    name: str  # of the source file
    target: str
    status: Status
    progress: float
    expires_at: int | None  # once it has ended
    outcome: Mapping[str, Any]  # once it has ended

    @property
    def has_ended(self) -> bool:
        return self.status in ("done", "error")


@dataclass(frozen=True)
class Claim:
    """A job that one worker holds. A later claim has another `token`, and only that one counts."""

    id: str
    token: str
    attempts: int
    owner: str  # as its row has it
    name: str
    fields: Mapping[str, Any] = field(repr=False)
    content: bytes = field(repr=False)
