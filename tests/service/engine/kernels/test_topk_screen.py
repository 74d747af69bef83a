"""The screen of the vocabulary against the function that computes every logit."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from crossgaze_export.graphs import output_layer
from crossgaze_export.graphs.layers import Linear
from tests.support.kernel_inputs import choosing, normal


@pytest.fixture(autouse=True)
def screen_any_layer(monkeypatch):
    monkeypatch.setattr(output_layer, "_SCREENED_WEIGHTS", 0)


def uneven_layer(size, width):
    """With what trained ones have: a shared direction, and uneven scales."""
    uneven = np.exp(normal(width) / 2) * np.exp(normal(size, 1) / 4)
    return Linear(normal(size, width) * uneven + 3 * normal(width, seed=1), normal(size))


def layer_with_topics(size, width):
    """A few directions hold most of it, so that rows leave most blocks at an early stage."""
    topics = normal(40, 12)[np.arange(size) * 7 % 40] + normal(size, 12) / 3
    return Linear(topics @ normal(12, width) + normal(size, width) / 2, normal(size))


def feeds_for(x, k):
    return {"x": x, "k": np.array([k]), "wanted": np.arange(2 * len(x)).reshape(-1, 2)}


def assert_alike(plain, compiled, feeds):
    (top, ids, wanted), (exact_top, exact_ids, exact_wanted) = compiled(**feeds), plain(**feeds)
    assert (ids == exact_ids).mean() > 0.99
    assert_allclose(top, exact_top, atol=0.06)
    assert_allclose(wanted, exact_wanted, atol=0.06)


@pytest.mark.parametrize(("size", "width"), [(3001, 64), (2100, 200), (900, 2048)])
def test_screening_finds_the_best_tokens(both, any_build, size, width):
    layer = uneven_layer(size, width)
    sessions = both(choosing(layer), any_build)
    for sharpness in (0.3, 3):
        x = normal(14, width) * sharpness / width**0.5
        # Parallel to a token, a row gives the largest sum that 16 bits have to hold.
        x[:4] = (layer.weight[:4] - layer.weight.mean(axis=0)) / layer.weight.var(axis=0) / 8
        for k in (8, 100):
            assert_alike(*sessions, feeds_for(x, k))


@pytest.mark.parametrize("sharpness", [0.003, 0.03])
def test_any_token_can_win_and_those_left_early_count_in_the_sum(both, any_build, sharpness):
    layer = layer_with_topics(9000, 128)
    plain, compiled = both(choosing(layer), any_build)
    x = layer.weight[-1::-129] * sharpness
    for k in (8, 40, 1500):
        assert_alike(plain, compiled, feeds_for(x, k))


def test_a_token_that_wins_by_the_weakest_axes_alone_is_found(both):
    layer = layer_with_topics(9000, 128)
    *_, axes = np.linalg.svd(layer.weight - layer.weight.mean(axis=0), full_matrices=False)
    winners = np.arange(8999, 1000, -400)
    _, compiled = both(choosing(layer))
    _, ids, _ = compiled(**feeds_for(layer.weight[winners] @ axes[64:].T @ axes[64:] * 3, 8))
    assert_array_equal(ids[:, 0], winners)


@pytest.mark.parametrize("make", [uneven_layer, layer_with_topics])
def test_screening_does_not_follow_k_or_the_other_rows(both, make):
    _, compiled = both(choosing(make(5001, 64)))
    x, wanted = normal(19, 64) / 3, np.zeros((19, 1), np.int64)
    together = compiled(x=x, k=np.array([300]), wanted=wanted)
    for row in range(19):
        alone = compiled(x=x[row, None], k=np.array([8]), wanted=wanted[:1])
        for part, whole in zip(alone, together, strict=True):
            assert_array_equal(part[0], whole[row, :8])


def test_all_of_the_vocabulary_can_be_asked_for(both):
    _, compiled = both(choosing(layer_with_topics(2003, 64)))
    top, ids, _ = compiled(**feeds_for(normal(3, 64) / 8, 2003))
    assert_array_equal(np.sort(ids), [np.arange(2003)] * 3)
    assert_allclose(np.exp(top).sum(axis=1), 1, atol=0.02)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_row_that_is_not_finite_has_no_score_and_harms_no_other(both, any_build, value):
    _, compiled = both(choosing(layer_with_topics(3001, 64)), any_build)
    x = normal(9, 64) / 8
    x[3] = 0
    before, _, _ = compiled(**feeds_for(x, 8))
    x[1, 5] = value
    after, _, _ = compiled(**feeds_for(x, 8))
    assert np.isfinite(before).all()
    assert not np.isfinite(after[1]).any()
    assert_array_equal(np.delete(after, 1, axis=0), np.delete(before, 1, axis=0))
