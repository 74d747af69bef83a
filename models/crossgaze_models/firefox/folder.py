"""Find a Firefox model's files in a folder, and the languages that they name, without PyTorch."""

import gzip
import json
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from crossgaze_base.errors import ModelError, one_line
from crossgaze_models.checkpoint import CHECKPOINT

_MODEL = re.compile(r"(?!lex\b|qualityModel|pytorch_model|.*optimizer|\.).*\.(bin|npz)", re.I)
_SHORTLIST = re.compile(r"lex\b.*", re.I)
_VOCABULARY = r"(?!\.).*\.spm"
_SOURCE_VOCABULARY = re.compile(rf"(?=.*(src|source)){_VOCABULARY}", re.I)
_TARGET_VOCABULARY = re.compile(rf"(?=.*(trg|target)){_VOCABULARY}", re.I)
_SHARED_VOCABULARY = re.compile(rf"(?!.*(src|source|trg|target)){_VOCABULARY}", re.I)
_METADATA = re.compile(r"metadata\.json|model_info\.json")
_LANGUAGE = r"[a-z]{2,3}(?:_[A-Za-z]{2,4})?"
# Nearly any four letters, such as `tiny` and `base`, could be two language codes. So without a
# hyphen, one side must be English, or the rest of the name must follow Mozilla's pattern.
_PAIRS_IN_NAMES = [
    re.compile(rf"\.({_LANGUAGE})-({_LANGUAGE})\."),
    re.compile(rf"\.(en)({_LANGUAGE})\."),
    re.compile(rf"\.({_LANGUAGE})(en)\."),
    re.compile(r"^model\.(?!tiny|base|best)([a-z]{2})([a-z]{2})\.intgemm"),
]
_LFS_POINTER = b"version https://git-lfs"
_MOST_BYTES = 1 << 30  # the largest of Mozilla's models takes a quarter of this in float32


@dataclass(frozen=True)
class FirefoxFolder:
    """The paths of a Firefox model's files. Each may be gzipped, as Mozilla publishes it."""

    path: Path
    model: Path
    source_vocabulary: Path
    target_vocabulary: Path

    @staticmethod
    def of(folder: Path) -> "FirefoxFolder | None":
        """Find the files in `folder`, or return None if it holds another kind of model."""
        is_other = any((folder / name).exists() for name in ("config.json", CHECKPOINT))
        if is_other or not (model := _only(folder, _MODEL, "model")):
            return None
        shared = _only(folder, _SHARED_VOCABULARY, "vocabulary")
        source = _only(folder, _SOURCE_VOCABULARY, "source vocabulary") or shared
        target = _only(folder, _TARGET_VOCABULARY, "target vocabulary") or shared
        if not (source and target):
            lacking = "trgvocab" if source else "srcvocab" if target else "vocab"
            raise ModelError(f"{folder} has {model.name}, but lacks its {lacking}.*.spm")
        return FirefoxFolder(folder, model, source, target)

    def named_pairs(self) -> Iterator[tuple[str, str]]:
        """Yield the unchecked language pairs that the metadata and then the file names give.

        A vocabulary's name is ignored, since both directions may use one file.
        """
        for path in _matching(self.path, _METADATA):
            yield from _pairs_in_metadata(path)
        for path in (self.model, *_matching(self.path, _SHORTLIST)):
            found = (pattern.search(path.name) for pattern in _PAIRS_IN_NAMES)
            yield from ((each[1], each[2]) for each in found if each)


def read_content(path: Path) -> bytes:
    """Read a file, unpacking it if it is gzipped. Browsers unpack some but keep the .gz suffix."""
    try:
        with path.open("rb") as file:
            start = file.peek(len(_LFS_POINTER))
            if start.startswith(_LFS_POINTER):
                raise ModelError(f"{path} is a git-LFS pointer, not the file: run `git lfs pull`")
            is_gzipped = start.startswith(b"\x1f\x8b")
            content = (gzip.GzipFile(fileobj=file) if is_gzipped else file).read(_MOST_BYTES + 1)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ModelError(f"{path} is damaged ({one_line(error)}): fetch it again") from error
    except OSError as error:
        raise ModelError(f"cannot read {path}: {error.strerror}") from error
    if len(content) > _MOST_BYTES:
        raise ModelError(f"{path} holds over a gigabyte, which no file of a Firefox model does")
    return content


def _matching(folder: Path, pattern: re.Pattern[str]) -> list[Path]:
    """The files whose names match. If one is there both gzipped and plain, take the plain one."""
    try:
        paths = sorted((path for path in folder.iterdir() if path.is_file()), reverse=True)
    except OSError as error:
        raise ModelError(f"cannot read {folder}: {error.strerror}") from error
    by_name = {path.name.removesuffix(".gz"): path for path in paths}
    return sorted(path for name, path in by_name.items() if pattern.fullmatch(name))


def _only(folder: Path, pattern: re.Pattern[str], what: str) -> Path | None:
    if len(paths := _matching(folder, pattern)) > 1:
        raise ModelError(
            f"{folder} holds more than one {what} ({paths[0].name}, {paths[1].name}): "
            "give each model a folder of its own"
        )
    return paths[0] if paths else None


def _pairs_in_metadata(path: Path) -> Iterator[tuple[str, str]]:
    """Yield the pairs named in Mozilla's metadata.json, or translateLocally's model_info.json."""
    try:
        fields = json.loads(read_content(path))
    except ValueError as error:
        raise ModelError(f"{path} is not JSON: {error}") from error
    if not isinstance(fields, dict):
        return
    source, target = fields.get("sourceLanguage"), fields.get("targetLanguage")
    if isinstance(source, str) and isinstance(target, str):
        yield source, target
    if short := re.match(rf"({_LANGUAGE})-({_LANGUAGE})\b", str(fields.get("shortName"))):
        yield short[1], short[2]
