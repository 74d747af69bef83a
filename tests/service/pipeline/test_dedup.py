"""What a request holds twice is searched once, and nothing else is shared."""

import itertools
import random
from unittest.mock import Mock

import numpy as np
import pytest

from crossgaze.engine.interface import Hypothesis, SearchTask
from crossgaze.engine.scheduling.scheduler import Scheduler
from crossgaze.pipeline import dedup
from crossgaze.pipeline.dedup import SearchCache
from crossgaze.text import markup

SENTENCE = "The cat sleeps on the warm mat."


class Echo:
    """Answers a task with its source, reading ahead as the scheduler does."""

    def __init__(self, window):
        self.window, self.searched = window, []

    def search(self, model, beam_size, tasks, in_order):
        while window := list(itertools.islice(tasks, self.window)):
            self.searched += [task.source for task in window]
            for task in window:
                yield [Hypothesis(task.source, [0.0], 0.0, False, np.ones((1, 1), np.float32))]


def answers(scheduler, sources):
    found = SearchCache(scheduler, None).search(4, (SearchTask(each, 9) for each in sources))
    return (best.ids for [best] in found)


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
    sources = [[each] for each in random.Random(kinds).choices(range(kinds), k=1500)]
    scheduler = Echo(window)
    assert list(answers(scheduler, sources)) == sources
    assert scheduler.searched == [[each] for each in dict.fromkeys(token for [token] in sources)]


def test_what_came_up_longest_ago_is_forgotten(monkeypatch):
    monkeypatch.setattr(dedup, "_REMEMBERED_BYTES", 2000)  # two of these
    sources, scheduler = [[1], [2], [1], [3], [1], [2]], Echo(1)
    assert list(answers(scheduler, sources)) == sources
    assert scheduler.searched == [[1], [2], [3], [2]]


def test_endless_repeats_are_not_read_far_ahead():
    read = itertools.count()
    found = answers(Echo(256), ([1] for _ in read))
    assert list(itertools.islice(found, 1000)) == [[1]] * 1000
    assert next(read) < 1500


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
