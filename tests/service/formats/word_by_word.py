"""The real pipeline, with a function of word lists in the place of a model.

Each word attends to the source word that it came from, so the right place of every tag is known.
"""

import io
import re
from contextlib import contextmanager, nullcontext
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np

from crossgaze import Translator
from crossgaze.catalog.routing import Router
from crossgaze.engine.interface import Hypothesis
from crossgaze.pipeline.segment_state import Candidate, SegmentState
from crossgaze.text.postprocess.detokenize import Detokenizer
from crossgaze.text.preprocess.vocabulary import Tokenized
from crossgaze_base.language_pairs import LanguagePairs

_TARGETS = ["de", "fr", "ru", "ja", "ar", "no", "pt-BR", "zh-Hans"]


def same(words):
    """`words` have their spaces before them. Gives pairs of a new word and its source's index."""
    return [(word, at) for at, word in enumerate(words)]


def upper(words):
    return [(word.upper(), at) for word, at in same(words)]


def mirrored(words):
    """In reverse order, but for the final stop."""
    body = len(words) - (words[-1] in (".", "!", "?"))
    turned = [(" " + word.strip(), at) for word, at in reversed(same(words[:body]))]
    return turned + same(words)[body:]


def swapping(table):
    """Replaces the words in the table, and copies the others."""
    return lambda words: [
        (re.sub(r"\S+", lambda match: table.get(match[0], match[0]), word), at)
        for word, at in same(words)
    ]


class _Words:
    """A vocabulary in which a word is its own id."""

    controls = frozenset()

    def can_spell(self, character):
        return True

    def unspellable(self, text):
        return set()

    def ids(self, text):
        return re.findall(r"\s*(?:\w+|\S)", text)

    def encode(self, text):
        return self.decode(self.ids(text))

    def decode(self, ids):
        text, spans = "", []
        for word in ids:
            text = (text + word).lstrip()
            spans.append((len(text) - len(word.lstrip()), len(text)))
        return Tokenized(text, ids, spans)


class WordByWord:
    def __init__(self, change=upper, sources=("en",)):
        self.change = change
        self.shown = []  # each sentence, as the model saw it
        words = self._words = _Words()
        model = SimpleNamespace(
            name="fake",
            source_vocabulary=words,
            target_vocabulary=words,
            vocabularies=[words],
            engine=SimpleNamespace(has_attention=True),
            require_attention=lambda field: None,
        )
        pairs = [(a, b) for a in sources for b in _TARGETS if a != b]
        self.translator = Translator.__new__(Translator)
        self.translator._pool = SimpleNamespace(
            index=Router({"fake": LanguagePairs.of(pairs)}),
            holding=lambda names: nullcontext(),
            has_loaded=lambda names: True,
            is_bounded=False,
            scheduler=None,
            close=lambda: None,
            lend=lambda leg: SimpleNamespace(
                model=model,
                direction=leg,
                special_tokens=SimpleNamespace(room=512, target_room=512),
            ),
        )

    @contextmanager
    def searching(self):
        """While this is open, `translator` works, and does not judge the wording."""
        with (
            patch("crossgaze.pipeline.flow.Searcher", lambda *_: self),
            patch("crossgaze.text.postprocess.detokenize.findings", lambda *_, **__: ()),
        ):
            yield

    def file(self, content, name, **fields):
        file = io.BytesIO(content.encode() if isinstance(content, str) else content)
        with self.searching():
            fields = {"source": "en", "target": "de", **fields}
            return self.translator.translate_file(file, name=name, **fields)

    def text(self, content, name, **fields):
        return self.file(content, name, **fields).content.decode()

    def search(self, items, in_order):
        for item in items:
            if isinstance(item, SegmentState):
                item.candidates = [self._candidate(item.prompt)]
            yield item

    def _candidate(self, prompt):
        self.shown.append(prompt.shown.text)
        words, origins = map(list, zip(*self.change(prompt.tokens.ids), strict=True))
        attention = np.zeros((len(words), len(prompt.tokens.ids)), np.float32)
        attention[range(len(words)), origins] = 1
        output = Detokenizer(self._words, "de").read(prompt, words, attention)
        return Candidate(Hypothesis(words, [0.0] * len(words), 0.0, False, attention), output)
