"""What the engine promises whatever the rule. test/language has the forms of pattern, as rules with tests."""

import random
import re

import numpy as np
import pytest
from graphs import Graph, Raw
from numpy.testing import assert_allclose
from rule_files import LEAKY_RELU, LSTM_CELL, load, nodes_of, rule

NEGATED_SUB = rule("swap", "Neg(Sub(a, b))", "Sub(b, a)")


def negated_sub(g, *controls):
    difference = g.op("Sub", g.placeholder("a", [3]), g.placeholder("b", [3]), *controls, name="inner")
    return g.op("Neg", difference, name="negated")


def test_leaky_relu_example(cli):
    g = Graph()
    x = g.placeholder("x", [None, 3])
    for name, alpha in {"y": 0.2, "frozen/y": 0.3, "steep": 2.0, "vector": [0.1, 0.2, 0.3]}.items():
        g.op("Maximum", g.op("Mul", alpha, x), x, name=name)
    cli(load(cli, LEAKY_RELU), "--verify", g, "out.pbtxt")
    assert [name for name, node in nodes_of(cli, "out.pbtxt").items() if node.op == "LeakyRelu"] == ["y"]


def test_a_replacement_takes_the_name_and_a_name_that_survives_keeps_its_value(cli):
    g = Graph()
    g.op("Mul", negated_sub(g), "inner", name="y")
    cli(load(cli, NEGATED_SUB), g, "out.pbtxt")
    nodes = nodes_of(cli, "out.pbtxt")
    assert nodes["negated"] == ("Sub", ["b", "a"])
    assert nodes["inner"] == ("Sub", ["a", "b"])


def test_an_output_that_becomes_an_input_keeps_its_name(cli):
    g = Graph()
    g.op("Neg", g.op("Neg", g.placeholder("x", [3])), name="y")
    cli(load(cli, rule("twice", "Neg(Neg(x))", "x")), g, "out.pbtxt")
    assert nodes_of(cli, "out.pbtxt") == {"x": ("Placeholder", []), "y": ("Identity", ["x"])}


def test_a_replacement_waits_for_the_effects_that_the_match_did(cli):
    g = Graph()
    g.node("Assert", [g.placeholder("ok", [], bool), "ok"], {"T": Raw("list { type: DT_BOOL }")}, "check")
    negated_sub(g, "^check")
    assert cli.json(load(cli, NEGATED_SUB), g, "out.pbtxt")["fired"] == {"swap": 1}
    assert nodes_of(cli, "out.pbtxt")["negated"] == ("Sub", ["b", "a", "^check"])


@pytest.mark.parametrize("number", [0.0, 2.0], ids=["plus_zero", "fold_constant"])
def test_a_replacement_waits_for_the_effects_that_a_constant_did(cli, number):
    g = Graph()
    g.node("Assert", [g.placeholder("ok", [], bool), "ok"], {"T": Raw("list { type: DT_BOOL }")}, "check")
    term = g.op("Neg", g.under("check", g.const, number))
    g.op("Exp", g.op("Add", g.placeholder("x", [3]), term), name="y")
    cli("--outputs", "y", g, "out.pbtxt")
    assert "check" in nodes_of(cli, "out.pbtxt")


def test_what_waited_for_the_match_waits_for_its_replacement(cli):
    g = Graph()
    g.op("Exp", g.placeholder("x", [3]), "^" + negated_sub(g), name="y")
    cli(load(cli, NEGATED_SUB), g, "out.pbtxt")
    nodes = nodes_of(cli, "out.pbtxt")
    assert (nodes["y"].inputs, nodes["negated"].op) == (["x", "^negated"], "Sub")


@pytest.mark.parametrize("op", ["RandomUniform", "Mystery"])
def test_stateful_and_unknown_ops_are_neither_folded_nor_merged(cli, op):
    g = Graph()
    shape = g.const([3])
    g.op("Sub", *(g.op(op, shape, dtype=np.float32) for _ in range(2)), name="y")
    cli(g, "out.pbtxt")
    assert cli.json("info", "out.pbtxt")["ops"][op] == 2


