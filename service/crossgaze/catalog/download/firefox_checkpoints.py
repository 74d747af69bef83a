"""Download Firefox's checkpoints into the cache, each into a folder named for its hash.

They are small, and are kept after their export. The registry lists only its newest models, so an
older one could not be downloaded again for another precision or a new graph builder.
"""

import json
import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crossgaze.catalog.cache.folders import cache_folder, writable
from crossgaze.catalog.download.firefox_registry import MOST_MODEL_BYTES, Registry, Release
from crossgaze.catalog.download.http import DownloadError, read_chunks, without_secrets
from crossgaze.catalog.published.choices import choices
from crossgaze.catalog.sources import ModelSource, offline_error
from crossgaze.errors import ModelError
from crossgaze_base.atomic import replacing
from crossgaze_base.bundle import locked, stamp
from crossgaze_base.errors import one_line

logger = logging.getLogger(__name__)

_CURRENT = "current"  # a file with the hash that the model's name means when it is not pinned
_MODEL = "model.intgemm.alphas.bin"
_HASH = re.compile(r"[0-9a-f]{64}")
_SECONDS = 30
_MOST_VOCABULARY_BYTES = 64 << 20


def home(source: ModelSource) -> Path:
    """The model's folder in the cache, the same for every spelling of its name and every pin."""
    direction = "-".join(code.replace("-", "_") for code in source.known_pairs[0])
    return cache_folder() / "firefox" / direction


def cached_hash(source: ModelSource, folder: Path | None = None) -> str | None:
    """The full hash of the checkpoint that the source means, if the cache knows it."""
    folder = folder or home(source)
    if source.revision:
        names = (path.name.partition("-")[0] for path in folder.glob(f"{source.revision}*"))
        return min(filter(_HASH.fullmatch, names), default=None)
    try:
        written = (folder / _CURRENT).read_text(encoding="ascii").strip()
    except (OSError, ValueError):
        return None
    return written if _HASH.fullmatch(written) else None


def checkpoint(source: ModelSource, offline: bool) -> Path:
    """The checkpoint's folder. If cached files are damaged, the same hash is fetched again."""
    known = cached_hash(source)
    if known and _is_intact(home(source) / known):
        return home(source) / known
    if offline:
        raise offline_error(source)
    return _fetch(source, known or source.revision, update=False)


def update(source: ModelSource) -> None:
    """Make the model's name mean the registry's newest release, from the next start on."""
    _fetch(source, None, update=True)


def _fetch(source: ModelSource, pin: str | None, update: bool) -> Path:
    folder = writable(home(source))
    with locked(folder / "download"), _naming_errors(source, folder):
        if not update:  # another process may have fetched it meanwhile
            pin = cached_hash(source, folder) or pin
            if pin and _is_intact(folder / pin):
                return folder / pin
        logger.info("Fetching %s from %s", source, source.origin)
        release = _release(source, pin)
        if not _is_intact(destination := folder / release.sha256):
            _download(source, release, destination)
        if not source.revision:
            with replacing(folder / _CURRENT, sole_writer=True) as partial:
                partial.write_text(f"{release.sha256}\n", encoding="ascii")
        return destination


@contextmanager
def _naming_errors(source: ModelSource, folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = error.strerror or one_line(error)
        raise ModelError(f"{source} cannot be written to the cache {folder}: {cause}") from error
    except ModelError as error:
        raise ModelError(f"{source} cannot be fetched: {error}") from error


def _release(source: ModelSource, pin: str | None) -> Release:
    assert source.registry
    try:
        return Registry(source.registry, _SECONDS).release(source.known_pairs[0], pin)
    except ModelError as error:
        if pin:
            remedy = "" if source.revision else "; crossgaze pull --update takes the newest"
        else:
            others = (b.model for a, b in choices() if b and a.model == source.location)
            remedy = next((f"; --model {other} would serve instead" for other in others), "")
        raise ModelError(f"{error}{remedy}") from error


def _download(source: ModelSource, release: Release, destination: Path) -> None:
    """The files get fixed names, so that the registry cannot decide where they are written."""
    # Imported here, so that a start from the cache does not pay for the graph builders.
    from crossgaze_export.readers.families import read_checkpoint

    [pair] = source.known_pairs
    with replacing(destination, sole_writer=True) as partial:
        partial.mkdir()
        for name, url in release.vocabulary_urls.items():
            _save(url, partial / f"{name}.spm", _MOST_VOCABULARY_BYTES)
        _save(release.model_url, partial / _MODEL, release.size or MOST_MODEL_BYTES)
        found = stamp(partial / _MODEL)
        if found.size < (release.size or 0):
            raise ModelError(
                f"{without_secrets(release.model_url)} is shorter than the registry says: "
                f"{found.size} bytes, not {release.size}"
            )
        if found.sha256 != release.sha256:
            raise ModelError(
                f"{without_secrets(release.model_url)} does not match the registry's hash: "
                f"its SHA-256 is {found.sha256[:16]}…, not {release.sha256[:16]}…"
            )
        about = {
            "architecture": release.architecture,
            "sourceLanguage": pair[0],
            "targetLanguage": pair[1],
        }
        (partial / "metadata.json").write_text(json.dumps(about), encoding="utf-8")
        # Vocabularies have no hash. Read them now, or a wrong one would stay in the cache for good.
        try:
            read_checkpoint(partial, source.name, [pair])
        except ModelError as error:
            cause = str(error).replace(f"{partial}{os.sep}", "its ")  # that folder will be deleted
            raise ModelError(cause) from error


def _save(url: str, path: Path, most_bytes: int) -> None:
    try:
        with path.open("wb") as file:
            file.writelines(read_chunks(url, most_bytes, _SECONDS))
    except DownloadError as error:
        raise ModelError(f"{without_secrets(url)}: {error}") from error


def _is_intact(folder: Path) -> bool:
    try:
        return stamp(folder / _MODEL).sha256 == folder.name and any(folder.glob("*.spm"))
    except OSError:
        return False
