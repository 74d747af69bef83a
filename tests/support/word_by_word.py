"""Translate files with the fake engine, and the functions of words that tests give it."""

import io
import re
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from crossgaze import Translator
from crossgaze.text.postprocess.language_check import LanguageCheck
from tests.support.fake_engine import FakeEngine, fake_bundle

SAMPLES = Path(__file__).parents[1] / "service" / "formats" / "samples"
_TARGETS = ("de", "fr", "ru", "ja", "ar", "no", "pt-BR", "zh-Hans")


def same(words):
    """`words` have their spaces before them. Gives pairs of a new word and its source's index."""
    return [(word, at) for at, word in enumerate(words)]


def upper(words):
    return [(word.upper(), at) for word, at in same(words)]


def lengthened(words):
    """No word of letters stays as it was, so none of them counts as repeated."""
    return [(word.upper() + "X" * word[-1].isalpha(), at) for word, at in same(words)]


def mirrored(words):
    """In reverse order, but for the final stop."""
    body = len(words) - (words[-1] in (".", "!", "?"))
    turned = [(" " + word.strip(), at) for word, at in reversed(same(words[:body]))]
    return turned + same(words)[body:]


def saying(text):
    """Gives the same text for any sentence, and attends from left to right."""
    own = re.findall(r"\s*(?:\w+|\S)", text)
    return lambda words: [(word, at * len(words) // len(own)) for at, word in enumerate(own)]


def swapping(table):
    """Replaces the words in the table, and copies the others."""
    return lambda words: [
        (re.sub(r"\S+", lambda match: table.get(match[0], match[0]), word), at)
        for word, at in same(words)
    ]


class WordByWord(FakeEngine):
    def __init__(self, change=upper, sources=("en",)):
        super().__init__(change)
        self._bundle = fake_bundle(tuple((a, b) for a in sources for b in _TARGETS if a != b))

    def translator(self, **options):
        return Translator(self._bundle, device="cpu", engine=self, **options)

    def file(self, content, name, **fields):
        file = io.BytesIO(content.encode() if isinstance(content, str) else content)
        with unjudged():
            fields = {"source": "en", "target": "de", **fields}
            return self.translator().translate_file(file, name=name, **fields)

    def text(self, content, name, **fields):
        return self.file(content, name, **fields).content.decode()


@contextmanager
def unjudged():
    """Turn off the checks of wording, which would rightly call English in capitals untranslated,
    and a French word in German foreign."""
    with (
        patch("crossgaze.text.postprocess.detokenize.findings", lambda *_, **__: ()),
        patch.object(LanguageCheck, "checked", lambda self, output, start: output),
    ):
        yield
