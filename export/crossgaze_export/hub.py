"""Fetch a checkpoint from the Hugging Face hub: only the files that a reader needs."""

from collections.abc import Iterable
from fnmatch import fnmatch
from pathlib import Path

from huggingface_hub import HfApi, constants, hf_hub_download, snapshot_download
from huggingface_hub.errors import GatedRepoError, RepositoryNotFoundError, RevisionNotFoundError

from crossgaze_base.errors import ModelError
from crossgaze_export.readers.exportable import read_json
from crossgaze_export.readers.families import check_architecture

_SMALL_FILES = "*.json", "*.spm", "spiece.model", "sentencepiece*.model", "merges.txt", "README.md"
_WEIGHTS = ("model.safetensors", "pytorch_model.bin")
# A checkpoint needs all the files of any one set.
_TOKENIZERS: dict[str, list[tuple[str, ...]]] = {
    "marian": [("source.spm", "target.spm", "vocab.json")],
    "t5": [("tokenizer.json",), ("spiece.model",)],
    "m2m_100": [("tokenizer.json",), ("sentencepiece.bpe.model",)],
    "mbart": [("tokenizer.json",), ("sentencepiece.bpe.model",)],
    "bart": [("tokenizer.json",), ("vocab.json", "merges.txt")],
}


def find_downloaded(name: str, revision: str | None = None) -> Path | None:
    """Return the hub client's cached copy of the checkpoint, if it has all that a reader needs."""
    try:
        found = hf_hub_download(name, "config.json", revision=revision, local_files_only=True)
        configs = [Path(found)]
    except (OSError, ValueError):  # a download by commit leaves no note of which one is `main`
        configs = [] if revision else list(_snapshots(name).glob("*/config.json"))
    whole = [each.parent for each in configs if _is_whole(each.parent)]
    return max(whole, key=lambda each: each.stat().st_mtime, default=None)


def _snapshots(name: str) -> Path:
    return Path(constants.HF_HUB_CACHE, f"models--{name.replace('/', '--')}", "snapshots")


def _is_whole(folder: Path) -> bool:
    """A download that failed halfway leaves the files that it had finished."""
    try:
        family = str(read_json(folder / "config.json").get("model_type"))
        needs = _TOKENIZERS.get(family, [()])
        if family == "m2m_100" and (settings := folder / "tokenizer_config.json").is_file():
            is_m2m = read_json(settings).get("tokenizer_class") == "M2M100Tokenizer"
            needs = [("sentencepiece.bpe.model", "vocab.json")] if is_m2m else needs
        return _has_weights(folder) and any(_has_all(folder, each) for each in needs)
    except ModelError:
        return False


def _has_weights(folder: Path) -> bool:
    for name in _WEIGHTS:
        if (folder / name).is_file():
            return True
        if (index := folder / f"{name}.index.json").is_file():
            shards = read_json(index).get("weight_map")
            if isinstance(shards, dict) and _has_all(folder, set(map(str, shards.values()))):
                return True
    return False


def _has_all(folder: Path, names: Iterable[str]) -> bool:
    return all((folder / name).is_file() for name in names)


def obstacle(name: str, seconds: float) -> str | None:
    """Return why the model cannot be downloaded now, or None if it can."""
    try:
        HfApi().model_info(name, timeout=seconds)
    except Exception as error:  # the client's errors share no base class
        return f"the Hugging Face hub cannot be asked: {_cause(error)}"
    return None


def download(name: str, revision: str | None = None, into: Path | None = None) -> Path:
    """Download a checkpoint and return its folder, which is named after its commit.

    It goes into the cache folder `into`, unless the hub client's cache has these weights already.
    """
    try:
        about = HfApi().model_info(name, revision=revision, timeout=30)
        files = [each.rfilename for each in about.siblings or [] if "/" not in each.rfilename]
        if _has_weights(_snapshots(name) / str(about.sha)):
            into = None
        # Refuse another architecture before fetching gigabytes of it.
        config = hf_hub_download(name, "config.json", revision=about.sha, cache_dir=into)
        check_architecture(read_json(Path(config)), name)
        safe = any(fnmatch(each, "model*.safetensors") for each in files)
        patterns = [*_SMALL_FILES, "model*.safetensors" if safe else "pytorch_model*.bin"]
        wanted = [each for each in files if any(fnmatch(each, pattern) for pattern in patterns)]
        return Path(
            snapshot_download(name, revision=revision, allow_patterns=wanted, cache_dir=into)
        )
    except ModelError:
        raise
    except Exception as error:  # the client's errors share no base class across its versions
        raise ModelError(
            f"{name} is not on this machine, and its download from Hugging Face failed: "
            + _cause(error)
        ) from error


def _cause(error: Exception) -> str:
    if isinstance(error, GatedRepoError):
        return "the model is gated; accept its terms on its page, and set HF_TOKEN"
    if isinstance(error, RevisionNotFoundError):
        return "it has no such revision"
    if isinstance(error, RepositoryNotFoundError):
        return "there is no such model, nor a folder of that name; a private one needs HF_TOKEN"
    if isinstance(error, OSError) and error.errno and error.filename:
        return f"{error.strerror} ({error.filename})"
    first_line = str(error).strip().partition("\n")[0] or type(error).__name__
    said = getattr(error, "server_message", None)
    return f"{first_line} ({' '.join(said.split())})" if said else first_line
