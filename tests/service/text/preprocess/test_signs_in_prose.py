"""Signs that are syntax in one text and prose in another."""

import json

import pytest

from tests.support.word_by_word import WordByWord


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (
            "He said <<hello my dear friend>> to <<first name>>.",
            "He said <<hello my dear friend>> to X1.",
        ),
        ("Open about:config for U+2121-212B now.", "Open X1 for X2 now."),
        ("Set dom.events.asyncClipboard.clipboardItem now.", "Set X1 now."),
        ('Use "O", "|" or "B" here.', 'Use "O", "|" or "B" here.'),
        ("Part them with a bar (|) each.", "Part them with a bar (|) each."),
    ],
)
def test_what_the_model_is_shown(text, shown):
    model = WordByWord()
    model.file(json.dumps({"key": text}), "a.json")
    assert model.shown == [shown]
