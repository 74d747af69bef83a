"""crossgaze pull"""

import sys
from itertools import chain
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from crossgaze.catalog.cache import prefetch
from crossgaze.catalog.download.firefox_registry import registry_url
from crossgaze.catalog.entries import entries_for
from crossgaze.catalog.published.choices import named_languages
from crossgaze.cli import shared
from crossgaze.errors import InvalidRequestError


def pull(
    languages: shared.Languages = None,
    model: shared.Models = None,
    output: Annotated[
        Path | None, Option(help="A folder for serve --model-dir. Default: only fill the cache.")
    ] = None,
    offline: shared.Offline = False,
    firefox_registry: shared.FirefoxRegistry = None,
    precision: shared.Precision = "auto",
    update: Annotated[
        bool, Option("--update", help="Take the registry's newest of Firefox's models.")
    ] = False,
) -> None:
    """Fetch and export models ahead of their use, as for a machine with no network."""
    fixed, codes = None if precision == "auto" else precision, named_languages(languages or ())
    if update and offline:
        raise InvalidRequestError("needs the registry, which --offline forbids", field="--update")
    registry, failed = registry_url(firefox_registry), False
    not_updated = prefetch.update(model or [], codes, registry) if update else []
    entries = entries_for(model or [], codes, "auto", fixed, offline, registry)
    for outcome in chain(not_updated, prefetch.pull(entries, output, offline)):
        if isinstance(outcome, Path):
            print(outcome, flush=True)
        else:
            print(f"error: {outcome}", file=sys.stderr)
            failed = True
    if failed:
        raise Exit(1)
