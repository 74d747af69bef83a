"""The tiny models by name, each built and loaded once, when a test first asks for it."""

import json
from contextlib import ExitStack
from functools import cache, partial

from crossgaze import Translator
from crossgaze.catalog.cache.bundles import export
from crossgaze.catalog.sources import resolve
from crossgaze.engine.runtime.device import choose_device
from crossgaze.engine.runtime.model import Model
from crossgaze_base.bundle import open_bundle
from crossgaze_models.checkpoint import CHECKPOINT
from tests.models.tiny import tiny_checkpoint
from tests.support.checkpoints import tiny_marian, tiny_t5
from tests.support.families import tiny_bart, tiny_m2m100, tiny_madlad, tiny_mbart, tiny_nllb
from tests.support.firefox_models import tiny_firefox
from tests.support.once import made_once
from tests.support.oracle import Oracle

RECIPES = {
    "t5": tiny_t5,
    "t5-gated": partial(tiny_t5, gated=True),
    "marian": tiny_marian,
    "marian-zip": partial(tiny_marian, weights="zip"),
    "marian-legacy": partial(tiny_marian, weights="legacy"),
    "marian-multi": partial(tiny_marian, multi_target=True),
    "marian-separate": partial(tiny_marian, separate_vocabs=True),
    "m2m100": tiny_m2m100,
    "nllb": partial(tiny_nllb, tokenizer_file=None),
    "nllb-json": partial(tiny_nllb, tokenizer_file="tokenizer.json"),
    "mbart50": tiny_mbart,
    "mbart-en-de": partial(tiny_mbart, first=True),
    "madlad": tiny_madlad,
}
FIREFOX_RECIPES = {
    "firefox": tiny_firefox,
    "firefox-split": partial(tiny_firefox, split=True, form="npz", gzipped=True),
}
_ALL_RECIPES = RECIPES | FIREFOX_RECIPES | {"bart": tiny_bart, "nllb-pieces": tiny_nllb}
# How transformers' tokenizer is told to translate English into German.
_LANGUAGES = {
    "m2m100": ("en", "de"),
    **dict.fromkeys(["nllb", "nllb-json"], ("eng_Latn", "deu_Latn")),
    **dict.fromkeys(["mbart50", "mbart-en-de"], ("en_XX", "de_DE")),
}
# What transformers' tokenizer must be given before the text, to translate into German.
_LEADS = {
    "t5": "translate English to German: ",
    "t5-gated": "translate English to German: ",
    "marian-multi": ">>deu<< ",
    "madlad": "<2de> ",
}


class Zoo(ExitStack):
    """Its folders are shared between tests, and between the run's processes: change only a copy."""

    def __init__(self, folder):
        super().__init__()
        self._folder = folder
        for method in ("checkpoint", "translator", "engine", "oracle"):
            setattr(self, method, cache(getattr(self, method)))

    def checkpoint(self, name):
        write = _ALL_RECIPES.get(name) or partial(_write_trained, name)
        return made_once(self._folder / "checkpoints" / name, write)

    def bundle(self, name, precision="float32"):
        return made_once(
            self._folder / precision / name,
            lambda folder: export(resolve(self.checkpoint(name)), folder, precision),
        )

    def translator(self, name, precision="float32"):
        return self.enter_context(Translator(self.bundle(name, precision), device="cpu", threads=2))

    def engine(self, name, precision="float32"):
        return Model(open_bundle(self.bundle(name, precision)), choose_device("cpu", precision))

    def oracle(self, name):
        return Oracle(self.checkpoint(name), _LEADS.get(name, ""), _LANGUAGES.get(name))


def _write_trained(name, folder):
    folder.mkdir(exist_ok=True)
    tiny_checkpoint(name).save(folder / CHECKPOINT)


def edit_json(path, **changes):
    fields = json.loads(path.read_bytes()) | changes
    path.write_text(json.dumps(fields), encoding="utf-8")


def pieces(tokens):
    return [token.text for token in tokens]
