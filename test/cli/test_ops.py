"""The light ops against numpy, and what they say of bad input. test/conformance holds them against TensorFlow."""

import io
import wave

import numpy as np
import pytest
from graphs import Graph, Raw, Shape, Type, quoted

INT32, FLOAT = Type("int32"), Type("float32")


def check(cli, graph, inputs, wanted, threads=1):
    results = cli.run(graph, inputs, list(wanted), "--no-rewrite", "--threads", threads)
    for (name, want), got in zip(wanted.items(), results):
        assert got.shape == np.shape(want), name
        if got.dtype.kind == "f":
            np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-4, err_msg=name)
        else:
            np.testing.assert_array_equal(got, want, err_msg=name)


def softmax(x):
    return np.exp(x) / np.exp(x).sum(-1, keepdims=True)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(2, 3, 19), (0, 3, 2), (3, 170, 140)])
def test_arithmetic(cli, rng, dtype, shape):
    a, b = rng.normal(size=shape).astype(dtype), rng.normal(size=(shape[1], 1)).astype(dtype)
    g = Graph()
    x, y = g.placeholder("x", dtype=dtype), g.placeholder("y", dtype=dtype)
    wanted = {
        g.op("Tanh", x): np.tanh(a),
        g.op("Sub", y, x): b - a,
        g.op("FloorMod", x, y): a % b,
        g.op("SelectV2", g.op("Less", x, y), x, y, T=dtype): np.minimum(a, b),
        g.op("AddN", x, x, x, N=3): 3 * a,
        g.op("Sum", x, [0, -1]): a.sum((0, 2)),
        g.op("Mean", x, 1, keep_dims=True): a.mean(1, keepdims=True),
        g.op("Max", x, 2): a.max(2),
        g.op("ArgMin", x, 1): a.argmin(1),
        g.op("Cumsum", x, 1): a.cumsum(1),
        g.op("Softmax", x): softmax(a),
        g.op("TopKV2", x, 2): -np.sort(-a)[..., :2],
        g.op("Transpose", x, [2, 0, 1]): a.transpose(2, 0, 1),
    }
    check(cli, g, {"x": a, "y": b}, wanted, threads=2)


@pytest.mark.parametrize("dtype", [np.float32, np.int64, np.uint8])
def test_moves(cli, rng, dtype):
    a = rng.integers(0, 100, (2, 4, 6, 4)).astype(dtype)
    g = Graph()
    x, margins = g.placeholder("x", dtype=dtype), [[0, 0], [1, 3], [2, 0], [0, 1]]
    masks = {"shrink_axis_mask": 1, "ellipsis_mask": 2, "new_axis_mask": 4, "end_mask": 8}
    blocks = g.op("SpaceToBatchND", x, [2, 3], [[1, 1], [0, 3]])
    gathering = {"T": None, "Tparams": dtype, "Tindices": INT32}
    wanted = {
        g.op("Reshape", x, [4, -1]): a.reshape(4, -1),
        g.op("ConcatV2", x, x, -2, N=2): np.concatenate([a, a], -2),
        g.op("Pack", x, x, N=2, axis=1): np.stack([a, a], 1),
        g.op("Split", 2, x, num_split=3, T=dtype) + ":1": a[:, :, 2:4],
        g.op("Slice", x, [1, 0, 2, 1], [1, -1, 3, 2], Index=INT32): a[1:, :, 2:5, 1:3],
        g.op("StridedSlice", x, [-1, 0, 0, 9], [0] * 4, [1, 1, 1, -2], Index=INT32, **masks): a[-1, ..., None, 9::-2],
        g.op("Tile", x, [1, 2, 1, 3]): np.tile(a, [1, 2, 1, 3]),
        g.op("ReverseV2", x, [0, 2]): a[::-1, :, ::-1],
        g.op("Pad", x, margins): np.pad(a, margins),
        g.op("MirrorPad", x, margins, mode="REFLECT"): np.pad(a, margins, "reflect"),
        g.op("GatherV2", x, [[5, 0]], 2, Taxis=INT32, **gathering): a.take([[5, 0]], 2),
        g.op("GatherNd", x, [[1, 3], [0, 2]], **gathering): a[[1, 0], [3, 2]],
        g.op("BatchToSpaceND", blocks, [2, 3], [[1, 1], [0, 3]]): a,
        g.op("SpaceToDepth", x, block_size=2): a.reshape(2, 2, 2, 3, 2, 4).swapaxes(2, 3).reshape(2, 2, 3, 16),
        g.op("ResizeNearestNeighbor", x, [8, 3]): a.repeat(2, 1)[:, :, ::2],
        g.op("ResizeArea", x, [2, 2]): a.reshape(2, 2, 2, 2, 3, 4).mean((2, 4)),
        g.op("ResizeBilinear", x, [4, 3], half_pixel_centers=True): a.reshape(2, 4, 3, 2, 4).mean(3),
        g.op("OneHot", x, 50, 7, -1, T=INT32, TI=dtype): np.where(a[..., None] == np.arange(50), 7, -1),
        g.op("Where", x): np.argwhere(a),
    }
    check(cli, g, {"x": a}, wanted)


