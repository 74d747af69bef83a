"""The weights of a Hugging Face checkpoint folder, as float32 arrays read on demand."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  (registers bfloat16 with NumPy, where safetensors looks it up)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from crossgaze_base.errors import ModelError, one_line
from crossgaze_export.readers.torch_file import TensorLoader, index_torch_file

_LFS_POINTER = b"version https://git-lfs"

_Indexer = Callable[[Path], dict[str, TensorLoader]]
_Tensors = dict[str, tuple[Path, TensorLoader]]


def load_weights(folder: Path) -> "Weights":
    """Opens the folder's safetensors or PyTorch weights, whole or in shards.

    Each look-up reads a fresh, contiguous array. A missing name raises `ModelError`.
    """
    formats: dict[str, _Indexer] = {
        "model.safetensors": _index_safetensors,
        "pytorch_model.bin": index_torch_file,
    }
    for name, indexer in formats.items():
        if (whole := folder / name).exists():
            return Weights(folder, _index_file(whole, indexer))
        if (shard_list := folder / f"{name}.index.json").exists():
            return Weights(folder, _index_shards(shard_list, indexer))
    raise ModelError(f"{folder} has no weights: expected {' or '.join(formats)}")


@dataclass(frozen=True)
class Weights:
    """A checkpoint's tensors by name. Each is read from its file when it is asked for."""

    folder: Path
    tensors: _Tensors

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        path, load = self.tensors[self._present(name)]
        with _reading(path):
            return load().astype(np.float32, copy=False)

    def later(self, name: str) -> Callable[[], NDArray[np.float32]]:
        return partial(self.__getitem__, self._present(name))

    def first(self, *names: str) -> NDArray[np.float32]:
        """Tied tensors are saved under any one of their names."""
        return self[next((name for name in names if name in self.tensors), names[0])]

    def get(self, name: str, default: NDArray[np.float32]) -> NDArray[np.float32]:
        return self[name] if name in self.tensors else default

    def _present(self, name: str) -> str:
        if name not in self.tensors:
            raise ModelError(f"the weights in {self.folder} have no tensor {name!r}")
        return name


def _index_file(path: Path, indexer: _Indexer) -> _Tensors:
    with _reading(path):
        with path.open("rb") as file:
            if file.read(len(_LFS_POINTER)) == _LFS_POINTER:
                raise ModelError(f"{path} is a git-LFS pointer, not weights: run `git lfs pull`")
        return {name: (path, load) for name, load in indexer(path).items()}


def _index_shards(shard_list: Path, indexer: _Indexer) -> _Tensors:
    with _reading(shard_list):
        shards = sorted(set(json.loads(shard_list.read_bytes())["weight_map"].values()))
    tensors: _Tensors = {}
    for shard in shards:
        if not isinstance(shard, str) or Path(shard).name != shard:
            raise ModelError(f"{shard_list} lists {shard!r}, which is not a file name")
        if not (path := shard_list.parent / shard).is_file():
            raise ModelError(f"{path} is missing, though {shard_list.name} lists it")
        tensors |= _index_file(path, indexer)
    return tensors


def _index_safetensors(path: Path) -> dict[str, TensorLoader]:
    with safe_open(path, framework="numpy") as file:
        names = file.keys()
    return {name: partial(_read_safetensor, path, name) for name in names}


def _read_safetensor(path: Path, name: str) -> NDArray[Any]:
    # Opened for each tensor, so that the pages already read do not stay in resident memory.
    with safe_open(path, framework="numpy") as file:
        tensor: NDArray[Any] = file.get_tensor(name)
    return tensor


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    """Turns a parser's failure into one line. A damaged pickle can raise any exception."""
    try:
        yield
    except ModelError:
        raise
    except OSError as error:
        raise ModelError(f"{path} cannot be read: {error.strerror or error}") from error
    except Exception as error:
        cause = one_line(error)
        raise ModelError(f"{path} is damaged or unsupported: {cause}") from error
