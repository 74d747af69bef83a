"""The compiled step of the beams, held to the one in NumPy."""

import random
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from crossgaze.engine.decoders.base import StepOutput
from crossgaze.engine.interface import SearchTask
from crossgaze.engine.search.beam_search import BeamSearch
from crossgaze.engine.search.cache_slots import CompiledSlots, LiveRows, Slots

END, VOCABULARY = 1, 40
# Few values, so that there are ties.
LOG_PROBS = np.float32([-0.5, -1, -1.5, -2, -2.25, -3, -np.inf, np.nan])


class Dice:
    """A decoder whose candidates are random, some of them impossible or outside the vocabulary."""

    skips_free_lanes = True

    def __init__(self, beam_size):
        self.beam_size, self.chance, self.heard = beam_size, np.random.default_rng(0), []

    def step(self, rows, tokens, parents, positions, asked):
        live = rows.live
        self.heard.append(
            [each.tolist() for each in (live, tokens[live], parents[live], positions)]
        )
        shape = len(rows.cells), asked.k
        ids = self.chance.integers(-1, VOCABULARY + 2, shape)
        ids[self.chance.random(shape) < 0.1] = END
        log_probs = self.chance.choice(LOG_PROBS, shape)
        log_probs[self.chance.random(len(log_probs)) < 0.1] = np.nan
        return StepOutput(log_probs, ids, None)

    def place(self, *lanes):
        self.heard.append(lanes[0].tolist())

    release = keep = place


def searched(library, beam_size):
    model = SimpleNamespace(
        device=SimpleNamespace(kernels=library),
        card=SimpleNamespace(end_id=END),
        dimensions=SimpleNamespace(vocabulary=VOCABULARY),
        has_attention=False,
        start_of=lambda task: task.start,
    )
    chance, decoder, found, joined = random.Random(0), Dice(beam_size), {}, 0
    search = BeamSearch(model, decoder)
    while len(found) < 200:
        while joined < 200 and (joined == len(found) or chance.random() < 0.4):
            rare = chance.choice([{"forced": [7]}, {"closes": True}, *[{}] * 9])
            most = chance.choice([1, 2, 5, 30])
            task = SearchTask([5], most, beam_size, n_best=beam_size, start=0, **rare)
            search.add({joined: task})
            joined += 1
        found |= search.step()
    return {ticket: repr(each) for ticket, each in found.items()}, decoder.heard


@pytest.mark.parametrize("beam_size", [1, 2, 4, 16])
def test_a_search_is_the_same_bit_for_bit(any_build, beam_size, monkeypatch):
    expected, in_numpy, extend = searched(None, beam_size), [], BeamSearch._extend
    monkeypatch.setattr(BeamSearch, "_extend", lambda *given: in_numpy.append(extend(*given)))
    found, heard = searched(any_build, beam_size)
    assert (found, heard) == expected
    assert sum("Hypothesis" in each for each in found.values()) > 50
    assert 0 < len(in_numpy) < 100  # the steps with a forced token


@pytest.mark.parametrize("beam_size", [1, 3, 4])
def test_the_same_slots_are_taken(any_build, beam_size):
    chance, lanes, growths = np.random.default_rng(0), 5, 0
    plain, compiled = both = Slots(beam_size), CompiledSlots(beam_size, any_build)
    for each in both:
        each.resize(lanes, beam_size)
    alive = np.ones(lanes, np.int64)
    for _ in range(100):
        parents = chance.integers(0, np.maximum(alive, 1)[:, None], (lanes, beam_size))
        alive = np.append(beam_size, chance.integers(0, beam_size + 1, lanes - 1))
        rows = LiveRows(np.arange(beam_size) < alive[:, None])
        assert_array_equal(compiled.take(rows, parents), plain.take(rows, parents))
        assert_array_equal(compiled.ages, plain.ages)
        assert compiled.is_cramped == plain.is_cramped
        if plain.is_cramped:
            growths += 1
            for each in both:
                each.resize(lanes, each.needed + 5)
            assert not compiled.is_cramped
    assert 5 < growths < 50


@pytest.mark.parametrize("beam_size", [1, 3, 4])
def test_a_recurrent_decoder_keeps_only_the_parents_slots(any_build, beam_size):
    chance, rows = np.random.default_rng(0), LiveRows(np.ones((5, beam_size), bool))
    plain, compiled = both = Slots(beam_size, oldest=2), CompiledSlots(beam_size, any_build, 2)
    for each in both:
        each.resize(5, 3 * beam_size)
    before = None
    for _ in range(50):
        parents = chance.integers(0, beam_size, (5, beam_size))
        taken = compiled.take(rows, parents)
        assert_array_equal(taken, plain.take(rows, parents))
        assert_array_equal(compiled.ages, plain.ages)
        if before is not None:
            assert_array_equal(plain.of_parents(rows), before[(parents + rows.first_cells).ravel()])
        before = taken
        assert not (plain.is_cramped or compiled.is_cramped)
