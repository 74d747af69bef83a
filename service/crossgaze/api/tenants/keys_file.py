"""Read the tenants' TOML file that --keys names. Its errors never quote a value, such as a key."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt, field_validator

from crossgaze.errors import CrossgazeError, InvalidRequestError, setting_names
from crossgaze.request_fields import Fields, validated
from crossgaze_base.textfile import read_text

LONE_KEY_NAME = "api-key-"  # followed by the key's position in --api-key
_LONGEST_NAME = 50  # it must fit the store's `owner` column
_KEY = re.compile(r"[!-+\--~]+")

_OneOrMore = Annotated[
    list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
]


class TenantSettings(Fields):
    """One tenant's table in the keys file."""

    keys: _OneOrMore
    characters_a_month: NonNegativeInt | None = None
    requests_at_once: PositiveInt | None = None
    stored_bytes: NonNegativeInt | None = None
    memory: _OneOrMore = Field([])
    all_metrics: bool = False

    @field_validator("keys")
    @classmethod
    def _fit_for_a_header(cls, keys: list[str]) -> list[str]:
        if not all(map(_KEY.fullmatch, keys)):
            raise ValueError(
                "each must be printable ASCII, with no spaces or commas, and not empty"
            )
        return keys


def read_keys_file(path: Path, max_stored_bytes: int) -> dict[str, TenantSettings]:
    """Return each tenant's settings, by the tenant's name."""
    try:
        tables = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise CrossgazeError(f"{path}: malformed TOML: {error}") from None
    # Refuse an empty file too: an editor may have truncated it, and not yet written it again.
    if not tables or not all(isinstance(each, dict) for each in tables.values()):
        raise CrossgazeError(f"{path}: head each tenant's settings with its name, as in [shop]")
    tenants = {name: _tenant(path, name, table) for name, table in tables.items()}
    holders: dict[str, str] = {}
    for name, tenant in tenants.items():
        for key in tenant.keys:
            if holders.setdefault(key, name) != name:
                raise CrossgazeError(f"{path}: [{holders[key]}] and [{name}] have a key in common")
    if holders.keys() & tenants.keys():
        raise CrossgazeError(f"{path}: a key is also a tenant's name, which the log would show")
    if (promised := sum(each.stored_bytes or 0 for each in tenants.values())) > max_stored_bytes:
        raise CrossgazeError(
            f"{path}: stored_bytes add up to {promised}, and the store holds {max_stored_bytes} "
            f"({setting_names('max_stored_bytes')})"
        )
    return tenants


def _tenant(path: Path, name: str, table: dict[str, Any]) -> TenantSettings:
    if not (0 < len(name) <= _LONGEST_NAME and name.isprintable()):
        raise CrossgazeError(f"{path}: a name must have 1 to {_LONGEST_NAME} printable characters")
    if name.startswith(LONE_KEY_NAME):
        raise CrossgazeError(f"{path}: [{name}]: such names are for the keys of --api-key")
    try:
        return validated(TenantSettings, table)
    except InvalidRequestError as error:
        raise CrossgazeError(f"{path}: [{name}] {error}") from None
