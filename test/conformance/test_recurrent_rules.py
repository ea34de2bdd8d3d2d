"""Each layer of a drawn recurrent model becomes one node, with TensorFlow's answers, whatever the node order."""

import os

import pytest
import tensorflow as tf
from differential import mismatch, rewrite
from recurrent_models import draw_model
from rewriting import run_in_runtime, run_in_tensorflow

FIRST_SEED = int(os.environ.get("FIRST_SEED", "0"))
# Mixes that few seeds draw: a masked RNN with its state fed, and peepholes on a constant state of one row.
RARE_SEEDS = (3191, 4094)
UNFUSED = ("Sigmoid", "Tanh", "MatMul", "Enter", "While", "StatelessWhile")


def rewritten(folder, source, *flags):
    rewrite(*flags, source, "out.pb", folder=folder)
    return tf.compat.v1.GraphDef.FromString((folder / "out.pb").read_bytes())


def assert_fused(graph_def, model):
    ops = [node.op for node in graph_def.node]
    layers = [op for op in ops if op.startswith(("FusedLSTM", "FusedGRU", "FusedRNN", "BlockLSTM"))]
    left = sorted({op for op in ops if op in UNFUSED or "Cell" in op})
    assert not left, str(model)
    assert 1 <= len(layers) <= model.layers, str(model)


def check(model, tmp_path):
    names = [name.split(":")[0] for name in model.outputs]
    wants = run_in_tensorflow(model.graph_def, names, model.feeds)
    (tmp_path / "in.pb").write_bytes(model.graph_def.SerializeToString())
    outputs = ("--outputs", ",".join(names))

    def assert_right(answers):
        assert not any(mismatch(got, want, 1e-4) for got, want in zip(answers, wants)), str(model)

    stock = rewritten(tmp_path, "in.pb", "--target", "stock", *outputs)
    assert_right(run_in_tensorflow(stock, names, model.feeds))
    fused = rewritten(tmp_path, "in.pb", *outputs)
    assert_right(run_in_tensorflow(fused, names, model.feeds))
    assert_right(run_in_runtime(tmp_path, fused, names, model.feeds))
    assert_fused(fused, model)
    assert_fused(rewritten(tmp_path, "out.pb", *outputs), model)


@pytest.mark.parametrize("seed", sorted({*range(FIRST_SEED, FIRST_SEED + 200), *RARE_SEEDS}))
def test_drawn_model(seed, tmp_path):
    check(draw_model(seed), tmp_path)


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + 60))
def test_long_model(seed, tmp_path):
    """Longer than any list that a search keeps short."""
    check(draw_model(seed, steps=(70, 90)), tmp_path)
