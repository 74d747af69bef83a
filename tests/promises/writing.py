"""Have the code at hand write what its users would store: bundles, training folders, a cache."""

import json
import os
import shutil
import subprocess

from sentencepiece.sentencepiece_model_pb2 import ModelProto

from tests.promises.pinned import HUB_MODEL, read_metrics, train_arguments
from tests.support.server import COMMAND

_EPOCHS = 8
_RECIPE = f"""\
[model]
architecture = "luong"
width = 16
layers = 1
dropout = 0.0
max_length = 16

[tokenizer]
source_size = 40
target_size = 40

[training]
epochs = {_EPOCHS}
learning_rate = 0.03
warmup_updates = 10
precision = "float32"
average_last = 3
checkpoint_seconds = 0
"""
_REVISION = "0123456789abcdef0123456789abcdef01234567"


def write_training(release, train_pairs, dev_pairs):
    folder = release / "training"
    folder.mkdir()
    (folder / "recipe.toml").write_text(_RECIPE, encoding="utf-8")
    for name, pairs in {"train": train_pairs, "dev": dev_pairs}.items():
        lines = "".join(f"{source}\t{target}\n" for source, target in pairs)
        (folder / f"{name}.tsv").write_text(lines, encoding="utf-8")
    _run(*train_arguments(release, folder / "finished"))
    _train_until_killed(release, folder / "unfinished")


def write_bundles(release, t5, marian):
    exports = [
        *(("t5", t5, precision) for precision in ("float32", "int8", "float16")),
        ("marian", marian, "int8"),
        ("luong", release / "training" / "finished", "float32"),
    ]
    for name, checkpoint, precision in exports:
        bundle = release / "bundles" / f"{name}-{precision}"
        _run("export", checkpoint, "--precision", precision, "--output", bundle)


def write_cache(release, checkpoint, scratch):
    """The checkpoint poses as one that the hub's client has downloaded."""
    repository = scratch / "hub" / f"models--{HUB_MODEL.replace('/', '--')}"
    shutil.copytree(checkpoint, repository / "snapshots" / _REVISION)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(_REVISION, encoding="utf-8")
    env = {"HF_HUB_CACHE": str(repository.parent), "CROSSGAZE_CACHE": str(release / "cache")}
    _run("models", "--model", HUB_MODEL, "--offline", env=env)


def shrink_tokenizers(checkpoint):
    """Their tables of Unicode normalisation would be most of a release's size."""
    for path in checkpoint.glob("*.spm"):
        model = ModelProto.FromString(path.read_bytes())
        model.normalizer_spec.ClearField("precompiled_charsmap")
        path.write_bytes(model.SerializeToString())
    for path in checkpoint.glob("tokenizer.json"):
        tokenizer = json.loads(path.read_bytes()) | {"normalizer": {"type": "NFKC"}}
        path.write_text(json.dumps(tokenizer, ensure_ascii=False), encoding="utf-8")
    return checkpoint


def _train_until_killed(release, output):
    """Dies in the last epoch but one, so that the final average needs a stored epoch."""
    command = [*COMMAND, *train_arguments(release, output)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as process:
        for start in (f"Epoch {_EPOCHS - 2}:", "Update "):
            next(line for line in process.stderr if line.startswith(start))
        process.kill()
    if len(read_metrics(output)) != _EPOCHS - 2:
        raise SystemExit("the run was killed too late; try again")


def _run(*arguments, env=None):
    subprocess.run([*COMMAND, *arguments], env=os.environ | (env or {}), check=True)