@pytest.mark.parametrize(
    ("first", "second", "winner"),
    [
        ({}, {}, "first"),
        ({}, {"priority": 1}, "second"),
        ({"priority": -1}, {}, "second"),
        ({"priority": 9}, {"stage": "tidy"}, "second"),
        ({"stage": "polish"}, {}, "second"),
    ],
)
def test_stage_then_priority_then_order_decide(cli, first, second, winner):
    g = Graph()
    g.op("Neg", g.placeholder("x", [3]))
    rules = load(cli, rule("first", "Neg(x)", "Sub(0, x)", **first), rule("second", "Neg(x)", "Mul(x, -1)", **second))
    assert cli.json(rules, g, "out.pb")["fired"] == {winner: 1}


def test_earlier_stages_stay_at_work_and_runtime_waits_for_its_target(cli):
    g = Graph()
    g.op("Neg", g.placeholder("x", [3]))
    early, late = (
        rule("early", "Sub(0, x)", "Mul(x, -1)", stage="tidy"),
        rule("late", "Neg(x)", "Sub(0, x)", stage="runtime"),
    )
    assert cli.json(load(cli, early, late), g, "out.pb")["fired"] == {}
    assert cli.json(load(cli, early, late), g, "out.pb", "--target=runtime")["fired"] == {"early": 1, "late": 1}


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (
            [rule("to", "Neg(x)", "Sub(0, x)"), rule("fro", "Sub(0, x)", "Neg(x)")],
            r"the rules 'to' \(rules.yaml:1:7\) and 'fro' \(.*\) keep undoing each other",
        ),
        ([rule("grow", "Neg(x)", "Neg(Neg(Neg(x)))")], r"the rule 'grow' .* keeps matching its own replacement"),
    ],
)
def test_endless_rules_are_stopped_and_named(cli, rules, message):
    g = Graph()
    g.op("Neg", g.placeholder("x", [3]))
    assert re.search(message, cli.error(load(cli, *rules), g, "out.pb"))
    assert not (cli.folder / "out.pb").exists()


def test_custom_ops_and_ops_that_the_runtime_lacks_are_matched_and_built(cli):
    g = Graph()
    g.op("MyScale", g.op("Cholesky", g.placeholder("x", [3, 3])), name="y", gain=2.0)
    declarations = [
        'op: "MyScale(x: T) -> (y: T) {T: type, gain: float = 1}"',
        'op: "MyFast(x: T) -> (y: T) {T: type, k: float}"',
    ]
    rules = load(cli, *declarations, rule("fast", "MyScale(Cholesky(x), gain=g)", "MyFast(MatrixInverse(x), k=g * 2)"))
    cli(rules, g, "out.pbtxt")
    assert [node.op for node in nodes_of(cli, "out.pbtxt").values()] == ["Placeholder", "MatrixInverse", "MyFast"]
    assert re.search(r'key: "k"\s+value {\s+f: 4\s', (cli.folder / "out.pbtxt").read_text())


def test_constants_in_a_replacement_are_folded(cli):
    g = Graph()
    g.op("Neg", g.op("MatMul", g.placeholder("x", [None, 2]), np.eye(2)), name="y")
    cli(load(cli, rule("inside", "Neg(MatMul(x, w))", "MatMul(x, Neg(w))")), "--verify", g, "out.pb")
    assert cli.json("info", "out.pb")["ops"] == {"Placeholder": 1, "Const": 1, "MatMul": 1}


# ---- lstm_cell()


