"""The main command: its flags, its report, and what it leaves on disk."""

import re

import numpy as np
import pytest
from conftest import ROOT
from graphs import Graph
from numpy.testing import assert_allclose

LSTM = ROOT / "examples" / "lstm.pb"
X = np.load(ROOT / "examples" / "lstm_x.npy")


@pytest.fixture
def three_negations(cli):
    """The arguments that turn each of three Neg nodes into an Abs."""
    (cli.folder / "rule.yaml").write_text("rule: absolute\nmatch:\n  y: Neg(x)\nreplace:\n  y: Abs(x)\n")
    g = Graph()
    g.op("Neg", g.op("Neg", g.op("Neg", g.placeholder("x"))), name="y")
    return ["--rules=rule.yaml", g, "out.pb"]


@pytest.mark.parametrize("target", ["tensorflow", "stock", "runtime", "ready"])
def test_each_target_gives_the_same_numbers(cli, target):
    cli(LSTM, "out.pb", "--target", target)
    assert any(op.startswith("FusedLSTM") for op in cli.json("info", "out.pb")["ops"]) == (target != "stock")
    want = cli.run(LSTM, {"x": X}, "y", "--no-rewrite")
    assert_allclose(cli.run("out.pb", {"x": X}, "y"), want, atol=1e-5)
    assert_allclose(cli.run("out.pb", {"x": X}, "y", "--no-rewrite"), want, atol=1e-5)


@pytest.mark.parametrize(("target", "layers"), [("runtime", 0), ("ready", 2)])
def test_only_a_ready_graph_runs_fused_with_no_rules(cli, target, layers):
    cli(LSTM, "out.pb", "--target", target)
    profile = cli.json("bench", "out.pb", *cli.feed({"x": X}), "--no-rewrite", "--profile", "--runs=1")["profile"]
    assert [step["op"] for step in profile].count("FusedLSTM") == layers


def test_the_report(cli, three_negations):
    assert cli(*three_negations).stdout == "inputs   x\noutputs  y\n     3 x absolute\nnodes    4 -> 4\n"
    report = cli.json(*three_negations)
    assert (report["inputs"], report["outputs"], report["fired"]) == (["x"], ["y"], {"absolute": 3})
    assert cli(*three_negations, "--quiet").stdout == ""
    assert "no rule fired" in cli(*three_negations, "--disable=absolute").stdout


@pytest.mark.parametrize("count", [0, 2])
def test_rewrites_are_traced_and_can_be_stopped(cli, three_negations, count):
    trace = cli(*three_negations, "--trace", "--stop-after", count).stderr
    assert re.findall(r"^(\d): absolute at '", trace, re.MULTILINE) == ["1", "2"][:count]
    assert cli.json("info", "out.pb")["ops"]["Neg"] == 3 - count


def test_run_takes_rules(cli, three_negations):
    rules, graph, _ = three_negations
    assert cli.run(graph, {"x": 2.0}, "y", rules) == 2
    assert cli.run(graph, {"x": 2.0}, "y", rules, "--no-rewrite") == -2


def test_a_pipe_carries_only_the_graph(cli):
    cli(LSTM, "out.pb")
    done = cli("-", "-", input=LSTM.read_bytes(), text=False)
    assert done.stdout == (cli.folder / "out.pb").read_bytes()
    assert b"nodes" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.pb"], "absent.pb"),
        ([LSTM, "--rules=absent.yaml"], "absent.yaml"),
        ([LSTM, "--outputs=next_stat"], "did you mean 'next_state'"),
        ([LSTM, "--shape=x=1,,16"], "the shape of 'x' is '1,,16'"),
        ([LSTM, "--shape=x=1,2,3"], "does not fit [1,2,3]"),
    ],
)
def test_a_failure_leaves_the_old_output(cli, arguments, message):
    (cli.folder / "out.pb").write_text("old")
    assert message in cli.error(*arguments, "out.pb")
    assert [(path.name, path.read_text()) for path in cli.folder.iterdir()] == [("out.pb", "old")]
