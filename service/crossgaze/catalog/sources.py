"""What a MODEL argument can name: a bundle, a checkpoint folder or a hub repository."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from crossgaze.errors import ModelError
from crossgaze_export.bundle import is_bundle, read_manifest
from crossgaze_export.repertoire import Repertoire
from crossgaze_models.checkpoint import BUNDLED, CHECKPOINT, TrainedModel

DEFAULT_HUB_MODEL = "google-t5/t5-small"
# Best first, since a request that names no model gets the first that serves its pair.
_BUNDLED_NAMES = [
    f"en-zh-{each}" for each in ("transformer", "bahdanau", "luong", "gnmt", "seq2seq")
]

_HUB_NAME = re.compile(
    r"(?P<location>(\w[\w.-]*/)?(?P<name>\w[\w.-]*))(@(?P<revision>\w[\w.-]*(/\w[\w.-]*)*))?"
)

ModelName = str | os.PathLike[str]


@dataclass(frozen=True)
class Source:
    name: str
    kind: Literal["bundle", "checkpoint", "hub"]
    location: str
    revision: str | None = None  # on the hub

    def __str__(self) -> str:
        return f"{self.location}@{self.revision}" if self.revision else self.location


def bundled_models() -> list[str]:
    return [name for name in _BUNDLED_NAMES if (BUNDLED / name).is_dir()]


def default_models() -> list[ModelName]:
    return [DEFAULT_HUB_MODEL, *(BUNDLED / name for name in bundled_models())]


def resolve(model: ModelName) -> Source:
    given = os.fspath(model)
    path = Path(given).expanduser()
    if given and path.is_dir():
        # Not resolve(): a link's own name is the one that the user chose.
        name = Path(os.path.normpath(path.absolute())).name
        return Source(name, "bundle" if is_bundle(path) else "checkpoint", str(path))
    if given in bundled_models():
        return Source(given, "checkpoint", str(BUNDLED / given))
    if path.is_file():
        raise ModelError(f"{given} is a file; name the model's folder")
    if not isinstance(model, str) or not (on_hub := _HUB_NAME.fullmatch(given)):
        raise ModelError(f"there is no folder {given!r}")
    return Source(on_hub["name"], "hub", on_hub["location"], on_hub["revision"])


def resolve_all(models: Sequence[ModelName]) -> list[Source]:
    sources = [resolve(model) for model in models]
    for name, count in Counter(source.name for source in sources).items():
        if count > 1:
            places = " and ".join(str(source) for source in sources if source.name == name)
            raise ModelError(f"{places} would both be named {name}; rename a folder or drop one")
    return sources


def known_languages(source: Source) -> Repertoire | None:
    """What a model translates, where that can be told without a download or an export."""
    folder = Path(source.location)
    if source.kind == "bundle":
        return read_manifest(folder).model.languages
    if source.location == DEFAULT_HUB_MODEL:
        return Repertoire.of(("en", target) for target in ("de", "fr", "ro"))
    if (folder / CHECKPOINT).is_file():
        about = TrainedModel.load(folder / CHECKPOINT).about
        return Repertoire.of([(about.source, about.target)])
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