@pytest.mark.parametrize("channels", [2, 3, 7])
def test_a_number_for_each_of_a_few_channels(cli, rng, channels):
    x, each = rng.normal(size=(3, 47, channels)).astype(np.float32), rng.normal(size=channels).astype(np.float32)
    g = Graph()
    source = g.placeholder("x", x.shape)
    names = [g.op("Sub", g.op("Neg", source), each), g.op("Sub", each, source), g.op("Less", source, each)]
    for got, want in zip(cli.run(g, {"x": x}, names, "--no-rewrite"), [-x - each, each - x, x < each]):
        np.testing.assert_array_equal(got, want)


def test_batch_norms(cli, rng):
    a = rng.normal(size=(2, 3, 5, 4)).astype(np.float32)
    scale, offset, mean, variance = rng.uniform(0.5, 2, (4, 4))
    g = Graph(producer=8)
    x = g.placeholder("x", a.shape)

    def norm(mean, variance, scale=scale):
        return (a - mean) / np.sqrt(variance + 0.25) * scale + offset

    def old(is_scaled):
        attrs = {"variance_epsilon": 0.25, "scale_after_normalization": is_scaled}
        return g.op("BatchNormWithGlobalNormalization", x, mean, variance, offset, scale, **attrs)

    training = g.op("FusedBatchNorm", x, scale, offset, [], [], epsilon=0.25)
    wanted = {
        g.op("FusedBatchNorm", x, scale, offset, mean, variance, epsilon=0.25, is_training=False): norm(mean, variance),
        training: norm(a.mean((0, 1, 2)), a.var((0, 1, 2))),
        training + ":2": a.var((0, 1, 2), ddof=1),
        old(True): norm(mean, variance),
        old(False): norm(mean, variance, 1),
    }
    check(cli, g, {"x": a}, wanted)


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_integers_wrap(cli, dtype):
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    g = Graph()
    x, minus_one = g.placeholder("x", dtype=dtype), g.const(-1, dtype)
    wanted = {
        g.op("FloorDiv", x, minus_one): [least, -most],
        g.op("FloorMod", x, minus_one): [0, 0],
        g.op("Abs", x): [least, most],
        g.op("Add", x, x): [0, -2],
        g.op("Square", x): [0, 1],
        g.op("Range", *(g.const(n, dtype) for n in (most - 3, most, 2)), T=None, Tidx=dtype): [most - 3, most - 1],
    }
    check(cli, g, {"x": np.array([least, most], dtype)}, wanted)


def test_random_nodes_differ_from_each_other_but_not_between_runs(cli):
    g = Graph()
    names = [g.op(op, [4000], dtype=FLOAT) for op in ("RandomUniform", "RandomUniform", "RandomStandardNormal")]
    names.append(g.op("Multinomial", np.log([[0.25, 0.75]]), 4000))
    first, second, normal, classes = results = cli.run(g, {}, names)
    np.testing.assert_equal(cli.run(g, {}, names), results)
    moments = [first.mean(), np.corrcoef(first, second)[0, 1], normal.mean(), normal.std(), classes.mean()]
    np.testing.assert_allclose(moments, [0.5, 0, 0, 1, 0.75], atol=0.06)


