"""The quick ways through plain text give what the general ones give."""

import random
import re

from crossgaze.text.language import words
from crossgaze.text.preprocess import protected

NOTHING, ANYTHING = re.compile(""), re.compile("^")


def test_latin_text_has_the_words_that_any_text_has(monkeypatch):
    latin = [each for each in map(chr, range(0x10000)) if not words._NOT_LATIN.match(each)]
    draw, common = random.Random(1), [*"aab'’ 12.,-é"]
    texts = [form.format(each) for each in latin for form in ("{}", "a{}b", "1{}2", "l'{}eau")]
    texts += [
        "".join(draw.choice(draw.choice([common, common, latin])) for _ in range(12))
        for _ in range(20_000)
    ]
    quick = [words.word_spans(each, []) for each in texts]
    monkeypatch.setattr(words, "_NOT_LATIN", ANYTHING)
    for text, spans in zip(texts, quick, strict=True):
        assert spans == words.word_spans(text, []), text


def test_passing_over_prose_misses_no_protected_piece(monkeypatch):
    parts = "a Tom www example org txt C d s 3 %s {x} $HOME <b> `a b` &amp; 😀".split()  # noqa: SIM905
    parts += [*"      ..,!?;:/\\@#_-%{}()"]
    draw = random.Random(2)
    texts = ["".join(draw.choices(parts, k=draw.randint(1, 12))) for _ in range(20_000)]
    quick = list(map(protected.protected_spans, texts))
    monkeypatch.setattr(protected, "_PROSE", NOTHING)
    assert sum(map(bool, quick)) > 5000
    for text, pieces in zip(texts, quick, strict=True):
        assert pieces == protected.protected_spans(text), text
