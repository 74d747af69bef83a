"""Prepare models ahead of their use: in the cache, or in a folder for a machine with no network."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from crossgaze.catalog.cache import bundles
from crossgaze.catalog.cache.bundles import calibrated_by, locate
from crossgaze.catalog.download import firefox_checkpoints
from crossgaze.catalog.entries import Entry, reverse_of
from crossgaze.catalog.published.choices import choices_for
from crossgaze.catalog.sources import ModelName, remote, resolve_all
from crossgaze.errors import ModelError
from crossgaze_base.bundle import locked, open_bundle, read_manifest, staged, write_manifest
from crossgaze_base.manifest import Manifest, ModelCard


def update(
    models: Sequence[ModelName], languages: Sequence[str], registry: str
) -> list[ModelError]:
    """Update the Firefox models that are cached and not pinned. Returns the failures."""
    listed = [remote(each.taken.model, registry) for each in choices_for(languages)]
    by_name = {each.name: each for each in [*listed, *resolve_all(models, registry)]}
    failures = []
    for source in (each for each in by_name.values() if each.kind == "firefox"):
        if not source.revision and firefox_checkpoints.cached_hash(source):
            try:
                bundles.update(source)
            except ModelError as error:
                failures.append(error)
    return failures


def pull(
    entries: Sequence[Entry], output: Path | None, offline: bool
) -> Iterator[Path | ModelError]:
    """Yield each bundle's folder, or its error. One failure does not stop the others."""
    for entry in entries:
        try:
            entry.found_at(entry.folder or locate(entry.source, entry.precision, offline=offline))
        except ModelError as error:
            yield error
    for entry in (each for each in entries if each.folder):
        try:
            yield _finished(entry, entries, output)
        except ModelError as error:
            yield error


def _finished(entry: Entry, others: Sequence[Entry], output: Path | None) -> Path:
    assert entry.folder and entry.manifest
    manifest = entry.manifest
    lacks_heads = manifest.dimensions.attention and not manifest.alignment_heads
    if lacks_heads and (reverse := reverse_of(entry, others)):
        manifest = calibrated_by(reverse[0], open_bundle(entry.folder), reverse[1]).manifest
    if output is None:
        return entry.folder
    destination = output / entry.name.replace("/", "--")
    if entry.listed:
        manifest = _for_its_pairs(manifest, entry, destination)
    with locked(destination), staged(destination) as partial:
        for name in manifest.files:
            shutil.copyfile(entry.folder / name, partial / name)
        write_manifest(partial, manifest)
    return destination


def _for_its_pairs(manifest: Manifest, entry: Entry, destination: Path) -> Manifest:
    """Limit a multilingual model to the pairs it was chosen for, so that it takes no others'."""
    card, pairs = manifest.model, list(entry.languages.pairs())
    with suppress(ModelError):  # keep the pairs of an earlier pull
        pairs += read_manifest(destination).model.languages.pairs()
    directions = [
        found.model_copy(update={"source": source, "target": target})
        for source, target in dict.fromkeys(pairs)
        if (found := card.direction(source, target))
    ]
    if not directions:
        raise ModelError(f"{entry.source} turns out not to translate what the catalogue says")
    own = {"directions": directions, "sources": {}, "targets": {}, "licence": entry.licence}
    return manifest.model_copy(update={"model": ModelCard(**card.model_dump(by_alias=True) | own)})