def wav_bytes(samples, width=2):
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, width, 16000, 0, "NONE", ""))
        writer.writeframes(samples.tobytes())
    return file.getvalue()


def decode_wav(g, contents):
    value = Raw(f"tensor {{ dtype: DT_STRING tensor_shape {{}} string_val: {quoted(contents)} }}")
    return g.op("DecodeWav", g.node("Const", [], {"dtype": Type("string"), "value": value}), T=None)


def test_spectrogram_of_a_wav_file(cli, rng):
    samples = rng.integers(-30000, 30000, 100).astype("<i2")
    g = Graph()
    y = g.op("AudioSpectrogram", decode_wav(g, wav_bytes(samples)), window_size=24, stride=30, T=None)
    frames = np.stack([samples[start : start + 24] for start in (0, 30, 60)]) / 32768
    check(cli, g, {}, {y: np.abs(np.fft.rfft(frames * np.hanning(25)[:-1], 32))[None]})


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"OggS", "the 4 bytes of 'contents' do not start as a WAV file does"),
        (wav_bytes(np.zeros(8, "<i2"))[:-6], "has 16 bytes, but only 10 are left"),
        (wav_bytes(np.zeros(8, "u1"), width=1), "has encoding 1 in 8 bits, but must have 1 (PCM) in 16"),
    ],
)
def test_bad_wav_files(cli, contents, message):
    g = Graph()
    assert message in cli.run_error(g, {}, decode_wav(g, contents))


GATHERING = {"T": None, "Tparams": FLOAT, "Tindices": INT32}
# The first input is fed, and is ones of shape [2, 3] unless it is given.
FAULTS = [
    ("Add", [..., [1.0, 2.0]], {}, "shapes [2,3] and [2] do not broadcast"),
    ("Add", [..., 1], {}, "is int32, not float32"),
    ("BiasAdd", [..., [1.0, 2.0]], {}, "the channels of the input and of the bias differ: 3 and 2"),
    ("FloorDiv", [np.int32(7), 0], {}, "integer division of 7 by 0"),
    ("Pow", [np.int32(7), -2], {}, "the exponent is -2"),
    ("Sin", [np.int32(7)], {}, "does not take int32"),
    ("Reshape", [..., [4, -1]], {}, "cannot reshape [2,3], which has 6 elements, to [4,-1]"),
    ("Reshape", [..., [2**30] * 3], {}, "too many elements"),
    ("Squeeze", [...], {"squeeze_dims": [1]}, "axis 1 of [2,3] must have size 1"),
    ("Sum", [..., 2], {}, "axis 2 is out of range for rank 2"),
    ("Transpose", [..., [1, 1]], {}, "axis 1 is named twice"),
    ("ConcatV2", [..., np.ones((3, 3)), 1], {"N": 2}, "the other sizes of the parts differ"),
    ("Unpack", [...], {"num": 3}, "differ: 2 and 3"),
    ("SplitV", [..., [4, -1], 1], {"num_split": 2, "Tlen": INT32}, "what the other parts leave is -1"),
    ("Slice", [..., [0, 2], [1, 2]], {"Index": INT32}, "a slice of 2 from 2 does not fit axis 1, of size 3"),
    ("StridedSlice", [..., [2], [3], [1]], {"Index": INT32, "shrink_axis_mask": 1}, "index 2 is out of range"),
    ("StridedSlice", [..., [0], [1], [0]], {"Index": INT32}, "stride 0 is 0"),
    ("Gather", [..., [0, -1]], GATHERING, "index -1 is out of range for size 2"),
    ("GatherNd", [..., [1, 3]], GATHERING, "index 3 is out of range for size 3"),
    ("ReverseSequence", [..., [1, 4]], {"seq_dim": 1, "Tlen": INT32}, "row 1 is 4, but must be from 0 to 3"),
    ("MirrorPad", [..., [[2, 0], [0, 0]]], {"mode": "REFLECT"}, "a padding of 2 is more than axis 0, of size 2"),
    ("Pad", [..., [[0, 0], [0, -1]]], {}, "a padding is -1"),
    ("Tile", [..., [2**20, 2**20]], {}, "larger than the limit"),
    ("SpaceToBatchND", [..., [2], [[0, 0]]], {}, "a padded size is 3, but must be a multiple of 2"),
    ("Range", [np.int32(0), 5, -1], {"T": None}, "steps of -1 do not lead from 0 to 5"),
    ("TopKV2", [..., 4], {}, "k is 4, but the rows have only 3 elements"),
    ("ArgMax", [np.ones((2, 0), np.float32), 1], {}, "axis 1 of [2,0] is empty"),
    ("EnsureShape", [...], {"shape": Shape([None, 4])}, "differ: [2,3] and [?,4]"),
    ("CheckNumerics", [np.float32([1, np.inf])], {"message": "loss"}, "loss: element 1 is inf"),
]


