"""Firefox's checkpoints in the cache, each in a folder that is named for its hash.

They are small, and stay after their export: the registry lists only its newest models, so an older
one could not be had again for another precision or a new graph builder.
"""

import hashlib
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
from crossgaze.catalog.published import firefox
from crossgaze.catalog.published.choices import choices
from crossgaze.catalog.sources import ModelSource, offline_error
from crossgaze.errors import ModelError
from crossgaze_base.atomic import replacing
from crossgaze_base.bundle import locked, stamp
from crossgaze_base.errors import one_line

logger = logging.getLogger(__name__)

_CURRENT = "current"  # a file with the hash that the name stands for when it has no pin
_MODEL = "model.intgemm.alphas.bin"
_HASH = re.compile(r"[0-9a-f]{64}")
_SECONDS = 30
_MOST_VOCABULARY_BYTES = 64 << 20


def home(source: ModelSource) -> Path:
    """The same for all spellings of the name, and whatever its pin."""
    direction = "-".join(code.replace("-", "_") for code in _pair(source))
    return cache_folder() / "firefox" / direction


def cached_hash(source: ModelSource, folder: Path | None = None) -> str | None:
    """The hash that the source stands for, if the cache tells."""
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
    """The registry is asked only if the cache lacks the files, and then for the same hash."""
    known = cached_hash(source)
    if known and _is_intact(home(source) / known):
        return home(source) / known
    if offline:
        raise offline_error(source)
    return _fetch(source, known or source.revision, update=False)


def update(source: ModelSource) -> None:
    """Let the name stand for the registry's newest model, from the next start on."""
    _fetch(source, None, update=True)


def _fetch(source: ModelSource, pin: str | None, update: bool) -> Path:
    folder = writable(home(source))
    with locked(folder / "download"), _named(source, folder):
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
def _named(source: ModelSource, folder: Path) -> Iterator[None]:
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
        return Registry(source.registry, _SECONDS).release(_pair(source), pin)
    except ModelError as error:
        raise ModelError(f"{error}{_remedy(source, pin)}") from error


def _remedy(source: ModelSource, pin: str | None) -> str:
    if pin:
        return "" if source.revision else "; crossgaze pull --update takes the newest"
    others = (other for taken, other in choices() if other and taken.model == source.location)
    return next((f"; --model {other.model} would serve instead" for other in others), "")


def _download(source: ModelSource, release: Release, destination: Path) -> None:
    """The files get names of ours, so nothing in the registry decides where they are written."""
    # Imported here, so that a start from the cache does not pay for the graph builders.
    from crossgaze_export.readers.families import read_checkpoint

    pair = _pair(source)
    with replacing(destination, sole_writer=True) as partial:
        partial.mkdir()
        for name, url in release.vocabulary_urls.items():
            _save(url, partial / f"{name}.spm", _MOST_VOCABULARY_BYTES)
        found = _save(release.model_url, partial / _MODEL, release.size or MOST_MODEL_BYTES)
        if (size := (partial / _MODEL).stat().st_size) < (release.size or 0):
            raise ModelError(
                f"{without_secrets(release.model_url)} is shorter than the registry says: "
                f"{size} bytes, not {release.size}"
            )
        if found != release.sha256:
            raise ModelError(
                f"{without_secrets(release.model_url)} does not match the registry's hash: "
                f"its SHA-256 is {found[:16]}…, not {release.sha256[:16]}…"
            )
        about = {
            "architecture": release.architecture,
            "sourceLanguage": pair[0],
            "targetLanguage": pair[1],
        }
        (partial / "metadata.json").write_text(json.dumps(about), encoding="utf-8")
        # A vocabulary has no hash, and a wrong one would otherwise stay in the cache for good.
        try:
            read_checkpoint(partial, source.name, [pair])
        except ModelError as error:
            cause = str(error).replace(f"{partial}{os.sep}", "its ")  # that folder is about to go
            raise ModelError(cause) from error


def _save(url: str, path: Path, most_bytes: int) -> str:
    """Gives the file's SHA-256."""
    digest = hashlib.sha256()
    try:
        with path.open("wb") as file:
            for chunk in read_chunks(url, most_bytes, _SECONDS):
                digest.update(chunk)
                file.write(chunk)
    except DownloadError as error:
        raise ModelError(f"{without_secrets(url)}: {error}") from error
    return digest.hexdigest()


def _is_intact(folder: Path) -> bool:
    try:
        return stamp(folder / _MODEL).sha256 == folder.name and any(folder.glob("*.spm"))
    except OSError:
        return False


def _pair(source: ModelSource) -> tuple[str, str]:
    pair = firefox.pair_of(source.location)
    assert pair
    return pair
