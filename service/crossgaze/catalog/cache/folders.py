"""Where the cache is, and what stands in for it if it is read-only."""

import atexit
import errno
import logging
import os
import shutil
import tempfile
from functools import cache
from pathlib import Path

from platformdirs.unix import Unix

from crossgaze.errors import ModelError

logger = logging.getLogger(__name__)

# A process that fetches for another is told that one's temporary folder, since its own would end
# with it.
TEMPORARY_VARIABLE = "_CROSSGAZE_TEMPORARY_CACHE"


def cache_folder() -> Path:
    # XDG's place on every system, as for the hub's own cache.
    return Path(os.environ.get("CROSSGAZE_CACHE") or Unix("crossgaze").user_cache_dir)


def writable(folder: Path) -> Path:
    """A folder of the cache, or if that is read-only, one that lasts as long as this process."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise ModelError(f"cannot write to the cache {folder}: {error.strerror}") from error
    if folder.is_dir() and os.access(folder, os.W_OK):
        return folder
    if not folder.is_relative_to(root := cache_folder()):
        raise ModelError(f"cannot write to {folder}")
    temporary = _temporary_cache(root) / folder.relative_to(root)
    temporary.mkdir(parents=True, exist_ok=True)
    return temporary


@cache
def _temporary_cache(read_only: Path) -> Path:
    if lent := os.environ.get(TEMPORARY_VARIABLE):
        return Path(lent)
    logger.warning(
        "The cache %s is read-only, so models are exported at each start; set CROSSGAZE_CACHE",
        read_only,
    )
    temporary = Path(tempfile.mkdtemp(prefix="crossgaze-"))
    atexit.register(shutil.rmtree, temporary, ignore_errors=True)
    return temporary
