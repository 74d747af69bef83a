"""Download checkpoints from the Hugging Face hub.

A checkpoint that is needed only for an export goes into Crossgaze's cache, and is deleted
afterwards. The hub client's own cache belongs to the user, so nothing is ever deleted from it.
"""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crossgaze.catalog.cache.folders import cache_folder, writable
from crossgaze.catalog.sources import ModelSource, offline_error
from crossgaze.errors import ModelError
from crossgaze_base.bundle import locked

logger = logging.getLogger(__name__)


def home(source: ModelSource) -> Path:
    """The folder in the cache that holds this model's exports."""
    return cache_folder() / "hub" / str(source).replace("/", "--")


def checkpoint(source: ModelSource, offline: bool, into: Path | None = None) -> Path:
    """The checkpoint's folder. Without `into`, a download goes to the hub client's cache."""
    from crossgaze_export import hub

    copy = hub.find_downloaded(source.location, source.revision)
    if offline:
        if copy is None:
            raise offline_error(source)
        return copy
    logger.info("Fetching %s from %s", source, source.origin)
    try:
        return hub.download(source.location, source.revision, into)
    except ModelError:
        if copy is None:
            raise
        return copy


@contextmanager
def temporary_download(source: ModelSource) -> Iterator[Path]:
    """A folder to download into, which is locked while in use and deleted after success.

    It is kept after a failure, so that the next attempt need not fetch the same gigabytes again.
    """
    folder = writable(cache_folder() / "downloads") / home(source).name
    with locked(folder):
        yield folder
        shutil.rmtree(folder, ignore_errors=True)
