"""What a MODEL argument can name: a bundle, a checkpoint folder, or a model to be fetched."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from crossgaze.catalog.download import firefox_registry
from crossgaze.catalog.published import firefox, opus_mt
from crossgaze.errors import ModelError
from crossgaze_base.bundle import is_bundle, read_manifest
from crossgaze_base.language_pairs import LanguagePairs
from crossgaze_models.checkpoint import BUNDLED, CHECKPOINT, TrainedModel

DEFAULT_HUB_MODEL = "google-t5/t5-small"
# Best first, since a request that names no model gets the first that serves its pair.
_BUNDLED_NAMES = [
    f"en-zh-{each}" for each in ("transformer", "bahdanau", "luong", "gnmt", "seq2seq")
]

_HUB_NAME = re.compile(
    r"(?P<location>(\w[\w.-]*/)?(?P<name>\w[\w.-]*))(@(?P<revision>\w[\w.-]*(/\w[\w.-]*)*))?"
)
_PIN = re.compile(r"[0-9a-f]{8,64}")

ModelName = str | os.PathLike[str]


@dataclass(frozen=True)
class ModelSource:
    """Where a model comes from: a local folder, the Hugging Face hub or Firefox's registry."""

    name: str
    kind: Literal["bundle", "checkpoint", "hub", "firefox"]
    location: str
    revision: str | None = None  # a hub revision, or the start of a Firefox model's hash
    registry: str | None = field(default=None, repr=False)  # its URL, which may hold a password

    def __str__(self) -> str:
        return f"{self.location}@{self.revision}" if self.revision else self.location

    @property
    def origin(self) -> str:
        """Where it is fetched from, for the log."""
        return firefox_registry.describe(self.registry) if self.registry else "the Hugging Face hub"

    @property
    def known_pairs(self) -> list[tuple[str, str]]:
        """The language pairs that the model's name or the catalogue states."""
        pair = firefox.pair_of(self.location) if self.kind == "firefox" else None
        return [pair] if pair else opus_mt.pairs_of(self.location)


def offline_error(source: ModelSource) -> ModelError:
    return ModelError(
        f"{source} is neither a folder nor in the cache, and offline forbids a download; "
        "run crossgaze pull on a machine with a network, and serve that with --model-dir"
    )


def bundled_models() -> list[str]:
    return [name for name in _BUNDLED_NAMES if (BUNDLED / name).is_dir()]


def default_models() -> list[ModelName]:
    return [DEFAULT_HUB_MODEL, *(BUNDLED / name for name in bundled_models())]


def resolve(model: ModelName, registry: str | None = None) -> ModelSource:
    """Interpret a MODEL argument. `registry` overrides the registry of Firefox's models."""
    given = os.fspath(model)
    path = Path(given).expanduser()
    if given and path.is_dir():
        # Not Path.resolve(), since a symbolic link's own name is the one that the user chose.
        name = Path(os.path.normpath(path.absolute())).name
        return ModelSource(name, "bundle" if is_bundle(path) else "checkpoint", str(path))
    if given in bundled_models():
        return ModelSource(given, "checkpoint", str(BUNDLED / given))
    if path.is_file():
        raise ModelError(f"{given} is a file; name the model's folder")
    if not isinstance(model, str):
        raise ModelError(f"there is no folder {given!r}")
    return remote(given, registry)


def remote(given: str, registry: str | None = None) -> ModelSource:
    """Interpret a name as a model to download, even if a folder has the same name."""
    if not (named := _HUB_NAME.fullmatch(given)):
        raise ModelError(f"there is no folder {given!r}")
    name, location, revision = named["name"], named["location"], named["revision"]
    if location != name or not name.startswith("firefox-"):
        return ModelSource(name, "hub", location, revision)
    if not firefox.pair_of(name):
        raise ModelError(
            f"{name} is no folder, and does not name two languages as firefox-en-pt does"
        )
    if revision and not _PIN.fullmatch(revision := revision.lower()):
        raise ModelError(f"{given}: after the @, give 8 to 64 digits of the model's SHA-256")
    return ModelSource(name, "firefox", name, revision, firefox_registry.registry_url(registry))


def resolve_all(models: Sequence[ModelName], registry: str | None = None) -> list[ModelSource]:
    sources = [resolve(model, registry) for model in models]
    for name, count in Counter(source.name for source in sources).items():
        if count > 1:
            places = " and ".join(str(source) for source in sources if source.name == name)
            raise ModelError(f"{places} would both be named {name}; rename a folder or drop one")
    return sources


def known_languages(source: ModelSource) -> LanguagePairs | None:
    """What a model translates, where that can be told without a download or an export."""
    folder = Path(source.location)
    if source.kind == "bundle":
        return read_manifest(folder).model.languages
    if source.kind == "firefox":
        return LanguagePairs.of(source.known_pairs)
    if source.location == DEFAULT_HUB_MODEL:
        return LanguagePairs.of(("en", target) for target in ("de", "fr", "ro"))
    if (folder / CHECKPOINT).is_file():
        about = TrainedModel.load(folder / CHECKPOINT).about
        return LanguagePairs.of([(about.source, about.target)])
    return None


def bundles_in(folder: Path) -> list[Path]:
    try:
        visible = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
        found = [folder] if is_bundle(folder) else [path for path in visible if is_bundle(path)]
    except OSError as error:
        raise ModelError(f"cannot read the model folder {folder}: {error.strerror}") from error
    if not found:
        raise ModelError(f"{folder} holds no bundle; make one with crossgaze export")
    return found
