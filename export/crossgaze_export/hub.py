"""Fetch a checkpoint from the Hugging Face hub: only the files that a reader needs."""

from fnmatch import fnmatch
from pathlib import Path

from huggingface_hub import HfApi, hf_hub_download, snapshot_download

from crossgaze_export.readers.exportable import read_json
from crossgaze_export.readers.families import check_architecture
from crossgaze_models.base_errors import ModelError

_SMALL_FILES = ["*.json", "*.spm", "spiece.model", "README.md"]


def find_downloaded(name: str) -> Path | None:
    """The hub client's own copy of the checkpoint, if it has one with weights."""
    try:
        config = hf_hub_download(name, "config.json", local_files_only=True)
    except (OSError, ValueError):
        return None
    folder = Path(config).parent
    return folder if any(folder.glob("*.safetensors")) or any(folder.glob("*.bin")) else None


def download(name: str) -> Path:
    """The checkpoint's folder, whose name is its revision."""
    try:
        about = HfApi().model_info(name, timeout=30)
        files = [each.rfilename for each in about.siblings or [] if "/" not in each.rfilename]
        # Refuse another architecture before fetching gigabytes of it.
        config = hf_hub_download(name, "config.json", revision=about.sha)
        check_architecture(read_json(Path(config)), name)
        safe = any(fnmatch(each, "model*.safetensors") for each in files)
        patterns = [*_SMALL_FILES, "model*.safetensors" if safe else "pytorch_model*.bin"]
        wanted = [each for each in files if any(fnmatch(each, pattern) for pattern in patterns)]
        return Path(snapshot_download(name, revision=about.sha, allow_patterns=wanted))
    except ModelError:
        raise
    except Exception as error:  # the client's errors share no base class across its versions
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise ModelError(
            f"{name} is no local folder, and its download from Hugging Face failed: {cause}"
        ) from error
