"""Keep what this code writes for users in releases/NAME: python -m tests.promises.pin NAME"""

import argparse
import logging
import os
import shutil
import tempfile
from pathlib import Path

from crossgaze import Translator
from tests.promises import writing
from tests.promises.outputs import SEARCH, outputs_of
from tests.promises.pinned import HOME, HUB_MODEL, is_exported, precision_for, write_facts


def pin(release, scratch):
    # Imported here, because torch and the hub's client read the environment on import.
    from tests.models.tiny import ARCHITECTURES, number_pairs, tiny_checkpoint
    from tests.support.checkpoints import SENTENCES, tiny_marian, tiny_t5

    t5 = writing.shrink_tokenizers(tiny_t5(scratch / "t5"))
    marian = writing.shrink_tokenizers(tiny_marian(scratch / "marian"))
    writing.write_training(release, number_pairs(200), number_pairs(12, seed=1))
    writing.write_bundles(release, t5, marian)
    writing.write_cache(release, t5, scratch)
    # The names of the weights are part of the format, and differ with the architecture.
    for name in ARCHITECTURES:
        (release / "checkpoints" / name).mkdir(parents=True)
        tiny_checkpoint(name).save(release / "checkpoints" / name / "checkpoint.safetensors")

    prose = SENTENCES, ["Tom chases Jerry.", "Tom jagt Jerry."]
    short = [text for text, _ in number_pairs(30, seed=2) if 6 < len(text) < 15]  # never split
    numbers = short, ["one two five", "eins zwei fünf"]
    outputs = {}
    for folder in [
        *release.glob("bundles/[!.]*"),
        *release.glob("checkpoints/*"),
        release / "training" / "finished",
    ]:
        inputs = prose if folder.name.startswith(("t5", "marian")) else numbers
        name = folder.relative_to(release).as_posix()
        outputs[name] = _record(name, folder, *inputs)
    os.environ["CROSSGAZE_CACHE"] = str(release / "cache")
    outputs["cache"] = _record("cache", HUB_MODEL, *prose)
    os.environ["CROSSGAZE_CACHE"] = str(scratch / "cache")
    write_facts(release / "outputs.json", outputs)


def _record(name, model, texts, pair):
    """Searches with the text whose best translation leads by most."""
    with Translator(model, precision=precision_for(name), threads=1, offline=True) as translator:

        def lead(text):
            result = translator.translate(text, n_best=2, **SEARCH)
            [sentence] = result.sentences
            return sentence.score - sentence.alternatives[0].score if result.text else 0

        given = {
            "text": max(texts, key=lead),
            "pair": pair,
            "stores_alignment_heads": is_exported(name),
        }
        return {
            "given": given,
            "lead": round(lead(given["text"]), 4),
            **outputs_of(translator, given),
        }


def _refuse_local_paths(release, scratch):
    local = [os.fsencode(each) for each in (scratch, Path(__file__).parents[2], f"{Path.home()}/")]
    for path in release.rglob("*"):
        if path.is_file() and any(each in path.read_bytes() for each in local):
            raise SystemExit(f"{path.relative_to(release)} holds a path of this machine")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="the release's version or commit")
    destination = HOME / parser.parse_args().name
    if destination.exists():
        parser.error(f"{destination.name} is pinned already, and a release never changes")
    logging.basicConfig()  # before a command that runs in this process binds it to a capture
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for name in [name for name in os.environ if name.startswith("CROSSGAZE_")]:
            del os.environ[name]
        os.environ.update(
            CROSSGAZE_CACHE=str(scratch / "cache"),
            CROSSGAZE_DEVICE="cpu",
            HF_HUB_OFFLINE="1",
            OMP_NUM_THREADS="1",
        )
        release = scratch / "release"
        release.mkdir()
        pin(release, scratch)
        _refuse_local_paths(release, scratch)
        shutil.copytree(release, destination)


if __name__ == "__main__":
    main()
