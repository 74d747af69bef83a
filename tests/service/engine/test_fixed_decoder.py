"""The decoder that a GPU captures, held on the CPU to the one that grows."""

import random

import numpy as np
import pytest
from numpy.testing import assert_allclose

from crossgaze.engine.decoders.buckets import Bucket
from crossgaze.engine.decoders.dynamic_shapes import DynamicShapeDecoder
from crossgaze.engine.decoders.fixed_shapes import FixedShapeDecoder
from crossgaze.engine.interface import Ranking, SearchTask, Term
from crossgaze.engine.runtime.cuda.graph_pool import GraphPool
from crossgaze.engine.runtime.cuda.graph_runner import GraphRunner
from crossgaze.engine.search.beam_search import BeamSearch
from tests.models.tiny import VARIANTS

FAMILIES = ["t5", "t5-gated", "marian", "marian-separate", *VARIANTS]
FAMILIES += ["m2m100", "mbart50", "bart", "madlad", "firefox", "firefox-split"]
WORDS = range(8, 20)  # no tiny model has a special token among these


def searched(model, decoder, script):
    """`script` has, for each step, the tasks that join before it and the tickets that leave."""
    search, running, found, steps = BeamSearch(model, decoder), set(), {}, iter(script)
    while (events := next(steps, None)) or running:
        joining, leaving = events or ({}, [])
        for ticket in running & set(leaving):
            search.drop(ticket)
        running = running - set(leaving) | set(joining)
        if joining:
            search.add(joining)
        if running:
            found |= search.step()
            running -= found.keys()
    return found


def assert_same(model, beam_size, script, tolerance=1e-3, graph_pool=None):
    graph_pool = graph_pool or GraphPool(model.sessions, 4096, captures=False)
    fixed = searched(model, FixedShapeDecoder(model, beam_size, graph_pool), script)
    growing = searched(model, DynamicShapeDecoder(model, beam_size), script)
    assert fixed and fixed.keys() == growing.keys()
    for ticket, hypotheses in growing.items():
        for got, expected in zip(fixed[ticket], hypotheses, strict=True):
            assert got.ids == expected.ids
            assert_allclose(got.log_probs, expected.log_probs, atol=tolerance)
            assert got.score == pytest.approx(expected.score, abs=tolerance)
            assert (got.attention is None) == (expected.attention is None)
            if expected.attention is not None:
                assert_allclose(got.attention, expected.attention, atol=tolerance)


@pytest.fixture
def buckets(monkeypatch):
    seen, step = [], GraphRunner.step

    def watched(self, shape):
        seen.append(shape.bucket)
        return step(self, shape)

    monkeypatch.setattr(GraphRunner, "step", watched)
    return seen


def source_of(model, length, chance):
    return [*chance.choices(WORDS, k=length - 1), model.card.end_id]


def comings_and_goings(model, beam_size, chance, steps=30):
    longest, script, count = min(model.card.max_length, 70), [], 0
    for _ in range(steps):
        joining = {}
        for count in range(count, count + chance.choice([0, 0, 0, 1, 1, 2, 7])):  # noqa: B020
            source = source_of(model, chance.choice([2, 5, 9, 12, longest]), chance)
            is_constrained = model.has_attention and chance.random() < 0.2
            joining[count] = SearchTask(
                source,
                max_tokens=chance.choice([1, 4, 9, 16]),
                beam_size=beam_size,
                n_best=beam_size,
                ranking=Ranking(coverage_penalty=chance.choice([0, 0, 0.3])),
                no_repeat_ngram=chance.choice([0, 0, 0, 2]),
                prefix=chance.choice([[], [], [], [9]]),
                forced=chance.choice([[], [], [], [8]]),
                terms=[Term([[10, 11]], [0])] * is_constrained,
                attention=chance.random() < 0.6,
            )
        count += bool(joining)
        script.append((joining, [chance.randrange(count + 1)] * (chance.random() < 0.3)))
    return script


