"""crossgaze serve"""

import logging
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from crossgaze.cli import shared
from crossgaze.cli.interrupts import exiting_on_interrupt
from crossgaze.cli.loading import open_translator, suggest_languages
from crossgaze.engine.scheduling.cores import usable_cores
from crossgaze.util.logs import LogFormat, configure_logs, log_repeats_once
from crossgaze.util.malloc import limit_heaps

logger = logging.getLogger(__name__)


def _setting(name: str, about: str) -> Any:
    """Settings reads the variable itself, so that it is the same under Ray Serve."""
    return Option(help=f"{about} (CROSSGAZE_{name})", rich_help_panel="Limits and access")


def serve(
    model: shared.Models = None,
    model_dir: shared.ModelDir = None,
    languages: shared.Languages = None,
    max_model_memory: shared.MaxModelMemory = None,
    memory: shared.MemoryFiles = None,
    offline: shared.Offline = False,
    firefox_registry: shared.FirefoxRegistry = None,
    host: Annotated[str, Option(envvar="CROSSGAZE_HOST")] = "127.0.0.1",
    port: Annotated[int, Option(envvar="CROSSGAZE_PORT", min=0, max=65535)] = 8000,
    device: shared.Device = "auto",
    precision: shared.Precision = "auto",
    threads: shared.Threads = None,
    log_format: Annotated[LogFormat, Option(envvar="CROSSGAZE_LOG_FORMAT")] = "text",
    api_key: Annotated[
        list[str] | None, _setting("API_KEY", "Demand this key. Repeatable.")
    ] = None,
    keys: Annotated[
        Path | None,
        _setting("KEYS", "A TOML file of tenants, with their keys and quotas. SIGHUP rereads it."),
    ] = None,
    cors_origin: Annotated[
        list[str] | None, _setting("CORS_ORIGIN", "Let pages from this origin call. Repeatable.")
    ] = None,
    max_body_bytes: Annotated[int | None, _setting("MAX_BODY_BYTES", "Default: 2 MiB.")] = None,
    max_file_bytes: Annotated[int | None, _setting("MAX_FILE_BYTES", "Default: 20 MiB.")] = None,
    max_texts: Annotated[int | None, _setting("MAX_TEXTS", "In a request. Default: 1024.")] = None,
    max_beam_size: Annotated[int | None, _setting("MAX_BEAM_SIZE", "Default: 16.")] = None,
    max_attention_cells: Annotated[
        int | None, _setting("MAX_ATTENTION_CELLS", "In a request. Default: 4000000.")
    ] = None,
    max_requests: Annotated[
        int | None, _setting("MAX_REQUESTS", "In progress; more get 429. Default: 128.")
    ] = None,
    max_bytes_in_progress: Annotated[
        int | None,
        _setting("MAX_BYTES_IN_PROGRESS", "Of all bodies; more get 429. Default: 64 MiB."),
    ] = None,
    max_connections: Annotated[
        int | None,
        _setting("MAX_CONNECTIONS", "Past it, the longest silent is closed. Default: 4096."),
    ] = None,
    header_seconds: Annotated[
        float | None,
        _setting("HEADER_SECONDS", "A request has so long to send its headers. Default: 10."),
    ] = None,
    upload_seconds: Annotated[
        float | None,
        _setting("UPLOAD_SECONDS", "A body that stalls so long gets 408. Default: 30."),
    ] = None,
    stuck_seconds: Annotated[
        float | None, _setting("STUCK_SECONDS", "A longer step fails liveness. Default: 120.")
    ] = None,
    database: Annotated[
        str | None,
        _setting(
            "DATABASE",
            "An SQLAlchemy URL, for glossaries, jobs and usage. Default: an SQLite file.",
        ),
    ] = None,
    max_glossaries: Annotated[
        int | None, _setting("MAX_GLOSSARIES", "For each tenant. Default: 1000.")
    ] = None,
    max_jobs: Annotated[
        int | None, _setting("MAX_JOBS", "Unfinished, for each tenant. Default: 100.")
    ] = None,
    max_stored_bytes: Annotated[int | None, _setting("MAX_STORED_BYTES", "Default: 2 GiB.")] = None,
    keep_files_seconds: Annotated[
        int | None, _setting("KEEP_FILES_SECONDS", "After a job's end. Default: 86400, a day.")
    ] = None,
    takeover_seconds: Annotated[
        int | None,
        _setting("TAKEOVER_SECONDS", "A silent replica then loses its jobs. Default: 15."),
    ] = None,
) -> None:
    """Run the HTTP service."""
    flags = dict(locals())
    with exiting_on_interrupt():
        from crossgaze.api.http.os_limits import connections_that_fit
        from crossgaze.api.http.server import catch_hangups, claim_port, run_server
        from crossgaze.api.service import Service
        from crossgaze.api.settings import Settings, load_settings
        from crossgaze.api.storage import Storage
        from crossgaze.api.tenants.keys_file import read_keys_file

    configure_logs(log_format)
    log_repeats_once()
    limit_heaps(threads or usable_cores())
    settings = load_settings(
        {name: flags[name] for name in Settings.model_fields if flags[name] is not None}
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
            model,
            model_dir,
            offline,
            device,
            precision,
            threads,
            languages,
            max_model_memory,
            prefetch=True,
            memory=memory,
            firefox_registry=firefox_registry,
        ) as translator,
        exiting_on_interrupt(),  # until the server has a handler of its own
    ):
        suggest_languages(model, model_dir, languages)
        run_server(Service(translator, settings, storage), listener, hangups)