def lstm_step(g, rng, name, gates="icfo", state_first=False, transposed=False, **parts):
    """Adds a cell of 3 inputs and 2 units. Any of w, b, forget, x, h and c may be given."""
    dtype = parts.get("dtype", np.float32)
    x, h, c = (parts.get(key) or g.placeholder(f"{name}/{key}", [None, n], dtype) for key, n in zip("xhc", (3, 2, 2)))
    w = parts.get("w") or g.const(rng.normal(size=(8, 5) if transposed else (5, 8)), dtype)
    b = parts.get("b") or g.const(rng.normal(size=8), dtype)
    both = g.op("ConcatV2", *((h, x) if state_first else (x, h)), 1, N=2)
    z = g.op("BiasAdd", g.op("MatMul", both, w, transpose_b=transposed), b)
    split = g.op("Split", 1, z, num_split=4, T=dtype)
    gate = {letter: f"{split}:{index}" for index, letter in enumerate(gates)}
    keep = g.op("Sigmoid", g.op("AddV2", gate["f"], parts.get("forget") or g.const(1.5, dtype)))
    news = g.op("Mul", g.op("Sigmoid", gate["i"]), g.op("Tanh", gate["c"]))
    c_new = g.op("Add", g.op("Mul", c, keep), news, name=f"{name}/c_new")
    g.op("Identity", c_new, name=f"{name}/state")
    return g.op("Mul", g.op("Sigmoid", gate["o"]), g.op("Tanh", c_new), name=f"{name}/h_new")


def unguarded_cell_rule(gates="icfo", state_first=False, transposed=False):
    """The example rule with no `where`, so that only the action can refuse."""
    text = re.sub(r"where:\n(  - .*\n)+", "", LSTM_CELL).replace("value(forget)", "forget")
    text = re.sub(r"gates:(\d)", lambda found: f"gates:{gates.index('icfo'[int(found[1])])}", text)
    text = text.replace("(x, h, axis)", "(h, x, axis)" if state_first else "(x, h, axis)")
    text = text.replace("axis), w)", f"axis), w, transpose_b={transposed})")
    return text.replace('"icfo"', f'"{gates}", state_first={state_first}, transposed={transposed}')


def test_the_lstm_cell_example(cli, rng):
    g = Graph()
    lstm_step(g, rng, "two", h=lstm_step(g, rng, "one"), c="one/c_new")
    report = cli.json(load(cli, LSTM_CELL), "--verify", g, "out.pb")
    assert report["fired"]["basic_lstm_cell"] == 2
    assert "Sigmoid" not in cli.json("info", "out.pb")["ops"]


@pytest.mark.parametrize(
    "form", [{"gates": "ifco"}, {"gates": "ofci"}, {"state_first": True}, {"transposed": True, "state_first": True}]
)
def test_lstm_cell_takes_any_layout(cli, rng, form):
    g = Graph()
    lstm_step(g, rng, "cell", forget=g.const([0.5, 2.0]), **form)
    rules = load(cli, unguarded_cell_rule(**form))
    assert cli.json(rules, "--verify", g, "out.pb")["fired"]["basic_lstm_cell"] == 1
    inputs = {f"cell/{key}": rng.normal(size=(4, n)) for key, n in zip("xhc", (3, 2, 2))}
    assert_allclose(
        cli.run(g, inputs, "cell/h_new", rules), cli.run(g, inputs, "cell/h_new", "--no-rewrite"), atol=1e-5
    )


