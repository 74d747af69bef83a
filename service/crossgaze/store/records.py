"""The store's plain data types, which can be imported without the slow import of SQLAlchemy."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Pair = tuple[str, str]  # a source and a target language, without regions
Terms = dict[str, str]
Status = Literal["queued", "translating", "done", "error"]

TENANT_PREFIX = "tenant:"  # a row's `owner` is this and a name, or else a lone key's digest


@dataclass(frozen=True)
class Owner:
    """The tenant or lone key that rows belong to. A service without keys uses the empty key."""

    name: str  # for logs, metrics and usage
    keys: tuple[str, ...] = field(repr=False, compare=False)
    is_tenant: bool = False
    most_bytes: int | None = field(default=None, compare=False)  # its share of the store


@dataclass(frozen=True)
class StoredGlossary:
    id: str
    name: str
    created_at: int  # in seconds since 1970, as all times are
    counts: Mapping[Pair, int]  # the number of terms of each language pair
    revision: str  # changes whenever its terms do


class Ticket(NamedTuple):
    """A caller's proof that a job is theirs. Each field that is not None must match the job."""

    id: str
    owner: Owner | None
    secret: str | None = None


@dataclass(frozen=True)
class StoredJob:
    """A document job as its caller sees it, without the file."""

    id: str
    name: str  # the name of the source file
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
    """A worker's lease on a job, with the job's input. A later claim voids this one's `token`."""

    id: str
    token: str
    attempts: int
    owner: str  # the value of the row's `owner` column
    name: str
    fields: Mapping[str, Any] = field(repr=False)
    content: bytes = field(repr=False)
