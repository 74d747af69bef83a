"""Bring an entry's bundle into memory, and say in the log what its user should know."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace

from crossgaze.catalog.cache.bundles import calibrated_by
from crossgaze.catalog.entries import Entry, reverse_of
from crossgaze.catalog.loaded_model import LoadedModel
from crossgaze.catalog.published import firefox
from crossgaze.catalog.published.opus_mt import with_named_tokens
from crossgaze.engine.interface import Engine
from crossgaze.errors import CrossgazeError, ModelError
from crossgaze_base.bundle import Bundle, open_bundle

logger = logging.getLogger(__name__)

_NON_COMMERCIAL = re.compile(r"\bnc\b|non-?commercial", re.IGNORECASE)


def load(entry: Entry, others: Sequence[Entry], engine: Engine) -> LoadedModel:
    assert entry.folder and entry.manifest
    bundle, known = open_bundle(entry.folder), entry.manifest
    if bundle.manifest.precision != entry.precision:
        raise ModelError(f"the bundle {entry.folder} was replaced by another; restart to use it")
    if bundle.manifest.files == known.files and known.alignment_heads:
        bundle = replace(bundle, manifest=known)  # the heads may have been found at an earlier load
    elif bundle.manifest.dimensions.attention and not bundle.manifest.alignment_heads:
        bundle = _calibrated(bundle, entry, others)
    card = with_named_tokens(bundle.manifest.model)
    bundle = replace(bundle, manifest=bundle.manifest.model_copy(update={"model": card}))
    model = LoadedModel(entry.name, bundle, engine, entry.device)
    entry.manifest, device = bundle.manifest, entry.device
    logger.info("%s runs on %s in %s (%s)", entry.name, device.name, entry.precision, device.reason)
    if device.kernels and bundle.manifest.has_retired_functions:
        logger.warning("%s is an old export, which runs slower: export it again", entry.name)
    if entry.source.kind == "firefox":
        logger.info("%s is Mozilla's %s, under %s", entry.name, entry.source, firefox.LICENCE)
    if _NON_COMMERCIAL.search(entry.licence):
        logger.warning(
            "%s is for non-commercial use only: its licence is %s", entry.name, entry.licence
        )
    for warning in bundle.manifest.warnings:
        logger.warning("%s: %s", entry.name, warning)
    return model


def _calibrated(bundle: Bundle, entry: Entry, others: Sequence[Entry]) -> Bundle:
    if not (reverse := reverse_of(entry, others)):
        return bundle
    try:
        return calibrated_by(reverse[0], bundle, reverse[1])
    except CrossgazeError as error:  # the other model's fault must not take this one down
        logger.warning("%s stays without alignment heads: %s", entry.name, error)
        return bundle
