"""What a request holds twice is searched once, and nothing else is shared."""

import itertools
import random
from unittest.mock import Mock

import numpy as np
import pytest

from crossgaze.engine.interface import SearchTask
from crossgaze.engine.scheduling.scheduler import Scheduler
from crossgaze.pipeline import dedup
from crossgaze.pipeline.dedup import SearchCache
from crossgaze.text import markup
from tests.support.fake_engine import FakeEngine
from tests.support.word_by_word import same

SENTENCE = "The cat sleeps on the warm mat."


class ReadingAhead(FakeEngine):
    """Reads a window of tasks before it answers any, as the real engine does."""

    def __init__(self, window):
        super().__init__(same)
        self.window = window

    def search(self, model, beam_size, tasks, *, in_order=False):
        while window := list(itertools.islice(tasks, self.window)):
            yield from super().search(model, beam_size, window)


def answers(engine, numbers):
    """A number of None has no task, and is passed through."""
    items = ((each, each and SearchTask([*str(each).encode(), 0], 9)) for each in numbers)
    for item, found in SearchCache(engine, "fake").stream(4, items):
        assert [int(bytes(each.ids[:-1])) for each in found] == ([item] if item else [])
        yield item


@pytest.fixture
def searched(monkeypatch):
    tasks, search = [], Scheduler.search

    def counted(self, model, beam_size, given, **options):
        return search(self, model, beam_size, (tasks.append(t) or t for t in given), **options)

    monkeypatch.setattr(Scheduler, "search", counted)
    return tasks


@pytest.mark.parametrize("window", [1, 7, 256])
@pytest.mark.parametrize("kinds", [1, 3, 400])
def test_each_is_searched_once_and_answered_in_its_place(window, kinds):
    numbers = random.Random(kinds).choices([None, *range(1, kinds + 1)], k=1500)
    engine = ReadingAhead(window)
    assert list(answers(engine, numbers)) == numbers
    assert engine.shown == [str(each) for each in dict.fromkeys(numbers) if each]


def test_what_came_up_longest_ago_is_forgotten(monkeypatch):
    monkeypatch.setattr(dedup, "_REMEMBERED_BYTES", 2100)  # two of these
    numbers, engine = [1, 2, 1, 3, 1, 2], ReadingAhead(1)
    assert list(answers(engine, numbers)) == numbers
    assert engine.shown == ["1", "2", "3", "2"]


@pytest.mark.parametrize(("number", "most_ahead"), [(1, 500), (None, 5000)])
def test_endless_items_without_a_new_task_are_not_read_far_ahead(number, most_ahead):
    read = itertools.count()
    found = answers(ReadingAhead(256), (number for _ in read))
    assert list(itertools.islice(found, 1000)) == [number] * 1000
    assert next(read) < 1000 + most_ahead


def test_a_repeat_keeps_its_own_tags_and_placeholders(t5_small, searched):
    texts = ["Send the <b>letter</b> to {name}.", "Send the letter <i>to</i> {user}."] * 2
    fields = {"target": "de", "format": "html", "alignment": True}
    together = t5_small.translate(texts, **fields)
    assert len(searched) == 1
    assert together == [t5_small.translate(each, **fields) for each in texts]
    assert len(searched) == 1 + len(texts), "no request is answered from another's search"


def test_a_repeat_has_a_matrix_of_its_own(t5_small):
    first, second = t5_small.translate([SENTENCE] * 2, target="de", attention=True)
    assert not np.shares_memory(first.sentences[0].attention, second.sentences[0].attention)


def test_a_repeat_is_held_to_the_glossary_too(t5_small):
    glossary = {"cat": "Mieze"}
    texts = [SENTENCE, SENTENCE.replace("cat", "dog"), SENTENCE]
    together = t5_small.translate(texts, target="de", glossary=glossary)
    assert ["Mieze" in each.text for each in together] == [True, False, True]
    twice = t5_small.translate(f"{SENTENCE} {SENTENCE}", target="de", glossary=glossary)
    assert twice.text == f"{together[0].text} {together[0].text}"


@pytest.mark.parametrize("source", ["en", "auto"])
def test_a_page_is_parsed_once(zoo, monkeypatch, source):
    read_html = Mock(wraps=markup.read_html)
    monkeypatch.setattr(markup, "read_html", read_html)
    page = f"<p>{SENTENCE}</p>"
    result = zoo.translator("t5").translate(page, source=source, target="de", format="html")
    assert (len(result.sentences), read_html.call_count) == (1, 1)
