"""Fall back on a cached model when the catalogue's choice cannot be downloaded.

The choice changes with Crossgaze's version, and an upgrade must not stop a machine with no network.
This is decided at start-up, so that no direction changes its model while a process runs.
"""

import logging
from collections.abc import Sequence
from functools import cache

from crossgaze.catalog.cache.bundles import is_cached
from crossgaze.catalog.download.firefox_registry import Registry
from crossgaze.catalog.published import firefox
from crossgaze.catalog.published.choices import ModelChoice
from crossgaze.catalog.published.tables import PublishedModel
from crossgaze.catalog.sources import ModelSource, remote
from crossgaze.errors import ModelError
from crossgaze_base.manifest import Precision

logger = logging.getLogger(__name__)

_SECONDS = 5  # the start waits for this, and a firewall may never answer


def with_cached_fallbacks(
    choices: Sequence[ModelChoice], precision: Precision, offline: bool, registry_url: str | None
) -> list[ModelChoice]:
    origins = _Origins(offline)

    def cached(row: PublishedModel) -> bool:
        return is_cached(remote(row.model, registry_url), precision, offline)

    settled, kept = [], dict[str, list[str]]()
    for choice in choices:
        other = None if cached(choice.taken) else next(filter(cached, _others(choice)), None)
        if other and (cause := origins.obstacle(remote(choice.taken.model, registry_url))):
            kept.setdefault(cause, []).append(f"{other.model} for {choice.taken.model}")
            choice = ModelChoice(other)
        settled.append(choice)
    for cause, models in kept.items():
        logger.warning("Taking the cached %s, since %s", ", ".join(dict.fromkeys(models)), cause)
    return settled


def _others(choice: ModelChoice) -> list[PublishedModel]:
    rows = list(filter(None, choice))
    smaller = [row._replace(model=row.smaller, smaller="") for row in rows if row.smaller]
    return [*rows[1:], *smaller]


class _Origins:
    """Probes the hub and the registry. One that does not answer is asked only once."""

    def __init__(self, offline: bool) -> None:
        self._offline, self._registry = offline, cache(_read_registry)
        self._hub_failure: str | None = None

    def obstacle(self, source: ModelSource) -> str | None:
        """Why the model cannot be downloaded now, or None if it can."""
        if self._offline:
            return "offline forbids a download"
        if pair := firefox.pair_of(source.location):
            if isinstance(registry := self._registry(source.registry), str):
                return registry
            try:
                registry.release(pair)
            except ModelError as error:
                return str(error)
            return None
        from crossgaze_export import hub

        self._hub_failure = self._hub_failure or hub.obstacle(source.location, _SECONDS)
        return self._hub_failure


def _read_registry(url: str) -> Registry | str:
    try:
        return Registry(url, _SECONDS)
    except ModelError as error:
        return str(error)