@pytest.mark.parametrize(
    ("parts", "reason"),
    [
        (lambda g: {"w": g.placeholder("w", [5, 8])}, "the kernel is not constant: it is Placeholder 'w'"),
        (lambda g: {"b": g.placeholder("b", [8])}, "the bias is not constant: it is Placeholder 'b'"),
        (lambda g: {"dtype": np.float64}, "the kernel is float64"),
        (lambda g: {"c": g.placeholder("c", [None, 1])}, "has shape [?,1], but the kernel needs [?,2]"),
        (
            lambda g: {"x": g.placeholder("x", [None, 4]), "h": g.placeholder("h", [None, 1])},
            "has shape [?,4], but the kernel needs [?,3]",
        ),
        (lambda g: {"b": g.const(np.ones(7))}, "cannot run: "),
        (lambda g: {"forget": g.const(np.ones((4, 2)))}, "is neither one float32 constant nor 2"),
        (lambda g: {"forget": g.placeholder("f", [])}, "the forget bias, Placeholder 'f', is neither"),
    ],
)
def test_lstm_cell_refuses_with_a_reason_and_others_still_fuse(cli, rng, parts, reason):
    g = Graph()
    lstm_step(g, rng, "odd", **parts(g))
    odd = set(g.nodes)
    lstm_step(g, rng, "plain")
    rules = load(cli, unguarded_cell_rule())
    report = cli.json(rules, g, "out.pbtxt")
    assert report["fired"]["basic_lstm_cell"] == 1
    assert odd <= set(nodes_of(cli, "out.pbtxt"))
    [leftover] = report["unfused"]
    assert (leftover["what"], leftover["rule"]) == ("the gates at 'odd/c_new'", "basic_lstm_cell")
    assert reason in leftover["reason"]
    assert reason in cli("explain", rules, "basic_lstm_cell", g).stdout


def test_leftovers_that_are_alike_are_reported_once(cli, rng):
    g = Graph()
    w = g.placeholder("w", [5, 8])
    for index in range(3):
        lstm_step(g, rng, f"cell{index}", w=w)
    assert cli(load(cli, LSTM_CELL), g, "out.pb").stdout.partition("unfused")[2].splitlines() == [
        "  the gates at 'cell0/c_new', and 2 more like it",
        "         closest: basic_lstm_cell (rules.yaml:11:5) at 'cell0/h_new'",
        "         const(w) is false: w is Placeholder 'w'",
    ]


def test_a_loop_that_stays_is_reported(cli):
    g = Graph()
    g.loop(lambda x: g.op("Less", x, 100.0), lambda x: [g.op("Mul", x, 2.0)], [g.placeholder("x", [])])
    assert cli.json(g, "out.pb")["unfused"][0]["what"] == "the loop 'frame_1', which is not a plain scan"


def test_looking_for_leftovers_leaves_the_bytes_alone(cli, rng):
    g = Graph()
    lstm_step(g, rng, "odd", forget=g.const(np.ones((4, 2))))
    lstm_step(g, rng, "plain")
    rules = load(cli, unguarded_cell_rule())
    assert cli.json(rules, g, "looked.pb")["unfused"]
    assert not cli.json(rules, g, "plain.pb", "--stop-after=1000")["unfused"]
    assert (cli.folder / "looked.pb").read_bytes() == (cli.folder / "plain.pb").read_bytes()


@pytest.mark.parametrize("seed", range(4))
def test_node_order_does_not_matter_and_bytes_repeat(cli, rng, seed):
    g = Graph()
    h = lstm_step(g, rng, "two", h=lstm_step(g, rng, "one"), c="one/c_new")
    g.op("Maximum", h, g.op("Mul", h, 0.1), name="y")
    flags = ["--rules=builtin", load(cli, LSTM_CELL.replace("basic_lstm", "my"))]
    cli(*flags, g, "first.pb")
    cli(*flags, g, "again.pb")
    assert (cli.folder / "first.pb").read_bytes() == (cli.folder / "again.pb").read_bytes()
    g.nodes = dict(random.Random(seed).sample(list(g.nodes.items()), len(g.nodes)))
    cli(*flags, g, "shuffled.pb")
    assert cli("diff", "first.pb", "shuffled.pb").stdout == ""


# ---- fuse()

GATED = rule("gated", "Mul(Sigmoid(x), x)", 'fuse("Gated", gain=2)')


@pytest.fixture
def two_gates():
    g = Graph()
    x = g.placeholder("x", [None, 3])
    for name in ("first", "y"):
        x = g.op("Mul", g.op("Sigmoid", x), x, name=name)
    return g


