"""Where the cache is, and the temporary folder that replaces it if it is read-only."""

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

# Tells a fetching child process its parent's temporary cache, which outlives the child.
TEMPORARY_VARIABLE = "_CROSSGAZE_TEMPORARY_CACHE"


def cache_folder() -> Path:
    # Use the XDG location on every system, as the hub's client does.
    return Path(os.environ.get("CROSSGAZE_CACHE") or Unix("crossgaze").user_cache_dir)


def writable(folder: Path) -> Path:
    """Create a folder in the cache, or in a temporary cache if the real one is read-only."""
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
