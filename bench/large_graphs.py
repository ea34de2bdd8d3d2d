"""Unrolled LSTMs of many nodes or of many weights, for timing the rewriter."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np


class Recipe(NamedTuple):
    layers: int
    steps: int
    units: int
    as_keras: bool  # two kernels and the gates in another order, so that the weights must be rearranged


RECIPES = {
    "lstm_4k": Recipe(1, 250, 16, as_keras=False),
    "lstm_50k": Recipe(1, 3125, 16, as_keras=False),
    "lstm_500k": Recipe(1, 31250, 16, as_keras=False),
    "lstm_500mb": Recipe(4, 4, 2000, as_keras=False),
    "keras_lstm_500mb": Recipe(4, 4, 2000, as_keras=True),
}


def add_layer(recipe: Recipe, xs: list[Any], state: Any, random: np.random.Generator) -> list[Any]:
    import tensorflow as tf

    def weights(*shape: int) -> Any:
        return tf.constant(random.random(shape, np.float32) - 0.5)

    units = recipe.units
    kernels = [weights(units, 4 * units) for _ in range(2)] if recipe.as_keras else [weights(2 * units, 4 * units)]
    bias, h, c, ys = weights(4 * units), state, state, []
    for x in xs:
        if recipe.as_keras:
            i, f, g, o = tf.split(tf.nn.bias_add(x @ kernels[0] + h @ kernels[1], bias), 4, 1)
        else:
            i, g, f, o = tf.split(tf.nn.bias_add(tf.concat([x, h], 1) @ kernels[0], bias), 4, 1)
            f += 1
        c = c * tf.sigmoid(f) + tf.sigmoid(i) * tf.tanh(g)
        h = tf.tanh(c) * tf.sigmoid(o)
        ys.append(h)
    return ys


def make(recipe: Recipe, path: Path) -> None:
    import tensorflow as tf

    with tf.Graph().as_default() as graph:
        xs = tf.unstack(tf.compat.v1.placeholder(tf.float32, [recipe.steps, None, recipe.units], "x"))
        state = tf.compat.v1.placeholder(tf.float32, [None, recipe.units], "state")
        for layer in range(recipe.layers):
            xs = add_layer(recipe, xs, state, np.random.default_rng(layer))
        tf.identity(xs[-1], "y")
    path.write_bytes(graph.as_graph_def().SerializeToString())
