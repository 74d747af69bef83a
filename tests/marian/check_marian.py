"""Hold Firefox's models in float32 to Marian: the two real ones, and random ones of each shape."""

import argparse
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from sentencepiece import SentencePieceProcessor

from benchmarks.support.common import evenly_spaced, read_lines
from crossgaze import Translator
from crossgaze.catalog.calibration.alignment_heads import shipped_text
from crossgaze_models.firefox.folder import FirefoxFolder
from crossgaze_models.firefox.student import MAX_LENGTH
from crossgaze_models.firefox.weights import MarianWeights
from tests.support.firefox_models import SIZES, tiny_firefox
from tests.support.real_firefox import real_firefox

_SENTENCES = 100
_LEAST_SHARE = 0.99
_LENGTH_FACTOR = 3


def marians(python, folder, sentences, scratch):
    """pymarian cannot read intgemm8, so it gets the same weights as floats."""
    files = FirefoxFolder.of(folder)
    (scratch / "model.npz").write_bytes(MarianWeights.read(files.model).as_npz())
    shutil.copy(files.source_vocabulary, scratch / "source.spm")
    shutil.copy(files.target_vocabulary, scratch / "target.spm")
    flags = "--models model.npz --vocabs source.spm target.spm --beam-size 1 --mini-batch 1"
    flags += f" --max-length-factor {_LENGTH_FACTOR} --cpu-threads 1 --quiet --quiet-translation"
    done = subprocess.run(
        [python.absolute(), Path(__file__).with_name("run_marian.py"), flags],
        input=json.dumps(sentences),
        stdout=subprocess.PIPE,
        cwd=scratch,
        text=True,
        check=True,
    )
    return json.loads(done.stdout)


def ours(folder, sentences):
    """With Marian's limit on the length, which a random model may reach."""
    pieces = SentencePieceProcessor(model_file=str(FirefoxFolder.of(folder).source_vocabulary))
    with Translator(folder, device="cpu", precision="float32") as translator:
        source, target = translator.pairs[0]
        fields = {"source": source, "target": target, "raw": True}
        limits = [min(_LENGTH_FACTOR * (len(pieces.encode(s)) + 1), MAX_LENGTH) for s in sentences]
        return [
            translator.translate(sentence, max_tokens=limit, **fields).text
            for sentence, limit in zip(sentences, limits, strict=True)
        ]


def _plain(text):
    """A random model writes broken UTF-8, for which decoders give more U+FFFD or fewer."""
    return re.sub("\ufffd+", "\ufffd", text)


def agrees(name, python, folder, sentences, scratch):
    found, expected = ours(folder, sentences), marians(python, folder, sentences, scratch)
    differing = [(a, b) for a, b in zip(found, expected, strict=True) if _plain(a) != _plain(b)]
    same, different_texts = len(found) - len(differing), len(set(found))
    print(f"{name}: {same} of {len(found)} the same; {different_texts} different texts")
    for a, b in differing[:3]:
        print(f"  Crossgaze: {a!r}\n  Marian:    {b!r}")
    # A model that ignored its source would agree with a broken encoder too.
    return same >= _LEAST_SHARE * len(found) and 2 * different_texts > len(found)


def main():
    parser = argparse.ArgumentParser(prog="make check-marian", description=__doc__)
    parser.add_argument("--marian-python", type=Path, required=True)
    parser.add_argument("--english", type=Path, help="a sentence a line; default: our own")
    parser.add_argument("--portuguese", type=Path, help="the same")
    arguments = parser.parse_args()
    texts = {
        language: evenly_spaced(read_lines(path), _SENTENCES) if path else shipped_text(language)
        for language, path in (("en", arguments.english), ("pt", arguments.portuguese))
    }
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        os.environ["CROSSGAZE_CACHE"] = str(scratch / "cache")
        models = {f"real {pair}": (each, texts[pair[:2]]) for pair, each in real_firefox().items()}
        for label, size in SIZES.items():
            for split in (False, True):
                title = f"random {label}{', split vocabularies' * split}"
                folder = tiny_firefox(scratch / f"{label}-{split}", size=size, split=split)
                models[title] = folder, shipped_text("en")
        outcomes = [
            agrees(title, arguments.marian_python, *each, scratch) for title, each in models.items()
        ]
    raise SystemExit(0 if all(outcomes) else "Crossgaze and Marian disagree")


if __name__ == "__main__":
    main()
