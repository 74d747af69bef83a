"""From a MODEL to a bundle: download, export and cache. A cached one needs no network."""

import atexit
import hashlib
import logging
import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from platformdirs.unix import Unix

from crossgaze.catalog.calibration import find_alignment_heads
from crossgaze.catalog.loaded import LoadedModel
from crossgaze.catalog.sources import Source
from crossgaze.engine.device import choose_device
from crossgaze.engine.model import Model
from crossgaze.errors import ModelError
from crossgaze.progress import progress_bar
from crossgaze_export.bundle import Bundle, locked, open_bundle, staged, stamp, write_manifest
from crossgaze_export.manifest import BUILDER_VERSION, Precision

logger = logging.getLogger(__name__)

_CHECKPOINT_SUFFIXES = {".json", ".safetensors", ".bin", ".model", ".spm", ".md"}


def cache_folder() -> Path:
    # XDG's place on every system, as for the hub's own cache.
    return Path(os.environ.get("CROSSGAZE_CACHE") or Unix("crossgaze").user_cache_dir)


def prepare(source: Source, precision: Precision, *, offline: bool) -> Bundle:
    """The source itself if it is a bundle, and otherwise its export in the cache."""
    if source.kind == "bundle":
        return open_bundle(Path(source.location))
    variant = f"{precision}-v{BUILDER_VERSION}"
    if source.kind == "hub":
        home = cache_folder() / "hub" / source.location.replace("/", "--")
        if exported := _newest(home, variant):
            return open_bundle(exported)
        try:
            folder = _fetch(source, offline)
        except ModelError:  # an upgrade must not take a machine's only copy from it
            if older := _newest(home, f"{precision}-v*"):
                return open_bundle(older)
            raise
        destination = home / f"{folder.name}-{variant}"
    else:
        folder = Path(source.location)
        destination = cache_folder() / "local" / source.name / f"{_content_hash(folder)}-{variant}"
    if not destination.exists() and not _can_write(destination.parent):
        logger.warning(
            "The cache %s is read-only, so %s is exported at each start; set CROSSGAZE_CACHE",
            cache_folder(),
            source.name,
        )
        destination = Path(tempfile.mkdtemp(prefix="crossgaze-")) / source.name
        atexit.register(shutil.rmtree, destination.parent, ignore_errors=True)
    if not destination.exists():
        with locked(destination):
            if not destination.exists():  # another process may have made it meanwhile
                _export(folder, source.name, destination, precision, [], [])
    return open_bundle(destination)


def export(
    source: Source,
    destination: Path,
    precision: Precision,
    pairs: Sequence[tuple[str, str]] = (),
    calibration_text: Sequence[str] = (),
    *,
    offline: bool = False,
) -> Path:
    if source.kind == "bundle":
        raise ModelError(f"{source.location} is a bundle already; export its checkpoint instead")
    folder = _fetch(source, offline) if source.kind == "hub" else Path(source.location)
    destination = destination.resolve()
    with locked(destination):
        _export(folder, source.name, destination, precision, list(pairs), calibration_text)
    return destination


def _export(
    folder: Path,
    name: str,
    destination: Path,
    precision: Precision,
    pairs: list[tuple[str, str]],
    calibration_text: Sequence[str],
) -> None:
    # Imported here, so that a start from the cache does not pay for the graph builders.
    from crossgaze_export.readers.families import read_checkpoint
    from crossgaze_export.writer import write_bundle

    with staged(destination) as partial:
        checkpoint = read_checkpoint(folder, name, pairs)
        with progress_bar(f"Exporting {name} in {precision}") as report:
            write_bundle(checkpoint, partial, precision, lambda done: report(done / 2))
            del checkpoint
            bundle = open_bundle(partial)
            model = LoadedModel(name, Model(bundle, choose_device("cpu", precision)))
            heads = find_alignment_heads(model, calibration_text)
            write_manifest(partial, bundle.manifest.model_copy(update={"alignment_heads": heads}))
            report(1)


def _newest(home: Path, variant: str) -> Path | None:
    return max(home.glob(f"[!.]*-{variant}"), key=lambda path: path.stat().st_mtime, default=None)


def _fetch(source: Source, offline: bool) -> Path:
    from crossgaze_export import hub

    copy = hub.find_downloaded(source.location)
    if offline:
        if copy is None:
            raise ModelError(
                f"{source.location} is neither a folder nor in the cache, and offline forbids a "
                "download; export it on a machine with a network and serve it with --model-dir"
            )
        return copy
    logger.info("Fetching %s from the Hugging Face hub", source.location)
    try:
        return hub.download(source.location)
    except ModelError:
        if copy is None:
            raise
        return copy


def _can_write(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)


def _content_hash(folder: Path) -> str:
    digest = hashlib.sha256()
    try:
        for path in sorted(folder.iterdir()):
            if path.suffix in _CHECKPOINT_SUFFIXES and path.is_file():
                digest.update(os.fsencode(path.name) + stamp(path).sha256.encode())
    except OSError as error:
        raise ModelError(f"cannot read {error.filename}: {error.strerror}") from error
    return digest.hexdigest()[:20]
