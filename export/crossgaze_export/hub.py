"""Fetch a checkpoint from the Hugging Face hub: only the files that a reader needs."""

from fnmatch import fnmatch
from pathlib import Path

from huggingface_hub import HfApi, constants, hf_hub_download, snapshot_download
from huggingface_hub.errors import GatedRepoError, RepositoryNotFoundError, RevisionNotFoundError

from crossgaze_export.readers.exportable import read_json
from crossgaze_export.readers.families import check_architecture
from crossgaze_models.base_errors import ModelError

_SMALL_FILES = [
    "*.json",
    "*.spm",
    "spiece.model",
    "sentencepiece*.model",
    "merges.txt",
    "README.md",
]


def find_downloaded(name: str, revision: str | None = None) -> Path | None:
    """The hub client's own copy of the checkpoint, if it has one with weights."""
    try:
        found = hf_hub_download(name, "config.json", revision=revision, local_files_only=True)
        configs = [Path(found)]
    except (OSError, ValueError):  # a download by commit leaves no note of which one is `main`
        home = Path(constants.HF_HUB_CACHE, f"models--{name.replace('/', '--')}", "snapshots")
        configs = [] if revision else list(home.glob("*/config.json"))
    folders = [each.parent for each in configs]
    whole = [each for each in folders if any(each.glob("*.safetensors")) or any(each.glob("*.bin"))]
    return max(whole, key=lambda each: each.stat().st_mtime, default=None)


def download(name: str, revision: str | None = None) -> Path:
    """The checkpoint's folder, whose name is its commit."""
    try:
        about = HfApi().model_info(name, revision=revision, timeout=30)
        files = [each.rfilename for each in about.siblings or [] if "/" not in each.rfilename]
        # Refuse another architecture before fetching gigabytes of it.
        config = hf_hub_download(name, "config.json", revision=about.sha)
        check_architecture(read_json(Path(config)), name)
        safe = any(fnmatch(each, "model*.safetensors") for each in files)
        patterns = [*_SMALL_FILES, "model*.safetensors" if safe else "pytorch_model*.bin"]
        wanted = [each for each in files if any(fnmatch(each, pattern) for pattern in patterns)]
        return Path(snapshot_download(name, revision=revision, allow_patterns=wanted))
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
