"""The engine that tests use in the place of a model: a function rewrites each sentence's words.

Each written word attends to the source word that it came from, so the right place of every tag is
known. The vocabulary is the 256 bytes, so that any text can be read and written.
"""

import atexit
import re
import shutil
import tempfile
from functools import cache
from itertools import accumulate, count
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from crossgaze.engine.interface import Engine, Hypothesis, QueueSizes, Scored
from crossgaze_base.bundle import GRAPHS, WEIGHTS, stamp, write_manifest
from crossgaze_base.manifest import Head, Manifest

_END, _UNKNOWN = 256, 257
_WORD = re.compile(r"\s*(?:\w+|\S)")


class FakeEngine(Engine):
    """`change` is given a sentence's words, each with the space before it. It returns pairs of a
    new word and the index of the word that it stands for."""

    def __init__(self, change):
        self.change = change
        self.shown = []  # each sentence, as the model saw it
        self._numbers = count()

    def load(self, bundle, device):
        return f"fake#{next(self._numbers)}"

    def allow_threads(self, model):
        return False

    def search(self, model, beam_size, tasks, *, in_order=False):
        return ([self._translation(task)] for task in tasks)

    def score(self, model, tasks):
        """Any translation is certain, and follows its source from left to right."""
        for task in tasks:
            rows, columns = len(task.target), len(task.source)
            attention = np.eye(columns, dtype=np.float32)[np.arange(rows) * columns // rows]
            raw = dict.fromkeys(task.kinds, attention[None, None])
            yield Scored([0.0] * rows, 0.0, raw, attention if task.aligned else None)

    def queue_sizes(self):
        return QueueSizes(0, 0)

    def is_healthy(self, stuck_seconds):
        return True

    def _translation(self, task):
        self.shown.append(text := bytes(task.source[:-1]).decode())
        words = _WORD.findall(text)
        ends = list(accumulate(len(each.encode()) for each in words))
        written = self.change(words)
        ids = [*"".join(word for word, _ in written).encode(), _END]
        attention, row = np.zeros((len(ids), len(task.source)), np.float32), 0
        for word, at in written:
            rows, columns = len(word.encode()), len(words[at].lstrip().encode())
            attention[row : row + rows, ends[at] - columns : ends[at]] = 1 / columns
            row += rows
        attention[-1, -1] = 1
        own = [-1] * len(ids) if task.template else ()
        return Hypothesis(ids, [0.0] * len(ids), 0.0, False, attention, template_positions=own)


@cache
def fake_bundle(pairs):
    """The folder of a model named `fake`, which has a tokenizer and no weights."""
    home = tempfile.mkdtemp(prefix="crossgaze-fake-")
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    (folder := Path(home, "fake")).mkdir()
    _byte_tokenizer().save(str(folder / "tokenizer.json"))
    for name in (WEIGHTS, *(f"{each}.onnx" for each in GRAPHS)):
        (folder / name).touch()
    vocabulary = {"tokenizer": "tokenizer.json"}
    card = {
        "architecture": "fake",
        "directions": [{"source": a, "target": b} for a, b in pairs],
        "source_vocabulary": vocabulary,
        "target_vocabulary": vocabulary,
        "start_id": _END,
        "end_id": _END,
        "max_length": 2048,
    }
    sizes = {"vocabulary": _UNKNOWN + 1, "layers": 1, "encoder_layers": 1, "heads": 1}
    manifest = Manifest(
        precision="float32",
        model=card,
        dimensions=sizes | {"attention": ["cross"], "states": []},
        alignment_heads=[Head(layer=0, head=0, shift=0)],
        files={each.name: stamp(each) for each in folder.iterdir()},
    )
    write_manifest(folder, manifest)
    return folder


def _byte_tokenizer():
    """A byte's id is its value. Its piece is itself if that is visible, as in GPT-2."""
    alphabet = set(pre_tokenizers.ByteLevel.alphabet())
    others = iter(sorted(each for each in alphabet if ord(each) > 255))
    pieces = [chr(byte) if chr(byte) in alphabet else next(others) for byte in range(256)]
    ids = {piece: at for at, piece in enumerate([*pieces, "</s>", "<unk>"])}
    tokenizer = Tokenizer(models.BPE(ids, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    tokenizer.decoder = decoders.ByteLevel()
    return tokenizer
