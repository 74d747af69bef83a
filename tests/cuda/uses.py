"""What the tests on the null device ask of a model."""

import itertools
import logging
from contextlib import contextmanager
from logging.handlers import BufferingHandler

from crossgaze.diagnostics import check_model

SENTENCE = "one two three"


def sentences(count):
    """All differ, since a request searches a repeated one once. Every tiny model spells them."""
    return list(map("".join, itertools.islice(itertools.permutations("onetwhr"), count)))


def languages(translator):
    source, target = translator.models[0].pairs[0]
    return {"source": source, "target": target}


def translate(translator, text=SENTENCE, **fields):
    return translator.translate(text, **({"max_tokens": 10} | languages(translator) | fields))


def use_in_every_way(translator):
    """Searches of several shapes, steering, and forced passes. Each gives something."""
    texts = [" ".join(SENTENCE.split()[index % 3 :]) for index in range(9)]
    assert len(translate(translator, texts, raw=True)) == len(texts)
    assert translate(translator, beam_size=1, no_repeat_ngram=2).sentences
    assert translate(translator, prefix="zwei", n_best=2, beam_size=3).sentences
    if translator.models[0].attention:
        assert translate(translator, "one <b>two</b>", format="html", attention=True).sentences
        assert translate(translator, glossary={"two": "drei"}).sentences
        assert translator.align((SENTENCE, "eins zwei"), **languages(translator))
        assert translator.attention(SENTENCE, translation="eins", **languages(translator))


def assert_all_on_the_device(bundle):
    found = check_model(bundle, "cuda", "auto", 1, True)
    assert not found.placement.fallbacks, f"fell back: {found.placement.fallbacks}"
    assert found.placement.on_device > 20
    assert (found.captures.unused_because, found.captures.fault) == (None, None), found.captures


@contextmanager
def logged():
    """Gives a function that gives the warnings so far."""
    handler, logger = BufferingHandler(1000), logging.getLogger("crossgaze")
    handler.setLevel(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield lambda: [each.getMessage() for each in handler.buffer]
    finally:
        logger.removeHandler(handler)
