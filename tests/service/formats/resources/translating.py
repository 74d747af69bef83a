"""Translate a resource file with a model whose words are known."""

import json
import re

from tests.support.word_by_word import WordByWord, swapping, upper

OUR_NOTES = re.compile(r'\s*(<notes>)?<note \w+="crossgaze">[^<]*</note>(</notes>)?')
ELIDING = swapping({"open": "d'ouvrir", "of": "l'"})


def translated(content, name, change=upper, **fields):
    """Without our notes, which test_remarks.py is about."""
    return OUR_NOTES.sub("", WordByWord(change).text(content, name, **fields))


def value(text, change=upper, **fields):
    return json.loads(translated(json.dumps({"a": text}), "a.json", change, **fields))["a"]


def shown(content, name, **fields):
    model = WordByWord()
    model.file(content, name, **fields)
    return model.shown
