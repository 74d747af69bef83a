"""Translate files with a function of strings in the place of the models."""

import io
import re
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

from crossgaze import Translator
from crossgaze.catalog.routing import Router
from crossgaze.chunks import TranslatedChunk
from crossgaze_base.language_pairs import LanguagePairs

SAMPLES = Path(__file__).parent / "samples"
_TARGETS = ["de", "fr", "pt-BR", "ru", "zh-Hans", "ar"]
# How the function sees, and writes, a unit's first argument: %1$s, or %1$d for a number.
_ARGUMENT = re.compile(r"%(\d+)\$[sd]")


def shout(text):
    """Upper case, but for tags, entities and format arguments."""
    kept = r"<[^<>]*>|&\w+;|%\d+\$[sd]"
    return re.sub(rf"({kept})|\w", lambda match: match[1] or match[0].upper(), text)


def backwards(text):
    return " ".join(reversed(text.split()))


class Fake:
    def __init__(self, change=shout, sources=("en",)):
        self.change, self.texts, self.sources = change, [], []
        pairs = [(a, b) for a in sources for b in _TARGETS if a != b]
        self._translator = Translator.__new__(Translator)
        self._translator._pool = SimpleNamespace(
            index=Router({"fake": LanguagePairs.of(pairs)}),
            holding=lambda names: nullcontext(),
            has_loaded=lambda names: True,
            is_bounded=False,
        )

    def file(self, content, name, **fields):
        file = io.BytesIO(content.encode() if isinstance(content, str) else content)
        fields = {"source": "en", "target": "de", **fields}
        with patch("crossgaze.operations.translate.Flow", self._flow):
            return self._translator.translate_file(file, name=name, **fields)

    def text(self, content, name, **fields):
        return self.file(content, name, **fields).content.decode()

    def _flow(self, pool, plan, route, units, is_markup):
        self.sources.append(route.source)
        return SimpleNamespace(chunks=lambda _: (self._translated(each) for each in units))

    def _translated(self, unit):
        source, arguments = unit.document.source, unit.document.arguments
        shown = source
        for number, ((start, end), is_number) in reversed(list(enumerate(arguments, 1))):
            shown = f"{shown[:start]}%{number}${'d' if is_number else 's'}{shown[end:]}"
        self.texts.append(shown)
        written, *rest = _ARGUMENT.split(self.change(shown))
        places = []
        for number, after in zip(rest[::2], rest[1::2], strict=True):
            places.append((len(written), int(number) - 1))
            written += source[slice(*arguments[int(number) - 1].span)] + after
        return TranslatedChunk(unit, written, anchors=places, is_last=True)
