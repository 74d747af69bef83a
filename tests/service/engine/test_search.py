import itertools
import random
import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose
from safetensors.numpy import load_file, save_file

from crossgaze.engine.decoders.binding import StepBinding
from crossgaze.engine.decoders.dynamic_shapes import DynamicShapeDecoder
from crossgaze.engine.interface import Ranking, ScoreTask, SearchTask
from crossgaze.engine.runtime.cuda.transfer import Allocation, HostTransfer
from crossgaze.engine.runtime.device import choose_device
from crossgaze.engine.runtime.model import Model
from crossgaze.engine.search.beam_search import BeamSearch
from crossgaze.engine.search.scoring import Scoring
from crossgaze_base.bundle import open_bundle
from crossgaze_export.readers.families import read_checkpoint
from crossgaze_export.writer import write_bundle
from tests.support.checkpoints import SENTENCES
from tests.support.oracle import Oracle
from tests.support.zoo import edit_json

RANKINGS = [Ranking(), Ranking(0.0), Ranking(0.6, "gnmt"), Ranking(0.2, "gnmt", 0.5)]
END, WORDS, SOURCE, DEPTH = 1, (0, 2, 3), [3, 2, 2, 3, 0, 1], 4


def alone(model, task):
    search = BeamSearch(model, DynamicShapeDecoder(model, task.beam_size))
    search.add({"only": task})
    while not (finished := search.step()):
        pass
    return finished["only"]


@pytest.fixture(scope="module")
def four_tokens(zoo, tmp_path_factory):
    """A T5 with a vocabulary of four, and every output of up to DEPTH tokens, forced."""
    folder = shutil.copytree(zoo.checkpoint("t5"), tmp_path_factory.mktemp("four") / "t5")
    weights = load_file(folder / "model.safetensors")
    weights["shared.weight"] = weights["shared.weight"][:4] / 4
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    edit_json(folder / "config.json", vocab_size=4)
    exported = tmp_path_factory.mktemp("b")
    write_bundle(read_checkpoint(folder, "t5", []), exported, "float32")
    bundle = open_bundle(exported)
    outputs = [(*w, END) for size in range(DEPTH) for w in itertools.product(WORDS, repeat=size)]
    outputs += itertools.product(WORDS, repeat=DEPTH)
    oracle = Oracle(folder)
    forced = {ids: oracle.force(SOURCE, list(ids)) for ids in outputs}
    return Model(bundle, choose_device("cpu")), forced


@pytest.mark.parametrize("ranking", RANKINGS, ids=str)
def test_a_beam_that_holds_everything_is_exhaustive(four_tokens, ranking):
    model, forced = four_tokens
    expected = {ids: each.score(**vars(ranking)) for ids, each in forced.items()}
    found = alone(model, SearchTask(SOURCE, DEPTH, 128, 128, ranking))
    assert len(found) == len(expected)
    assert {tuple(each.ids): each.score for each in found} == pytest.approx(expected, abs=1e-4)
    [best] = alone(model, SearchTask(SOURCE, DEPTH, 128, 1, ranking))
    assert tuple(best.ids) == max(expected, key=expected.get)
    assert all(each.truncated == (each.ids[-1] != END) for each in found)


def test_constraints_leave_exactly_the_outputs_that_obey_them(four_tokens):
    model, forced = four_tokens
    found = alone(model, SearchTask(SOURCE, DEPTH, 128, 128, no_repeat_ngram=2, prefix=[2]))
    allowed = [i for i in forced if i[0] == 2 and len(set(itertools.pairwise(i))) == len(i) - 1]
    assert sorted(tuple(each.ids) for each in found) == sorted(allowed)


