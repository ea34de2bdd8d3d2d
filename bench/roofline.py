"""The least time that a model could take here: for each layer, the longer of its arithmetic and its weight traffic.

The arithmetic is the least that the runtime's methods allow: a quarter for a 3x3 convolution by Winograd's method and a
half for a 1x3 one, and none for the input product of a layer that looks its input up. Where products are paired,
those that are large enough take two thirds. Activations count as free.
"""

from __future__ import annotations

import json
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from cases import Run
from engines import import_graph

Shape = tuple[int, ...]


class Machine(NamedTuple):
    """For one core, in a second."""

    multiplications: float
    cache_bytes: int
    near_bytes: float  # read from the core's own cache
    far_bytes: float  # or from the shared one
    pairs: bool

    @staticmethod
    def measure(folder: Path, isa: str) -> Machine:
        program = folder / f"peak_{isa.removesuffix('-paired')}"
        rates = json.loads(subprocess.run([program], check=True, capture_output=True).stdout)
        return Machine(**rates, pairs=isa.endswith("-paired"))


class Work(NamedTuple):
    multiplications: float
    weights: int
    can_pair: bool
    passes: int = 1  # over the weights, each of which needs the one before


def can_pair(rows: float, depth: int, columns: int) -> bool:
    """As panels_for() in src/kernels/pack.c, for vectors of 16."""
    return rows >= 5 and (depth - 16) * -(-columns // 16) >= 200 + 3 * depth


def product(rows: float, matrix: Shape) -> Work:
    weights = int(np.prod(matrix))
    return Work(rows * weights, weights, can_pair(rows, int(np.prod(matrix[:-1])), matrix[-1]))


def convolution(node: Any, pixels: float, shape: Shape) -> Work:
    is_winograd = set(node.get_attr("strides")) == {1} and shape[:2] in ((3, 3), (1, 3)) and min(shape[2:]) >= 16
    if not is_winograd:
        return product(pixels, shape)
    return product(pixels / (shape[0] + 1), shape)._replace(can_pair=can_pair(pixels, shape[2], shape[3]))


def recurrence(node: Any, shapes: list[Shape], names: list[str]) -> list[Work]:
    named = dict(zip(names, shapes))
    first, second = named.get("ids", shapes[0])[:2]
    stated = node.node_def.attr
    steps = second if "time_major" in stated and not stated["time_major"].b else first
    directions = 2 if "direction" in stated and stated["direction"].s == b"both" else 1
    weights = int(np.prod(named["r"])) // directions
    inputs = [] if "ids" in named else [product(first * second, named["w"])]
    pairs = can_pair(first * second / steps, named["r"][0], named["r"][1] // directions)
    return inputs + [Work(first * second * weights, weights, pairs, steps)] * directions


def node_work(node: Any, kind: str, shapes: list[Shape], result: Shape) -> list[Work]:
    rows = float(np.prod(result[:-1]))
    if kind in ("MatMul", "BatchMatMulV2", "FusedMatMul"):
        return [product(rows, shapes[1])]
    if kind in ("Conv2D", "FusedConv2D"):
        return [convolution(node, rows, shapes[1])]
    if kind == "PooledConv2D":
        return [convolution(node, rows * np.prod(node.get_attr("ksize")), shapes[1])]
    if kind == "GatedConv2D":
        return [convolution(node, rows, shapes[1]), product(rows, shapes[3])]
    if kind == "SeparableConv2D":
        return [product(float(np.prod(shapes[0][:-1])), shapes[1]), product(rows, shapes[3]), product(rows, shapes[5])]
    if kind in ("LSTMCell", "GRUCell", "RNNCell"):
        first = 3 if kind == "LSTMCell" else 2
        return [product(rows, shape) for shape in shapes[first : first + 2]]
    if kind in ("LSTMBlockCell", "GRUBlockCell"):
        return [product(rows, shape) for shape in (shapes[3:4] if kind == "LSTMBlockCell" else shapes[2:4])]
    if kind == "BlockLSTM":
        steps, _, units = result
        state = Work(rows * 4 * units**2, 4 * units**2, can_pair(rows / steps, units, 4 * units), steps)
        return [product(rows, (shapes[1][-1], 4 * units)), state]
    if kind.endswith(("LSTM", "GRU", "RNN")):
        source = ["table", "ids"] if kind.startswith("Lookup") else ["x"]
        return recurrence(node, shapes, source + (["h", "c"] if kind.endswith("LSTM") else ["h"]) + ["w", "r"])
    return []


def model_work(command: Path, run: Run) -> list[Work]:
    """Has TensorFlow run the graph that the runtime runs, to learn the shapes at each layer."""
    import tensorflow as tf

    feeds, path = run.arrays("inputs"), run.cache / "runtime.pb"
    subprocess.run([command, "--target", "runtime", *run.boundary, run.graph, path], check=True)
    graph = import_graph(path)
    nodes = [node for node in graph.get_operations() if len(node.inputs) > 1 and node.outputs]
    with tf.compat.v1.Session(graph=graph) as session:
        values = session.run([(list(node.inputs), node.outputs[0]) for node in nodes], feeds)
    return [
        work
        for node, (inputs, result) in zip(nodes, values)
        for work in node_work(node, node.type.split("_")[0], [np.shape(value) for value in inputs], np.shape(result))
    ]


def least_microseconds(machine: Machine, works: list[Work], threads: int) -> float:
    """Weights stay in the cores' own caches as far as they fit: between a layer's steps, or else between runs."""
    all_bytes = 4 * sum(work.weights for work in works)
    seconds = 0.0
    for work in works:
        size = 4 * work.weights
        near = min(1, threads * machine.cache_bytes / (size if work.passes > 1 else all_bytes))
        traffic = work.passes * size * (near / machine.near_bytes + (1 - near) / machine.far_bytes)
        share = 2 / 3 if machine.pairs and work.can_pair else 1
        seconds += max(share * work.multiplications / machine.multiplications, traffic) / threads
    return seconds * 1e6