def test_fuse_makes_one_function_for_all_that_are_alike(cli, two_gates):
    cli(load(cli, GATED), "--verify", two_gates, "out.pbtxt")
    nodes = nodes_of(cli, "out.pbtxt")
    assert re.fullmatch("Gated_[0-9a-f]{8}", nodes["y"].op)
    assert (nodes["first"], nodes["y"].inputs) == ((nodes["y"].op, ["x"]), ["first"])
    assert 'key: "gain"' in (cli.folder / "out.pbtxt").read_text()


def test_what_fuse_made_is_left_alone_when_it_is_read_back(cli, two_gates):
    cli(load(cli, GATED), two_gates, "once.pb")
    assert cli.json("--rules=builtin", load(cli, GATED), "once.pb", "twice.pb")["fired"] == {}
    cli("diff", "once.pb", "twice.pb")


def test_later_rules_know_the_shapes_that_fuse_gives(cli, two_gates):
    two_gates.op("Neg", "y")
    late = rule("late", "Neg(x)", "Sub(0, x)", stage="polish", where="dim(x, 1) == 3")
    assert cli.json(load(cli, GATED, late), two_gates, "out.pb")["fired"] == {"gated": 2, "late": 1}


def test_fuse_is_inlined_for_stock(cli, two_gates):
    cli(load(cli, GATED), "--verify", "--target=stock", two_gates, "out.pb")
    assert cli.json("info", "out.pb")["functions"] == 0


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        ('fuse("my op")', '"my op" cannot name an op'),
        ('fuse("FusedLSTM")', "FusedLSTM is one of the runtime's own ops"),
        ('fuse("A", x)', "cannot be an output of A"),
        ('fuse("A", inputs=[])', "which is neither constant nor among its inputs"),
    ],
)
def test_fuse_refuses_with_a_reason(cli, two_gates, call, reason):
    assert reason in cli("explain", load(cli, rule("r", "Mul(Sigmoid(x), x)", call)), "r", two_gates).stdout


@pytest.mark.parametrize("mask", ["flags", "lengths"])
def test_a_long_masked_layer_fuses_whole(cli, rng, mask):
    """Its mask has more readers than can be compared one by one."""
    steps = 150
    g = Graph()
    xs = g.op("Unpack", g.placeholder("x", [steps, 2, 3]), num=steps)
    flags = g.op("Unpack", g.placeholder("flags", [steps, 2, 1], bool), num=steps)
    lengths = g.placeholder("lengths", [2], np.int64)
    w, r, b = (g.const(rng.normal(size=shape) / 2) for shape in ([3, 3], [3, 3], [3]))
    h, ys = g.placeholder("h", [2, 3]), []
    for t in range(steps):
        new = g.op("Tanh", g.op("Add", g.op("BiasAdd", g.op("MatMul", f"{xs}:{t}", w), b), g.op("MatMul", h, r)))
        chosen = []
        for old in (h, g.const(np.zeros([2, 3]))):
            if mask == "flags":
                chosen.append(g.op("SelectV2", f"{flags}:{t}", new, old, T=np.float32))
            else:
                ended = g.op("LessEqual", lengths, g.const(t, np.int64))
                chosen.append(g.op("Select", ended, old, new, T=np.float32))
        h = chosen[0]
        ys.append(chosen[1])
    g.op("Pack", *ys, N=steps, name="y")
    cli("--verify", "--outputs", f"y,{h}", g, "out.pbtxt")
    ops = [node.op for node in nodes_of(cli, "out.pbtxt").values()]
    assert [op[:8] for op in ops if "RNN" in op or "Select" in op] == ["FusedRNN"]


def test_a_long_chain_of_alternatives_compiles(cli):
    lines = "".join(f"  v{i}: Neg(v{i + 1}) or Abs(v{i + 1})\n" for i in range(60))
    g = Graph()
    y = g.placeholder("x", [3])
    for _ in range(60):
        y = g.op("Abs", y)
    text = f"rule: chain\nmatch:\n{lines}replace:\n  v0: Square(v60)\n"
    assert cli.json(load(cli, text), g, "out.pbtxt")["fired"] == {"chain": 1}
