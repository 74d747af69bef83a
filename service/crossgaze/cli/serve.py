"""crossgaze serve"""

import logging
from dataclasses import make_dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from crossgaze.cli import flags
from crossgaze.cli.interrupts import exiting_on_interrupt
from crossgaze.cli.loading import ModelOptions, open_translator, suggest_languages
from crossgaze.cli.parsing import option_group
from crossgaze.engine.scheduling.cores import usable_cores
from crossgaze.util.logs import LogFormat, configure_logs, log_repeats_once
from crossgaze.util.malloc import limit_heaps

logger = logging.getLogger(__name__)

# The type and the help of the flag for each field of `Settings`, which is slow to import.
_SETTINGS: dict[str, tuple[Any, str]] = {
    "api_key": (list[str], "Demand this key. Repeatable."),
    "keys": (Path, "A TOML file of tenants, with their keys and quotas. SIGHUP rereads it."),
    "cors_origin": (list[str], "Let pages from this origin call. Repeatable."),
    "max_body_bytes": (int, "Default: 2 MiB."),
    "max_file_bytes": (int, "Default: 20 MiB."),
    "max_texts": (int, "In a request. Default: 1024."),
    "max_beam_size": (int, "Default: 16."),
    "max_attention_cells": (int, "In a request. Default: 4000000."),
    "max_requests": (int, "In progress; more get 429. Default: 128."),
    "max_bytes_in_progress": (int, "Of all bodies; more get 429. Default: 64 MiB."),
    "max_connections": (int, "Past it, the longest silent is closed. Default: 4096."),
    "header_seconds": (float, "A request has so long to send its headers. Default: 10."),
    "upload_seconds": (float, "A body that stalls so long gets 408. Default: 30."),
    "stuck_seconds": (float, "A longer step fails liveness. Default: 120."),
    "database": (str, "An SQLAlchemy URL, for glossaries, jobs and usage. Default: SQLite."),
    "max_glossaries": (int, "For each tenant. Default: 1000."),
    "max_jobs": (int, "Unfinished, for each tenant. Default: 100."),
    "max_stored_bytes": (int, "Default: 2 GiB."),
    "keep_files_seconds": (int, "After a job's end. Default: 86400, a day."),
    "takeover_seconds": (int, "A silent replica then loses its jobs. Default: 15."),
}


def _setting_field(name: str, kind: Any, about: str) -> tuple[str, Any, None]:
    """`Settings` reads the variable itself, so that it means the same under Ray Serve."""
    option = Option(help=f"{about} (CROSSGAZE_{name.upper()})", rich_help_panel="Limits and access")
    return name, Annotated[kind | None, option], None


_SettingFlags = make_dataclass(
    "_SettingFlags", [_setting_field(name, *flag) for name, flag in _SETTINGS.items()]
)


@option_group("setting_flags", _SettingFlags)
@option_group("models", ModelOptions)
def serve(
    *,
    models: ModelOptions,
    max_model_memory: flags.MaxModelMemory = None,
    memory: flags.MemoryFiles = None,
    host: Annotated[str, Option(envvar="CROSSGAZE_HOST")] = "127.0.0.1",
    port: Annotated[int, Option(envvar="CROSSGAZE_PORT", min=0, max=65535)] = 8000,
    log_format: Annotated[LogFormat, Option(envvar="CROSSGAZE_LOG_FORMAT")] = "text",
    setting_flags: Any,
) -> None:
    """Run the HTTP service."""
    with exiting_on_interrupt():
        from crossgaze.api.http.os_limits import connections_that_fit
        from crossgaze.api.http.server import catch_hangups, claim_port, run_server
        from crossgaze.api.service import Service
        from crossgaze.api.settings import load_settings
        from crossgaze.api.storage import Storage
        from crossgaze.api.tenants.keys_file import read_keys_file

    configure_logs(log_format)
    log_repeats_once()
    limit_heaps(models.threads or usable_cores())
    settings = load_settings(
        {name: value for name, value in vars(setting_flags).items() if value is not None}
    )
    if (fitting := connections_that_fit(settings.max_connections)) < settings.max_connections:
        logger.info("The limit on open files leaves room for %d connections", fitting)
        settings = settings.model_copy(update={"max_connections": fitting})
    # A wrong URL or keys file shows at once, and not after the models have loaded.
    storage = Storage(settings)
    if settings.keys:
        read_keys_file(settings.keys, settings.max_stored_bytes)
    hangups = catch_hangups() if settings.keys else None
    # The port is claimed first, so that a clash shows before a long export.
    with (
        claim_port(host, port) as listener,
        open_translator(
            models, memory=memory, max_model_memory=max_model_memory, prefetch=True
        ) as translator,
        exiting_on_interrupt(),  # until the server has a handler of its own
    ):
        suggest_languages(models)
        run_server(Service(translator, settings, storage), listener, hangups)
