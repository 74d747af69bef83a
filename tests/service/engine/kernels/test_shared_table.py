"""The kernels that read one int8 table as the embedding and as the output layer."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from crossgaze_export.graphs import output_layer, transformer_network
from crossgaze_export.graphs.int8 import quantize
from crossgaze_export.graphs.output_layer import SampledOutput
from crossgaze_export.graphs.transformer_weights import Stack
from tests.support.kernel_inputs import normal, on_levels, rows_of


@pytest.fixture(autouse=True)
def screen_any_layer(monkeypatch):
    monkeypatch.setattr(output_layer, "_SCREENED_WEIGHTS", 0)


def trained(size, width):
    """A layer, and rows as a model gives them: off the origin, and pointing at a token each."""
    topics = normal(40, 12)[np.arange(size) * 7 % 40] + normal(size, 12) / 3
    weight = (topics @ normal(12, width) / 3 + normal(size, width) + normal(width)) / width**0.5

    def rows(tokens, sharpness, seed):
        return weight[tokens] * sharpness + normal(len(tokens), width, seed=seed) + 2

    sample = rows(np.arange(2000) % (size // 8), 8, seed=1)
    return SampledOutput(weight, normal(size), lambda: sample), rows


def choosing(layer):
    def build(g):
        asked = g.input("k", np.int64, 1), g.input("wanted", np.int64, "R", "W")
        grid = g.input("grid", np.int64, "B", "K")
        x = rows_of(g, layer.weight.shape[1])
        chosen = output_layer.best_tokens(g, x, layer, *asked, lambda: grid)
        chosen[1].name = "ids"
        return chosen

    return build


def feeds_for(x, k, beam_size=1):
    wanted, grid = np.arange(2 * len(x)).reshape(-1, 2), np.zeros((1, beam_size), np.int64)
    return {"x": x, "k": np.array([k]), "wanted": wanted, "grid": grid}


@pytest.mark.parametrize(("size", "width"), [(70, 8), (3001, 64), (2100, 200), (5000, 384)])
def test_any_token_can_win_however_sure_the_model_is(both, any_build, size, width):
    layer, rows = trained(size, width)
    plain, compiled = both(choosing(layer), any_build)
    for sharpness, count in ((0, 9), (4, 1), (12, 30), (30, 7)):
        x = on_levels(rows(np.linspace(0, size - 1, count, dtype=int), sharpness, 2), 127) / 3
        for k, beam_size in ((1, 1), (5, 1), (70, 1), (8, 4)):
            feeds = feeds_for(x, k, beam_size)
            (top, ids, wanted), (exact, exact_ids, exact_wanted) = compiled(**feeds), plain(**feeds)
            assert_array_equal(ids, exact_ids)
            assert_allclose(top, exact, atol=0.02 if beam_size == 1 else 0.06)
            assert_allclose(wanted, exact_wanted, atol=0.02 if beam_size == 1 else 0.06)


def test_a_greedy_choice_does_not_follow_k_or_the_other_rows(both, any_build):
    layer, rows = trained(5001, 64)
    _, compiled = both(choosing(layer), any_build)
    x = rows(np.arange(19) * 200, 12, 2) * 3
    top, ids, _ = compiled(**feeds_for(x, 300))
    for row in range(19):
        own_top, own_ids, _ = compiled(**feeds_for(x[row, None], 1))
        assert (own_top[0, 0], own_ids[0, 0]) == (top[row, 0], ids[row, 0])


def test_a_greedy_choice_gives_all_of_the_vocabulary_if_asked(both):
    layer, rows = trained(2003, 64)
    top, ids, _ = both(choosing(layer))[1](**feeds_for(rows([5, 900], 12, 2) * 3, 2003))
    assert_array_equal(np.sort(ids), [np.arange(2003)] * 2)
    assert_allclose(np.exp(top).sum(axis=1), 1, atol=0.01)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_row_that_is_not_finite_has_no_score_and_harms_no_other(both, any_build, value):
    layer, rows = trained(3001, 64)
    _, compiled = both(choosing(layer), any_build)
    x = rows(np.arange(9), 12, 2)
    x[3] = 0
    before, _, _ = compiled(**feeds_for(x, 1))
    x[1, 5] = value
    after, _, _ = compiled(**feeds_for(x, 1))
    assert np.isfinite(before).all() and not np.isfinite(after[1]).any()
    assert_array_equal(np.delete(after, 1, axis=0), np.delete(before, 1, axis=0))


@pytest.mark.parametrize(("size", "width"), [(70, 8), (1003, 200), (640, 256)])
def test_every_logit(both, any_build, size, width):
    layer, _ = trained(size, width)
    plain, compiled = both(
        lambda g: [output_layer.log_probs(g, rows_of(g, width), layer)], any_build
    )
    x = on_levels(normal(5, width), 127) / 9
    assert_allclose(compiled(x=x), plain(x=x), atol=1e-4)


def embedding(starts_from_zero, *shape):
    form = {"embedding_scale": 3, "int8_embedding": True, "starts_from_zero": starts_from_zero}
    stack = Stack(normal(50, 20), [], 1, normal(9, 20), **form)

    def build(g):
        ids, positions = g.input("ids", np.int64, *shape), g.input("positions", np.int64, "S")
        return [transformer_network._embed(g, stack, ids, lambda: positions)]

    return stack, build


@pytest.mark.parametrize("starts_from_zero", [False, True])
@pytest.mark.parametrize("ids", [[49, 0, 7], [[49, 0, 7], [1, 2, 3]]], ids=["rows", "sentences"])
def test_embedding(both, any_build, starts_from_zero, ids):
    ids, positions = np.array(ids), np.array([0, 8, 1])
    stack, build = embedding(starts_from_zero, *[None] * ids.ndim)
    factors = np.array([[0 if starts_from_zero else 3], [3], [3]])
    expected = (stack.embedding[ids] * factors + stack.positions[positions]).reshape(-1, 20)
    plain, compiled = (each(ids=ids, positions=positions)[0] for each in both(build, any_build))
    assert_allclose(compiled, plain, atol=1e-5)
    assert_allclose(compiled, expected, atol=0.06)


@pytest.mark.parametrize(("token", "position"), [(50, 0), (-1, 0), (0, 9), (0, -1)])
def test_an_index_outside_its_table_is_refused(both, token, position):
    _, compiled = both(embedding(False, "S")[1])
    with pytest.raises(Exception, match="break the rule"):
        compiled(ids=np.array([token]), positions=np.array([position]))


def test_weights_that_were_quantised_before_lose_nothing_unless_a_pair_could_saturate():
    own = np.array([[1, -2, 60, 0], [127, -1, 3, 3], [100, 100, 1, 0], [0, 0, 0, 0]])
    levels, scales = quantize((own / 37.3).astype(np.float32))
    assert_array_equal(levels[[0, 1, 3]], own[[0, 1, 3]])
    assert abs(levels[2, :2].sum(dtype=int)) <= 128
    assert_allclose(levels * scales[:, None], own / 37.3, atol=0.025)
