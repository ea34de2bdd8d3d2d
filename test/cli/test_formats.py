"""Every form that a model or an array comes in gives the same numbers."""

import io
import shutil

import numpy as np
import pytest
from conftest import ROOT
from graphs import Graph, Raw
from wire import attr, field, node

MODELS = ROOT / "test" / "models"
WEIGHTS = np.array([[1.5, -2], [0.1, 1e-20], [3, 4]], np.float32)
X = np.arange(6, dtype=np.float32).reshape(2, 3)


def dense():
    g = Graph()
    g.op("MatMul", g.placeholder("x", [None, 3]), WEIGHTS, name="y")
    return g


def answers(model):
    return np.load(MODELS / model / "answers.npz")


def assert_close(got, want):
    assert got.shape == want.shape
    np.testing.assert_allclose(got, want, rtol=1e-5, atol=1e-5)


# ---- GraphDefs

SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: ("# first\n" + text).replace("\n", "\r").encode(),
    "mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "comments": lambda text: ("# é \x1b {\n\n" + text.replace("\n", ' # "}\n')).encode("latin-1"),
    "colons": lambda text: text.replace("node {", "node: {").replace("} }", "}; },").encode(),
    "angles": lambda text: text.replace("dim { size: 3 }", "dim < size: 0x3 >").encode(),
    "strings": lambda text: text.replace('"MatMul"', "'M\\x61t' \"\\115\\u0075l\"").encode(),
    "lists": lambda text: text.replace('input: "x" input: "Const_1"', 'input: ["x", "Const_1"]').encode(),
    "numbers": lambda text: text.replace("DT_FLOAT", "1").encode(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_text_reads_the_same_however_it_is_spelt(cli, form):
    content = SAVED_AS[form](dense().text())
    assert content != dense().text().encode()
    (cli.folder / "named.anything").write_bytes(content)
    assert_close(cli.run("named.anything", {"x": X}, "y"), X @ WEIGHTS)


@pytest.mark.parametrize(
    ("tensor", "want"),
    [
        ("dtype: DT_FLOAT float_val: [1e-3f, -inf]", np.array([1e-3, -np.inf, -np.inf], np.float32)),
        ("dtype: DT_FLOAT", np.zeros(3, np.float32)),
        ("dtype: DT_DOUBLE double_val: [0.1, nan, 2, 9]", np.array([0.1, np.nan, 2])),
        ("dtype: DT_INT8 int_val: [-128, 5]", np.array([-128, 5, 5], np.int8)),
        ("dtype: DT_UINT16 int_val: 65535", np.full(3, 65535, np.uint16)),
        ("dtype: DT_INT64 int64_val: -9223372036854775808", np.full(3, -(2**63))),
        ("dtype: DT_UINT64 uint64_val: 18446744073709551615", np.full(3, 2**64 - 1, np.uint64)),
        ("dtype: DT_BOOL bool_val: [True, f]", np.array([True, False, False])),
        (r'dtype: DT_BOOL tensor_content: "\2\0\1"', np.array([True, False, True])),
        ("dtype: DT_HALF half_val: [15360, 49152]", np.array([1, -2, -2], np.float16)),
        (r'dtype: DT_UINT8 tensor_content: "abc" int_val: 1', np.array([97, 98, 99], np.uint8)),
    ],
)
def test_every_tensor_encoding(cli, tensor, want):
    g = Graph()
    value = Raw(f"tensor {{ tensor_shape {{ dim {{ size: 3 }} }} {tensor} }}")
    g.node("Const", [], {"dtype": Raw("type: " + tensor.split()[1]), "value": value}, "y")
    cli(g, "out.pbtxt")
    got = cli.run("out.pbtxt", {}, "y")
    assert (got.dtype, got.tobytes()) == (want.dtype, want.tobytes())


CARRIED = r"""
node { name: "a" op: "Mystery" device: "/gpu:3"
       attr { key: "odd" value { list { f: [0.1, 16777217] } } }
       attr { key: "quantized" value { tensor { dtype: DT_QINT8 tensor_shape {} int_val: 3 } } }
       attr { key: "zero" value { b: false } }
       experimental_debug_info { original_node_names: "\303\251" }
       experimental_type { type_id: TFT_PRODUCT args { type_id: TFT_ARRAY i: 0 } } }
versions { producer: 9999 min_consumer: 12 bad_consumers: 4 }
debug_info { files: "model.py" frames_by_id { key: 18446744073709551615 value { line: 0 } } }
"""


def test_what_is_not_understood_survives_both_forms(cli):
    (cli.folder / "in.pbtxt").write_text(CARRIED)
    cli("in.pbtxt", "one.pb")
    cli("one.pb", "two.pbtxt")
    cli("two.pbtxt", "three.pb")
    assert (cli.folder / "one.pb").read_bytes() == (cli.folder / "three.pb").read_bytes()
    text = " ".join((cli.folder / "two.pbtxt").read_text().split())
    for part in ("/gpu:3", "f: 0.1 f: 16777216", "DT_QINT8", "b: false", r'"\303\251"', "TFT_ARRAY i: 0"):
        assert part in text
    assert "bad_consumers: 4" in text
    assert "key: 18446744073709551615 value { line: 0 }" in text


def test_unknown_fields_survive_in_binary_and_are_not_dropped_in_text(cli):
    content = node("a", "Mystery", attr("k", field(3, 7), field(77, "in attr")), field(88, "in node")) + field(99, 5)
    (cli.folder / "in.pb").write_bytes(content)
    cli("in.pb", "out.pb")
    assert (cli.folder / "out.pb").read_bytes() == content
    assert "unknown field 88, which text cannot hold" in cli.error("in.pb", "out.pbtxt")


NAME, OP, INPUT, FLOAT = field(1, "y"), field(2, "Neg"), field(3, "x"), attr("T", field(6, 1))
SOURCE, VERSIONS = node("x", "Placeholder", attr("dtype", field(6, 1))), field(4, field(1, 38))


@pytest.mark.parametrize(
    "content",
    [
        SOURCE + field(1, FLOAT, INPUT, OP, NAME) + VERSIONS,
        SOURCE + field(1, NAME, OP, FLOAT, INPUT) + VERSIONS,
        SOURCE + field(1, field(1, "first"), field(2, "Abs"), INPUT, FLOAT, NAME, OP) + VERSIONS,
        SOURCE + VERSIONS + field(1, NAME, OP, INPUT, FLOAT),
        field(1, NAME, OP, INPUT, FLOAT) + SOURCE + VERSIONS,
    ],
)
def test_binary_fields_may_come_in_any_order(cli, content):
    (cli.folder / "in.pb").write_bytes(content)
    cli("in.pb", "out.pb")
    assert (cli.folder / "out.pb").read_bytes() == SOURCE + field(1, NAME, OP, INPUT, FLOAT) + VERSIONS


def test_a_graph_may_hold_the_magic_bytes_of_an_archive(cli):
    content = node("a", "Mystery", attr("k", field(2, bytes(400))))
    content = content[:257] + b"ustar\0" + content[263:]
    (cli.folder / "in.pb").write_bytes(content)
    cli("in.pb", "out.pb")
    assert (cli.folder / "out.pb").read_bytes() == content


def test_standard_input_and_output(cli):
    g = dense()
    g.op("Identity", np.arange(50_000.0), name="larger_than_a_pipe")
    cli(g, "file.pb")
    for out in ("-", "/dev/stdout"):
        assert cli("-", out, input=g.text().encode(), text=False).stdout == (cli.folder / "file.pb").read_bytes()


# ---- SavedModels and checkpoints


@pytest.mark.parametrize("path", ["signatures", "signatures/", "signatures/saved_model.pb"])
def test_saved_model_is_frozen_under_its_keys(cli, path):
    want = answers("signatures")
    cli("--signature", "encode", f"{MODELS}/{path}", "frozen.pb")
    state, shifted = cli.run("frozen.pb", {"ids": want["ids"]}, ["state", "shifted"])
    assert_close(state, want["state"])
    assert_close(shifted, want["shifted"])


def test_signature_is_chosen(cli):
    model, want = MODELS / "signatures", answers("signatures")
    assert_close(cli.run(model, {"x": want["x"]}, "y", "--signature", "project"), want["y"])
    assert "choose one of 'count', 'encode', 'project'" in cli.error(model, "out.pb")
    assert "no signature 'other', only 'count'" in cli.error("--signature", "other", model, "out.pb")
    assert "plain graph" in cli.error("--signature", "other", dense(), "out.pb")


def test_model_with_state_is_not_frozen(cli):
    assert "changes the variable 'Variable'" in cli.error("--signature", "count", MODELS / "signatures", "out.pb")


@pytest.mark.parametrize("model", ["references", "resources"])
@pytest.mark.parametrize("path", ["", "model-7", "model-7.meta"])
def test_training_graph_with_shards_and_partitions(cli, model, path):
    want = answers(model)
    cli("--inputs", "x", "--outputs", "logits,centered", MODELS / model / path, "frozen.pb")
    logits, centered = cli.run("frozen.pb", {"x": want["x"]}, ["logits", "centered"])
    assert_close(logits, want["logits"])
    assert_close(centered, want["centered"])


@pytest.mark.parametrize("model", ["references", "resources"])
def test_training_branch_must_be_turned_off(cli, model):
    assert "changes the variable 'mean'" in cli.error("--outputs", "centered", MODELS / model, "out.pb")


def test_checkpoint_that_was_moved(cli):
    shutil.copytree(MODELS / "references", cli.folder / "moved")
    (cli.folder / "moved/checkpoint").write_text('model_checkpoint_path: "C:\\\\runs\\\\model-7"\r\n')
    want = answers("references")
    assert_close(cli.run("moved", {"x": want["x"]}, "logits"), want["logits"])


# ---- Arrays


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("dtype", ["<f4", ">f4", ">f8"])
@pytest.mark.parametrize("order", "CF")
def test_npy_of_any_version_and_order(cli, version, dtype, order):
    g = Graph()
    g.op("Neg", g.placeholder("x", [2, 3, 4]), name="y")
    x = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    content = io.BytesIO()
    np.lib.format.write_array(content, x.astype(dtype, order=order), version)
    done = cli("run", g, "--input", "x=-", "--output", "y=-", input=content.getvalue(), text=False)
    np.testing.assert_array_equal(np.load(io.BytesIO(done.stdout)), -x)
