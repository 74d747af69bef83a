"""Reads the tensors of a `torch.save` file without torch and without running its pickle's code.

The pickle only describes tensors, as strided views of flat storages. The storages' bytes are
members of a zip archive or, in the older plain format, follow the pickle.
"""

import io
import pickle
import zipfile
from collections import OrderedDict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

TensorLoader = Callable[[], NDArray[Any]]

_ZIP_MAGIC = b"PK\x03\x04"
_PLAIN_MAGIC = 0x1950A86A20F9469CFC6C
_COUNT_BYTES = 8  # the element count in front of each storage in the plain format

_STORAGE_TYPES: dict[str, np.dtype[Any]] = {
    "DoubleStorage": np.dtype("<f8"),
    "FloatStorage": np.dtype("<f4"),
    "HalfStorage": np.dtype("<f2"),
    "BFloat16Storage": np.dtype(ml_dtypes.bfloat16),
    "LongStorage": np.dtype("<i8"),
    "IntStorage": np.dtype("<i4"),
    "ShortStorage": np.dtype("<i2"),
    "CharStorage": np.dtype("i1"),
    "ByteStorage": np.dtype("u1"),
    "BoolStorage": np.dtype("?"),
}


class _Storage(NamedTuple):
    key: str
    dtype: np.dtype[Any]
    length: int

    @property
    def nbytes(self) -> int:
        return self.length * self.dtype.itemsize


class _View(NamedTuple):
    """A tensor's place in its storage, counted in elements."""

    storage: _Storage
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    def fits(self) -> bool:
        numbers = (self.offset, *self.shape, *self.strides)
        if len(self.shape) != len(self.strides) or not all(map(_is_count, numbers)):
            return False
        reach = sum((size - 1) * step for size, step in zip(self.shape, self.strides, strict=True))
        return 0 in self.shape or self.offset + reach < self.storage.length


class _TensorUnpickler(pickle.Unpickler):
    """Resolves the few names that a state dict needs, to inert stand-ins, and refuses the rest."""

    def __init__(self, file: BinaryIO) -> None:
        super().__init__(file)
        self.storages: dict[str, _Storage] = {}

    def find_class(self, module: str, name: str) -> Any:
        match module, name:
            case "collections", "OrderedDict":
                return OrderedDict
            case "torch._utils", "_rebuild_tensor" | "_rebuild_tensor_v2":
                return lambda storage, offset, shape, strides, *_: _View(
                    storage, offset, tuple(shape), tuple(strides)
                )
            case "torch._utils", "_rebuild_parameter":
                return lambda view, *_: view
            case "torch", _ if name in _STORAGE_TYPES:
                return name
        raise ValueError(f"it holds a {module}.{name}, and only plain tensors are unpickled")

    def persistent_load(self, pid: Any) -> _Storage:
        match pid:
            case ("storage", str(type_name), str(key), _device, length, *view_of) if (
                type_name in _STORAGE_TYPES and _is_count(length) and not any(view_of)
            ):
                storage = _Storage(key, _STORAGE_TYPES[type_name], length)
                return self.storages.setdefault(key, storage)
        raise ValueError("it describes a storage of an unknown kind")


def index_torch_file(path: Path) -> dict[str, TensorLoader]:
    """Checks the file's layout and returns, for each tensor, a function that reads it.

    Damage surfaces as whatever pickle or zipfile raise, which can be any exception.
    """
    with path.open("rb") as file:
        is_zip = file.read(len(_ZIP_MAGIC)) == _ZIP_MAGIC
    state, read_storage = _index_zip(path) if is_zip else _index_plain(path)
    if not isinstance(state, dict):
        raise ValueError("it is not a dictionary of tensors")
    for name, view in state.items():
        if not (isinstance(view, _View) and isinstance(view.storage, _Storage)):
            raise ValueError(f"its entry {name!r} is not a tensor")
        if not view.fits():
            raise ValueError(f"the tensor {name!r} reaches outside its storage")
    return {name: partial(_read_view, view, read_storage) for name, view in state.items()}


def _index_zip(path: Path) -> tuple[object, Callable[[_Storage], bytes]]:
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        root = names[0].partition("/")[0]
        if f"{root}/byteorder" in names and archive.read(f"{root}/byteorder") != b"little":
            raise ValueError("it was saved on a big-endian machine")
        unpickler = _TensorUnpickler(io.BytesIO(archive.read(f"{root}/data.pkl")))
        state = unpickler.load()
        for key, storage in unpickler.storages.items():
            if archive.getinfo(f"{root}/data/{key}").file_size != storage.nbytes:
                raise ValueError(f"storage {key} has the wrong size")

    def read_storage(storage: _Storage) -> bytes:
        with zipfile.ZipFile(path) as archive:
            return archive.read(f"{root}/data/{storage.key}")

    return state, read_storage


def _index_plain(path: Path) -> tuple[object, Callable[[_Storage], bytes]]:
    starts: dict[str, int] = {}
    with path.open("rb") as file:
        if _TensorUnpickler(file).load() != _PLAIN_MAGIC:
            raise ValueError("it is not a PyTorch file")
        _protocol_version = _TensorUnpickler(file).load()
        if not _TensorUnpickler(file).load()["little_endian"]:
            raise ValueError("it was saved on a big-endian machine")
        unpickler = _TensorUnpickler(file)
        state = unpickler.load()
        for key in _TensorUnpickler(file).load():
            storage = unpickler.storages[key]
            starts[key] = file.tell() + _COUNT_BYTES
            count = int.from_bytes(file.read(_COUNT_BYTES), "little")
            if file.seek(starts[key] + storage.nbytes) > path.stat().st_size:
                raise ValueError("it is cut short")
            if count != storage.length:
                raise ValueError(f"storage {key} has the wrong size")
    if starts.keys() != unpickler.storages.keys():
        raise ValueError("a storage is missing")

    def read_storage(storage: _Storage) -> bytes:
        with path.open("rb") as file:
            file.seek(starts[storage.key])
            return file.read(storage.nbytes)

    return state, read_storage


def _read_view(view: _View, read_storage: Callable[[_Storage], bytes]) -> NDArray[Any]:
    dtype = view.storage.dtype
    # `count` makes a short read an error: as_strided itself checks no bounds.
    flat = np.frombuffer(read_storage(view.storage), dtype, count=view.storage.length)
    strides = [step * dtype.itemsize for step in view.strides]
    # as_strided goes through the array interface, which cannot name bfloat16.
    bits = flat[view.offset :].view(f"u{dtype.itemsize}")
    return np.lib.stride_tricks.as_strided(bits, view.shape, strides).view(dtype).copy()


def _is_count(number: object) -> bool:
    return isinstance(number, int) and number >= 0