@pytest.mark.parametrize(("op", "inputs", "attrs", "message"), FAULTS, ids=[fault[0] for fault in FAULTS])
def test_faults_name_the_node_and_the_values(cli, op, inputs, attrs, message):
    first = np.ones((2, 3), np.float32) if inputs[0] is ... else inputs[0]
    g = Graph()
    g.op(op, g.placeholder("x", dtype=first.dtype), *inputs[1:], name="culprit", **attrs)
    error = cli.run_error(g, {"x": first}, "culprit", "--no-rewrite")
    assert "culprit" in error
    assert message in error


def test_a_failed_assertion_shows_its_data(cli):
    g = Graph()
    x = g.placeholder("x", [4])
    holds = g.op("Less", g.op("Max", x, 0), 3.0)
    guard = g.op("Assert", holds, x, T=Raw("list { type: DT_FLOAT }"), summarize=2)
    y = g.op("Identity", x, "^" + guard)
    assert "assertion failed: 1 2.5\n" in cli.run_error(g, {"x": np.float32([1, 2.5, 3, 4])}, y)


@pytest.mark.parametrize("length", [1, 2, 7, 64, 100])
def test_rfft_of_any_length(cli, rng, length):
    x = rng.normal(size=(3, 100)).astype(np.float32)
    g, want = Graph(), np.fft.rfft(x, length)
    bins = g.op("RFFT", g.placeholder("x"), [length], T=None)
    parts = {"Real": want.real, "Imag": want.imag, "ComplexAbs": abs(want)}
    check(cli, g, {"x": x}, {g.op(op, bins, T=None): part for op, part in parts.items()})


def test_ops_whose_shapes_depend_on_data(cli):
    g = Graph()
    ids, boxes = g.placeholder("ids", dtype=np.int32), [[0.0, 0, 2, 2], [0, 0, 2, 1.9], [3, 3, 4, 4]]
    unique = g.op("Unique", ids)
    labels = g.op("CTCGreedyDecoder", np.eye(3)[[0, 0, 2, 0, 1], None], [5], merge_repeated=True)
    wanted = {
        unique: [0, 2],
        unique + ":1": [0, 0, 1],
        labels + ":1": [0, 0, 1],
        g.op("SegmentMean", [1.0, 2, 4], ids, Tindices=INT32): [1.5, 0, 4],
        g.op("SparseToDense", unique, [4], 7.0, -1.0, T=FLOAT, Tindices=INT32): [7, -1, 7, -1],
        g.op("NonMaxSuppressionV3", boxes, [0.5, 0.9, 0.1], 3, 0.5, 0.0): [1, 2],
    }
    check(cli, g, {"ids": np.int32([0, 0, 2])}, wanted)


def test_volumes(cli, rng):
    x, weights = rng.normal(size=(2, 4, 6, 8, 3)).astype(np.float32), rng.normal(size=(2, 2, 2, 3, 5))
    cells, how = x.reshape(2, 2, 2, 3, 2, 4, 2, 3), {"strides": [1, 2, 2, 2, 1], "padding": "VALID"}
    g = Graph()
    g.placeholder("x")
    wanted = {
        g.op("Conv3D", "x", weights, **how): np.einsum("ndihjwkc,ijkcf->ndhwf", cells, weights),
        g.op("MaxPool3D", "x", ksize=how["strides"], **how): cells.max((2, 4, 6)),
        g.op("AvgPool3D", "x", ksize=how["strides"], **how): cells.mean((2, 4, 6)),
    }
    check(cli, g, {"x": x}, wanted)
