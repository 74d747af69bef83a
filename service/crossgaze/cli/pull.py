"""crossgaze pull"""

from itertools import chain
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from crossgaze.catalog.cache import prefetch
from crossgaze.catalog.download.firefox_registry import registry_url
from crossgaze.catalog.entries import entries_for
from crossgaze.catalog.published.choices import named_languages
from crossgaze.cli.loading import ModelOptions
from crossgaze.cli.parsing import option_group
from crossgaze.cli.printing import say
from crossgaze.errors import InvalidRequestError


@option_group("models", ModelOptions, without=["model_dir", "device", "threads"])
def pull(
    *,
    models: ModelOptions,
    output: Annotated[
        Path | None, Option(help="A folder for serve --model-dir. Default: only fill the cache.")
    ] = None,
    update: Annotated[
        bool, Option("--update", help="Take the registry's newest of Firefox's models.")
    ] = False,
) -> None:
    """Fetch and export models ahead of their use, as for a machine with no network."""
    fixed = None if models.precision == "auto" else models.precision
    names, codes, offline = models.names(), named_languages(models.languages or ()), models.offline
    if update and offline:
        raise InvalidRequestError("needs the registry, which --offline forbids", field="--update")
    registry, failed = registry_url(models.firefox_registry), False
    not_updated = prefetch.update(names, codes, registry) if update else []
    entries = entries_for(names, codes, "auto", fixed, offline, registry)
    for outcome in chain(not_updated, prefetch.pull(entries, output, offline)):
        if isinstance(outcome, Path):
            print(outcome, flush=True)
        else:
            say(f"error: {outcome}")
            failed = True
    if failed:
        raise Exit(1)