@pytest.mark.parametrize("name", FAMILIES)
def test_sentences_join_and_leave(zoo, buckets, name):
    model, chance = zoo.engine(name), random.Random(name)
    graph_pool = GraphPool(model.sessions, 4096, captures=False)  # its memory is used again
    for beam_size in (3, 1):
        script = comings_and_goings(model, beam_size, chance)
        assert_same(model, beam_size, script, graph_pool=graph_pool)
    assert len({each.lanes for each in buckets}) >= 3


@pytest.mark.parametrize("name", ["t5", "marian", "transformer", "luong"])
def test_float16_differs_by_rounding_alone(zoo, name):
    """Along given tokens, since rounding can turn a near tie."""
    model, chance = zoo.engine(name, "float16"), random.Random(0)
    tasks = [
        SearchTask(source_of(model, length, chance), 8, 2, prefix=chance.choices(WORDS, k=8))
        for length in (3, 12, 7)
    ]
    assert_same(model, 2, [({at: task}, []) for at, task in enumerate(tasks)], tolerance=0.03)


@pytest.mark.parametrize("name", ["t5", "marian", "transformer", "bahdanau", "luong", "seq2seq"])
@pytest.mark.parametrize(
    ("sentences", "lanes"), [(1, 1), (2, 2), (3, 4), (8, 8), (9, 16), (33, 64)]
)
def test_the_edges_of_the_lanes(zoo, buckets, name, sentences, lanes):
    model, chance = zoo.engine(name), random.Random(sentences)
    tasks = {
        at: SearchTask(source_of(model, 6, chance), 2 + at % 9, 2, 2) for at in range(sentences)
    }
    assert_same(model, 2, [(tasks, [])])
    assert buckets[0] == Bucket(lanes, 2, 32)


@pytest.mark.parametrize("name", ["t5", "marian", "bahdanau", "luong", "gnmt", "seq2seq"])
@pytest.mark.parametrize(("tokens", "length"), [(31, 32), (32, 32), (33, 64), (64, 64), (65, 128)])
def test_the_edges_of_a_source(zoo, buckets, name, tokens, length):
    """It joins a running batch, and leaves before the other sentence."""
    model, chance = zoo.engine(name), random.Random(tokens)
    short = SearchTask(source_of(model, 4, chance), 12, 2, 2, prefix=[9] * 8)
    long = SearchTask(source_of(model, tokens, chance), 3, 2, 2)
    assert_same(model, 2, [({"short": short}, []), ({}, []), ({"long": long}, [])])
    assert [buckets[at].length for at in (0, 2, -1)] == [32, length, 32]


@pytest.mark.parametrize("name", ["t5", "marian", "bahdanau", "luong", "seq2seq"])
@pytest.mark.parametrize("forced", [56, 58, 60, 61, 62, 63, 64, 65])
def test_the_edge_of_the_slots(zoo, buckets, name, forced):
    model, chance = zoo.engine(name), random.Random(forced)
    prefix = chance.choices(WORDS, k=forced)
    task = SearchTask(source_of(model, 5, chance), forced + 12, 3, 3, prefix=prefix)
    assert_same(model, 3, [({"only": task}, [])])
    assert buckets[0].slots == 64 and (forced < 63 or buckets[-1].slots == 128)


@pytest.mark.parametrize("name", ["marian", "gnmt"])
def test_a_step_may_be_run_again_as_a_capture_runs_it(zoo, monkeypatch, name):
    run = GraphRunner.run
    monkeypatch.setattr(GraphRunner, "run", lambda *both: [run(*both) for _ in range(3)])
    model = zoo.engine(name)
    assert_same(model, 3, comings_and_goings(model, 3, random.Random(0), steps=12))


def test_a_sentence_is_blind_to_an_overflow_in_its_lane_before_it(zoo):
    model, chance = zoo.engine("t5"), random.Random(0)
    graph_pool = GraphPool(model.sessions, 256, captures=False)
    runner = graph_pool.lend(Bucket(1, 3, 32))
    runner._block.owner.view(np.float32)[:] = np.nan
    graph_pool.take_back(runner)
    assert_same(
        model, 3, [({0: SearchTask(source_of(model, 5, chance), 9, 3, 3)}, [])], 1e-3, graph_pool
    )