@pytest.mark.parametrize("name", ["t5", "t5-gated", "marian"])
@pytest.mark.parametrize("precision", ["float32", "int8"])
def test_cached_steps_equal_one_full_pass(zoo, name, precision):
    """The long prefix takes the cache through several enlargements."""
    model, oracle = zoo.engine(name, precision), zoo.oracle(name)
    prefix = oracle.tokenizer(text_target=SENTENCES[-1]).input_ids[:-1]
    scoring, searched = Scoring(model), {}
    for text, start, ranking in zip(SENTENCES[::3], [[], prefix] * 2, RANKINGS, strict=True):
        task = SearchTask(oracle.source_ids(text), len(start) + 20, 3, 3, ranking, prefix=start)
        for rank, found in enumerate(alone(model, task)):
            searched[text, rank] = found
            scoring.add({(text, rank): ScoreTask(task.source, found.ids, ranking)})
    # In int8 a last-bit difference can round an activation to the next level.
    summary, tolerance = (np.mean, 0.03) if precision == "int8" else (np.max, 1e-3)
    scored = scoring.step()
    assert scored.keys() == searched.keys()
    for key, found in searched.items():
        assert summary(np.abs(np.subtract(found.log_probs, scored[key].log_probs))) < tolerance
        assert found.score == pytest.approx(scored[key].score, rel=tolerance, abs=tolerance)


@pytest.mark.parametrize("name", ["t5", "marian"])
@pytest.mark.parametrize("beam_size", [1, 3])
@pytest.mark.parametrize("precision", ["float32", "int8"])
def test_sentences_join_and_leave_without_a_trace(zoo, name, beam_size, precision):
    model, oracle, chance = zoo.engine(name, precision), zoo.oracle(name), random.Random(beam_size)
    tasks = {
        ticket: SearchTask(
            oracle.source_ids(chance.choice(SENTENCES)),
            max_tokens=chance.choice([4, 9, 40]),
            beam_size=beam_size,
            n_best=beam_size,
            ranking=chance.choice(RANKINGS),
            no_repeat_ngram=chance.choice([0, 0, 2]),
            prefix=chance.choice([[], [], [20, 21, 22]]),
            attention=chance.random() < 0.3,
        )
        for ticket in range(40)
    }
    search, waiting, running, finished = (
        BeamSearch(model, DynamicShapeDecoder(model, beam_size)),
        list(tasks),
        set(),
        {},
    )
    dropped = set()
    while waiting or running:
        if running and chance.random() < 0.15:
            dropped.add(leaving := chance.choice(sorted(running)))
            search.drop(leaving)
            running.remove(leaving)
        if joining := waiting[: chance.choice([0, 0, 0, 0, 1, 1, 2, 9])]:
            search.add({ticket: tasks[ticket] for ticket in joining})
            running.update(joining)
            del waiting[: len(joining)]
        if running:
            finished |= search.step()
            running -= finished.keys()

    assert dropped and finished.keys() == tasks.keys() - dropped
    for ticket, found in finished.items():
        for together, apart in zip(found, alone(model, tasks[ticket]), strict=True):
            assert together.ids == apart.ids
            assert together.score == pytest.approx(apart.score, abs=1e-3)
            if tasks[ticket].needs_attention:
                assert_allclose(together.attention, apart.attention, atol=1e-3)
            else:
                assert together.attention is None


def test_attention_reaches_the_host_only_while_a_sentence_needs_it(zoo, monkeypatch):
    fetched, run = [], StepBinding.run

    def watched(self, rows, asked):
        output = run(self, rows, asked)
        fetched.append(len(self._binding.get_outputs()))
        return output

    monkeypatch.setattr(StepBinding, "run", watched)
    model, search = (
        zoo.engine("t5"),
        BeamSearch(zoo.engine("t5"), DynamicShapeDecoder(zoo.engine("t5"), 2)),
    )
    search.add({"without": SearchTask(SOURCE, 9, 2, prefix=[5] * 8, attention=False)})
    search.step()
    search.add({"with": SearchTask(SOURCE, 1, 2)})
    assert search.step()["with"][0].attention.shape == (1, len(SOURCE))
    search.step()
    states = sum(each.kind == "token" for each in model.dimensions.states)
    assert [each - states for each in fetched] == [3, 4, 3]


def test_an_int8_sentence_is_blind_to_what_its_lane_held_before(zoo, monkeypatch):
    """The kernels take over a lane's memory without clearing it."""
    model, task = zoo.engine("t5", "int8"), SearchTask(SOURCE, 60, 5, 5, prefix=[5, 6] * 20)
    expected = alone(model, task)

    def poisoned(self, size):
        array = np.full(size // 4, np.nan, np.float32)
        return Allocation(array.ctypes.data, size, array)

    monkeypatch.setattr(HostTransfer, "allocate", poisoned)
    assert [(each.ids, each.score) for each in alone(model, task)] == [
        (each.ids, each.score) for each in expected
    ]
