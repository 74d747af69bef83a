"""Rows and small graphs for the tests of the kernels."""

import numpy as np

from crossgaze_export.graphs import output_layer


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)


def on_levels(x, levels):
    """Rows that quantise without a tie, so that both sides round them alike."""
    return np.rint(x / np.abs(x).max(axis=1, keepdims=True) * levels).astype(np.float32) / 7


def rows_of(g, width, name="x"):
    return g.input(name, np.float32, "R", width)


def choosing(layer):
    def build(g):
        asked = g.input("k", np.int64, 1), g.input("wanted", np.int64, "R", "W")
        chosen = output_layer.best_tokens(g, rows_of(g, layer.weight.shape[1]), layer, *asked)
        chosen[1].name = "ids"
        return chosen

    return build
