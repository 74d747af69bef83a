"""Turn a MODEL argument into a bundle: find it in the cache, or download and export it."""

import gc
import hashlib
import logging
import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from crossgaze.catalog.cache.folders import cache_folder, writable
from crossgaze.catalog.cache.prune import prune
from crossgaze.catalog.calibration.alignment_heads import calibrate, sentences_in
from crossgaze.catalog.download import firefox_checkpoints, hub_checkpoints
from crossgaze.catalog.published.opus_mt import with_named_tokens
from crossgaze.catalog.sources import ModelSource
from crossgaze.errors import ModelError
from crossgaze.util.progress import progress_bar
from crossgaze_base.bundle import Bundle, locked, open_bundle, staged, stamp, write_manifest
from crossgaze_base.manifest import BUILDER_VERSION, Precision
from crossgaze_models.firefox.folder import FirefoxFolder

logger = logging.getLogger(__name__)

_CHECKPOINT_SUFFIXES = {".json", ".safetensors", ".bin", ".model", ".spm", ".md", ".txt"}
_FIREFOX_SUFFIXES = {*_CHECKPOINT_SUFFIXES, ".gz", ".npz"}
# For each name of a local checkpoint. Several folders may share a name, so one is not enough.
_LOCAL_EXPORTS_KEPT = 3

_ExportLock = Callable[[], AbstractContextManager[object]]


def prepare(source: ModelSource, precision: Precision, *, offline: bool) -> Bundle:
    return open_bundle(locate(source, precision, offline=offline))


def find_cached(source: ModelSource, precision: Precision) -> Path | None:
    """The model's export in the cache, if there is one from the current graph builder."""
    if source.kind == "checkpoint":
        exported = _with_variant(_local_stem(source), precision)
        return exported if exported.exists() else None
    return max(_exports(source, f"{precision}-v{BUILDER_VERSION}"), key=_modified, default=None)


def is_cached(source: ModelSource, precision: Precision, offline: bool) -> bool:
    """Whether a model that is fetched by its name could be served with no network."""
    if _exports(source, f"{precision}-v*"):
        return True
    if source.kind == "firefox":
        return firefox_checkpoints.cached_hash(source) is not None
    # The hub's client is slow to import, so ask it only if it is likely to have the checkpoint.
    if offline or _exports(source, "*"):
        with suppress(ModelError):
            return bool(hub_checkpoints.checkpoint(source, offline=True))
    return False


def locate(
    source: ModelSource,
    precision: Precision,
    *,
    offline: bool,
    exporting: _ExportLock = nullcontext,
) -> Path:
    """The bundle's folder: the source itself if it is a bundle, or else its cached export."""
    if source.kind == "bundle":
        return Path(source.location)
    if source.kind == "checkpoint":
        return _exported(Path(source.location), source, _local_stem(source), precision, exporting)
    if exported := find_cached(source, precision):
        return exported
    try:
        with _download_folder(source, offline) as into:
            if exported := find_cached(source, precision):  # another process has made it meanwhile
                return exported
            folder = checkpoint_folder(source, offline, into)
            return _exported(folder, source, _home(source) / folder.name, precision, exporting)
    except ModelError as error:  # after an upgrade, an old export may be the only copy
        if older := max(_exports(source, f"{precision}-v*"), key=_modified, default=None):
            if not offline:
                logger.warning("An older export of %s serves, since %s", source.name, error)
            return older
        raise


def update(source: ModelSource) -> None:
    """Move a Firefox model to the registry's newest release, and delete its old exports."""
    before = _exports(source, "*")
    firefox_checkpoints.update(source)
    prune(set(before) - set(_exports(source, "*")))


def _exported(
    folder: Path, source: ModelSource, stem: Path, precision: Precision, exporting: _ExportLock
) -> Path:
    destination = _with_variant(stem, precision)
    if not destination.exists():
        destination = writable(destination.parent) / destination.name
        with exporting(), locked(destination):
            if not destination.exists():  # another process may have made it meanwhile
                _export(folder, source, destination, precision, [], [])
                prune(_replaced_by(destination, source, precision))
    return destination


def _replaced_by(new: Path, source: ModelSource, precision: Precision) -> list[Path]:
    """The exports that a new one makes obsolete. Those of a newer Crossgaze are left alone."""
    others = [
        each
        for each in sorted(new.parent.glob(f"[!.]*-{precision}-v*"), key=_modified, reverse=True)
        if (builder := each.name.rpartition("-v")[2]).isdecimal()
        and int(builder) <= BUILDER_VERSION
        and each != new
    ]
    rebuilt = [each for each in others if revision_of(each) == revision_of(new)]
    if source.kind == "checkpoint":
        return rebuilt + [each for each in others if each not in rebuilt][_LOCAL_EXPORTS_KEPT - 1 :]
    # Another hash of a Firefox model may be pinned somewhere.
    return rebuilt if source.kind == "firefox" else others


