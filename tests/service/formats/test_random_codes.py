"""Codes at random places in real sentences, in every format, under a careless model."""

import random
from functools import cache

import pytest

from crossgaze.catalog.calibration.alignment_heads import shipped_text
from tests.service.formats.formatted_paragraphs import characters
from tests.service.formats.random_codes import (
    ALL_FORMATS,
    CarelessModel,
    broken_rules,
    trial,
    with_codes,
)

pytestmark = pytest.mark.slow
SENTENCES = [
    *shipped_text("en"),
    "Write to support@example.org or call us before 17:30 on Friday.",
    "The report is at https://example.org/news/2024/long-story and has 1,250 pages.",
    "Good news from @harbour about the #ferry timetable for 2025.",
    "Version 3.11 needs 512 MB of memory, and order 77000123 is on its way.",
    "The well-known e-mail client is fast. It doesn't lose anyone's drafts.",
    "Stop! Read the manual (chapter 12) before you start. Then press the green button.",
]


@cache
def trials(format):
    chance, translator = random.Random(format.name), CarelessModel().translator()
    paragraphs = [with_codes(chance, each) for each in [*SENTENCES, *SENTENCES[-6:]]]
    return [(nodes, trial(translator, format, nodes)) for nodes in paragraphs]


@pytest.mark.parametrize("format", ALL_FORMATS, ids=lambda each: each.name)
def test_no_rule_is_broken_without_a_warning(format):
    assert [(nodes, done.silent) for nodes, done in trials(format) if done.silent] == []


def test_few_sentences_fall_back_and_most_need_no_warning():
    done = [each for format in ALL_FORMATS for _, each in trials(format)]
    assert sum(each.fell_back for each in done) <= 0.02 * len(done)
    assert 0 < sum(each.is_warned for each in done) < 0.25 * len(done)


@pytest.mark.parametrize(
    ("after", "rule"),
    [
        (["Pay 1", ("bold", ["00"]), " at Paris."], "u1 is emptied or new"),
        ([("u1", ["Pay"]), " 1", ("bold", ["00"]), " ", ("u1", ["at"])], "u1 is repeated"),
        (["Pay ", ("bold", ["100"]), " ", ("u1", ["at"])], "bold has moved in 100"),
        (["Pay 1", ("bold", ["0"]), " ", ("u1", ["at"])], "100 is lost"),
    ],
)
def test_the_judge_sees_damage(after, rule):
    before = characters(["Pay 1", ("bold", ["00"]), " ", ("u1", ["at"]), " Paris."])
    assert not list(broken_rules(before, before))
    assert [each for each, _ in broken_rules(before, characters(after))] == [rule]
