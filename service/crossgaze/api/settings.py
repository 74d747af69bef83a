"""The server's settings. Each is a flag of `crossgaze serve`, and a CROSSGAZE_* variable."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationError,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from crossgaze.errors import CrossgazeError, setting_names
from crossgaze_base.errors import describe_faults


def _words(value: Any) -> Any:
    given = [value] if isinstance(value, str) else value
    words = [word for each in given for word in each.replace(",", " ").split()]
    if given and not words:  # a blank key would leave the service open
        raise ValueError("is blank; give a value, or leave the setting out")
    if not all(word.isascii() and word.isprintable() for word in words):
        raise ValueError("must be printable ASCII, since it travels in a header")
    return words


def _without_slash(origins: list[str]) -> list[str]:
    return [origin.rstrip("/") for origin in origins]  # as browsers send it


Words = Annotated[list[str], NoDecode, BeforeValidator(_words)]


class Settings(BaseSettings):
    """The operator's settings for the HTTP server: its keys, limits and database."""

    model_config = SettingsConfigDict(env_prefix="CROSSGAZE_", env_ignore_empty=True, frozen=True)

    api_key: Words = Field([], repr=False)
    keys: Annotated[Path, AfterValidator(Path.absolute)] | None = None
    cors_origin: Annotated[Words, AfterValidator(_without_slash)] = []
    max_body_bytes: PositiveInt = 2 * 1024 * 1024
    max_file_bytes: PositiveInt = 20 * 1024 * 1024
    max_texts: PositiveInt = 1024
    max_beam_size: PositiveInt = 16
    max_attention_cells: PositiveInt = 4_000_000
    max_requests: PositiveInt = 128
    max_bytes_in_progress: PositiveInt = 64 * 1024 * 1024
    max_connections: PositiveInt = 4096
    header_seconds: PositiveFloat = 10
    upload_seconds: PositiveFloat = 30
    stuck_seconds: PositiveFloat = 120
    database: str | None = Field(None, repr=False)
    max_glossaries: PositiveInt = 1000
    max_jobs: PositiveInt = 100
    max_stored_bytes: PositiveInt = 2 * 1024 * 1024 * 1024
    keep_files_seconds: PositiveInt = 24 * 60 * 60
    takeover_seconds: int = Field(15, ge=3)


def load_settings(flags: Mapping[str, Any]) -> Settings:
    """Read the settings from the environment, with `flags` overriding it."""
    try:
        return Settings(**flags)
    except ValidationError as error:
        causes = describe_faults(error.errors(), lambda field: setting_names(field.split(".")[0]))
        raise CrossgazeError(causes) from None