def revision_of(exported: Path) -> str:
    """The commit or hash of the checkpoint that an export in the cache was made from."""
    return exported.name.rsplit("-", 2)[0]


def calibrated_by(reverse: Path, bundle: Bundle, language: str) -> Bundle:
    """Calibrate a bundle on sentences that the `reverse` model translates into its source.

    If the bundle is in the cache, the alignment heads that are found are saved to it.
    """
    sentences = sentences_in(language, open_bundle(reverse))
    manifest = calibrate(bundle, sentences, language)
    if bundle.folder.is_relative_to(cache_folder()):
        with suppress(ModelError), locked(bundle.folder):  # the cache may be read-only
            write_manifest(bundle.folder, manifest)
    return replace(bundle, manifest=manifest)


def export(
    source: ModelSource,
    destination: Path,
    precision: Precision,
    pairs: Sequence[tuple[str, str]] = (),
    calibration_text: Sequence[str] = (),
    *,
    offline: bool = False,
) -> Path:
    if source.kind == "bundle":
        raise ModelError(f"{source.location} is a bundle already; export its checkpoint instead")
    destination = destination.resolve()
    with _download_folder(source, offline) as into:
        folder = checkpoint_folder(source, offline, into)
        with locked(destination):
            _export(folder, source, destination, precision, list(pairs), calibration_text)
    return destination


def checkpoint_folder(source: ModelSource, offline: bool, into: Path | None = None) -> Path:
    """The checkpoint's folder, downloading it if need be. `into` applies only to the hub."""
    if source.kind == "firefox":
        return firefox_checkpoints.checkpoint(source, offline)
    if source.kind == "hub":
        return hub_checkpoints.checkpoint(source, offline, into)
    return Path(source.location)


def _download_folder(source: ModelSource, offline: bool) -> AbstractContextManager[Path | None]:
    downloads = source.kind == "hub" and not offline
    return hub_checkpoints.temporary_download(source) if downloads else nullcontext()


def _export(
    folder: Path,
    source: ModelSource,
    destination: Path,
    precision: Precision,
    pairs: list[tuple[str, str]],
    calibration_text: Sequence[str],
) -> None:
    # Imported here, so that a start from the cache does not pay for the graph builders.
    from crossgaze_export.readers.families import read_checkpoint
    from crossgaze_export.writer import write_bundle

    with staged(destination) as partial:
        checkpoint = read_checkpoint(folder, source.name, pairs, source.known_pairs)
        checkpoint = replace(checkpoint, card=with_named_tokens(checkpoint.card))
        with progress_bar(f"Exporting {source.name} in {precision}") as report:
            write_bundle(checkpoint, partial, precision, lambda done: report(done / 2))
            del checkpoint
            gc.collect()  # the graphs hold the embeddings in reference cycles
            write_manifest(partial, calibrate(open_bundle(partial), calibration_text))
            report(1)


def _with_variant(stem: Path, precision: Precision) -> Path:
    return stem.with_name(f"{stem.name}-{precision}-v{BUILDER_VERSION}")


def _local_stem(source: ModelSource) -> Path:
    return cache_folder() / "local" / source.name / content_hash(Path(source.location))


def _home(source: ModelSource) -> Path:
    home = firefox_checkpoints.home if source.kind == "firefox" else hub_checkpoints.home
    return home(source)


def _exports(source: ModelSource, variant: str) -> list[Path]:
    """The cached exports that match a glob. For Firefox, only those of its current hash."""
    revision = firefox_checkpoints.cached_hash(source) if source.kind == "firefox" else "[!.]*"
    return list(_home(source).glob(f"{revision}-{variant}")) if revision else []


def _modified(path: Path) -> float:
    with suppress(FileNotFoundError):  # another process has pruned it
        return path.stat().st_mtime
    return 0


def content_hash(folder: Path) -> str:
    digest = hashlib.sha256()
    suffixes = _FIREFOX_SUFFIXES if FirefoxFolder.of(folder) else _CHECKPOINT_SUFFIXES
    try:
        for path in sorted(folder.iterdir()):
            if path.suffix in suffixes and path.is_file():
                digest.update(os.fsencode(path.name) + stamp(path).sha256.encode())
    except OSError as error:
        raise ModelError(f"cannot read {error.filename}: {error.strerror}") from error
    return digest.hexdigest()[:20]
