"""Reading and writing a bundle, the folder of ONNX graphs and weights that a model is served from.

A bundle is checked when it is opened, and is either whole or absent after a write.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from crossgaze_base.atomic import exclusive, replacing
from crossgaze_base.errors import ModelError, describe_faults
from crossgaze_base.manifest import FORMAT_VERSION, FileStamp, Manifest

MANIFEST = "manifest.json"
WEIGHTS = "weights.bin"
GRAPHS = ("encode", "step", "score", "move")
# The graphs of the decoder with fixed shapes. int8 bundles and those of format 1 lack them.
FIXED_GRAPHS = ("fixed_step", "fixed_move")
_CACHE_LINE = 64  # bytes; the kernels' speed depends on weights that start at one

Bytes = NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class Bundle:
    """An exported model, with all of its files checked and held in memory.

    A later change to its folder therefore cannot affect it.
    """

    folder: Path
    manifest: Manifest
    files: dict[str, Bytes] = field(repr=False)

    @property
    def has_fixed_graphs(self) -> bool:
        return all(f"{name}.onnx" in self.files for name in FIXED_GRAPHS)

    def graph(self, name: str) -> bytes:
        return self.files[f"{name}.onnx"].tobytes()


def is_bundle(folder: Path) -> bool:
    """True for a damaged bundle too, so that it is reported as one."""
    return any((folder / name).is_file() for name in (MANIFEST, WEIGHTS, "step.onnx"))


def stamp(path: Path) -> FileStamp:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return FileStamp(size=path.stat().st_size, sha256=digest)


def open_bundle(folder: Path) -> Bundle:
    manifest = read_manifest(folder)
    files: dict[str, Bytes] = {}
    problems = list(_read_files(folder, manifest, into=files))
    for head in manifest.alignment_heads:
        if head.layer >= manifest.dimensions.layers or head.head >= manifest.dimensions.heads:
            problems.append(f"the model has no head {head.head} in layer {head.layer}")
    if problems:
        raise _damaged(folder, "; ".join(problems))
    return Bundle(folder, manifest, files)


def write_manifest(folder: Path, manifest: Manifest) -> None:
    """Write it atomically, since other processes may be reading it. Call it under `locked`."""
    with replacing(folder / MANIFEST, sole_writer=True) as partial:
        partial.write_bytes(manifest.model_dump_json(indent=1, by_alias=True).encode())


@contextmanager
def locked(destination: Path) -> Iterator[None]:
    """Keep other processes from writing the same bundle."""
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        with exclusive(destination.with_name(f".{destination.name}.lock")):
            yield
    except OSError as error:
        raise ModelError(f"cannot write the bundle {destination}: {error}") from error


@contextmanager
def staged(destination: Path) -> Iterator[Path]:
    """Yield a hidden folder that becomes `destination` on success. Call it under `locked`."""
    if destination.exists() and not _replaceable(destination):
        raise ModelError(f"{destination} holds something other than a bundle: name a new folder")
    with replacing(destination, sole_writer=True) as partial:
        partial.mkdir()
        yield partial


def _replaceable(folder: Path) -> bool:
    """Whether the folder is empty or holds a bundle's own files alone."""
    if not folder.is_dir():
        return False
    own = {MANIFEST, WEIGHTS, *(f"{graph}.onnx" for graph in GRAPHS + FIXED_GRAPHS)}
    present = {path.name for path in folder.iterdir()}
    try:
        own |= set(read_manifest(folder).files)
    except ModelError:
        return not present
    return present <= own


def _damaged(folder: Path, cause: str) -> ModelError:
    return ModelError(f"the bundle {folder} is damaged ({cause}): delete it and export it again")


def read_manifest(folder: Path) -> Manifest:
    try:
        fields = json.loads((folder / MANIFEST).read_bytes())
    except OSError as error:
        raise _damaged(folder, f"{MANIFEST}: {error.strerror}") from error
    except ValueError as error:
        raise _damaged(folder, f"{MANIFEST} is not JSON") from error
    version = fields.get("format_version") if isinstance(fields, dict) else None
    if not isinstance(version, int) or version < 1:
        raise _damaged(folder, f"{MANIFEST} has no valid format_version")
    if version > FORMAT_VERSION:
        raise ModelError(
            f"the bundle {folder} has format version {version}, newer than version "
            f"{FORMAT_VERSION} that this Crossgaze reads: upgrade Crossgaze"
        )
    try:
        return Manifest.model_validate(fields)
    except ValidationError as error:
        raise _damaged(folder, f"{MANIFEST}: {describe_faults(error.errors())}") from error


def _read_files(folder: Path, manifest: Manifest, into: dict[str, Bytes]) -> Iterator[str]:
    """Read the bundle's files `into` a dictionary, and yield what is wrong with them."""
    needed = {WEIGHTS, *(f"{graph}.onnx" for graph in GRAPHS)}
    for vocabulary in (manifest.model.source_vocabulary, manifest.model.target_vocabulary):
        needed |= {vocabulary.tokenizer, vocabulary.ids or vocabulary.tokenizer}
    for name in sorted(needed | set(manifest.files)):
        if name not in manifest.files or Path(name).name != name:
            yield f"{name} is not listed as a file of the bundle"
            continue
        try:
            content = into[name] = _read_aligned(folder / name)
            if hashlib.sha256(content.data).hexdigest() != manifest.files[name].sha256:
                yield f"{name} does not match its checksum"
        except FileNotFoundError:
            yield f"{name} is missing"
        except OSError as error:
            yield f"{name}: {error.strerror}"


def _read_aligned(path: Path) -> Bytes:
    """The file is not memory-mapped, since overwriting it could then crash the process."""
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        room = np.empty(size + _CACHE_LINE, np.uint8)
        content = room[-room.ctypes.data % _CACHE_LINE :][:size]
        return content[: file.readinto(content.data)]
