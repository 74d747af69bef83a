"""Read and write Marian's model files, `.bin` and `.npz`, without PyTorch."""

import io
import math
import struct
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from numpy.typing import NDArray

from crossgaze_base.errors import ModelError, one_line
from crossgaze_models.firefox.folder import read_content

Floats = NDArray[np.float32]

_SETTINGS = "special:model.yml"
_BINARY_VERSION = 1
_PLAIN_TYPES = {0x101: "i1", 0x402: "<f2", 0x404: "<f4"}
_INTGEMM8 = 0x4101
# Bergamot's fixed scales for activations are skipped, since we compute a scale for each row.
_UNUSED_SUFFIX = "_QuantMultA"


@dataclass(frozen=True)
class MarianWeights:
    """A model file's content, in Marian's names and shapes: matrices [in, out], vectors [1, n]."""

    settings: dict[str, Any]
    tensors: dict[str, Floats]

    @staticmethod
    def read(path: Path) -> "MarianWeights":
        content = read_content(path)
        try:
            items = dict(_npz_items(content) if content[:2] == b"PK" else _binary_items(content))
            if _SETTINGS not in items:
                raise ValueError(f"it has no {_SETTINGS}")
            settings = yaml.safe_load(items.pop(_SETTINGS).tobytes().rstrip(b"\0"))
            if not isinstance(settings, dict):
                raise ValueError(f"its {_SETTINGS} holds no settings")
            tensors = {name: each.astype(np.float32, copy=False) for name, each in items.items()}
        except (ValueError, EOFError, zipfile.BadZipFile, zlib.error, yaml.YAMLError) as error:
            cause = one_line(error)
            raise ModelError(f"{path} is damaged, or no Marian model: {cause}") from error
        return MarianWeights(settings, tensors)

    def as_npz(self) -> bytes:
        """Write an .npz file. Marian itself can read it, since every array is row-major."""
        settings = np.frombuffer(yaml.safe_dump(self.settings).encode() + b"\0", np.int8)
        items: dict[str, Any] = {name: np.ascontiguousarray(t) for name, t in self.tensors.items()}
        items[_SETTINGS] = settings
        np.savez(file := io.BytesIO(), **items)
        return file.getvalue()


def _npz_items(content: bytes) -> Iterator[tuple[str, NDArray[Any]]]:
    with np.load(io.BytesIO(content), allow_pickle=False) as archive:
        yield from ((name, np.asarray(archive[name])) for name in archive.files)


class _Cursor:
    def __init__(self, content: bytes) -> None:
        self._rest = memoryview(content)

    def take(self, size: int) -> memoryview:
        if size > len(self._rest):
            raise ValueError("it ends too early")
        taken, self._rest = self._rest[:size], self._rest[size:]
        return taken

    def numbers(self, code: str, count: int) -> tuple[int, ...]:
        taken = self.take(count * struct.calcsize(code))
        return struct.unpack(f"<{count}{code}", taken)


def _binary_items(content: bytes) -> Iterator[tuple[str, NDArray[Any]]]:
    """The file lists all headers, then all names, all shapes, some padding and all data."""
    cursor = _Cursor(content)
    version, count = cursor.numbers("Q", 2)
    if version != _BINARY_VERSION:
        raise ValueError("it does not begin as Marian's binary format does")
    headers = list(struct.iter_unpack("<4Q", cursor.take(32 * count)))
    names = [bytes(cursor.take(length)).rstrip(b"\0").decode() for length, *_ in headers]
    shapes = [cursor.numbers("I", rank) for _, _, rank, _ in headers]
    cursor.take(*cursor.numbers("Q", 1))
    for name, shape, (_, kind, _, size) in zip(names, shapes, headers, strict=True):
        data = _Cursor(bytes(cursor.take(size)))
        if not name.endswith(_UNUSED_SUFFIX):
            yield name, _tensor(name, kind, shape, data)


def _tensor(name: str, kind: int, shape: tuple[int, ...], data: _Cursor) -> NDArray[Any]:
    count = math.prod(shape)
    if kind in _PLAIN_TYPES:
        dtype = np.dtype(_PLAIN_TYPES[kind])
        return np.frombuffer(data.take(count * dtype.itemsize), dtype).reshape(shape)
    if kind != _INTGEMM8:
        raise ValueError(f"{name} has the type {kind:#x}, and only intgemm8 and floats are read")
    levels = np.frombuffer(data.take(count), np.int8)
    [multiplier] = np.frombuffer(data.take(4), "<f4")
    if not multiplier > 0:
        raise ValueError(f"{name} has the multiplier {multiplier}")
    # A matrix is stored transposed, though its shape does not say so. Embeddings are not.
    matrix = levels.reshape(shape) if "Wemb" in name else levels.reshape(shape[::-1]).T
    return np.asarray(matrix / multiplier)
