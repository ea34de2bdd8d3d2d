"""Draws recurrent models, as the installed TensorFlow spells them, from a seeded generator."""

from dataclasses import dataclass, field

import keras
import numpy as np
import tensorflow as tf
import tf_keras
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2
from tf_keras.src.layers.rnn import legacy_cells

v1 = tf.compat.v1


@dataclass(repr=False)
class Model:
    rng: np.random.Generator
    steps: tuple  # to choose from
    about: list = field(default_factory=list)
    feeds: dict = field(default_factory=dict)
    specs: list = field(default_factory=list)
    layers: int = 0  # how many nodes the fused graph may have for them
    graph_def: object = None
    outputs: list = field(default_factory=list)

    def __str__(self):
        return " ".join(self.about)

    def choose(self, name, *options):
        choice = options[self.rng.integers(len(options))]
        self.about.append(f"{name}={getattr(choice, '__name__', choice)}")
        return choice

    def weights(self, shape):
        return self.rng.uniform(-0.6, 0.6, shape).astype(np.float32)

    def declare(self, name, shape, array):
        self.feeds[name + ":0"] = array
        self.specs.append(tf.TensorSpec(shape, array.dtype, name))
        return self.specs[-1]


@dataclass
class Sizes:
    """The sizes of the run, and what the graph is told of them."""

    batch: int
    steps: int
    width: int
    stated_batch: int | None
    stated_steps: int | None


def draw_sizes(model, unrolled):
    batch, steps = model.choose("batch", 1, 3), model.choose("steps", *model.steps)
    stated_steps = steps if unrolled else model.choose("stated_steps", steps, None)
    return Sizes(batch, steps, model.choose("width", 4, 7), model.choose("stated_batch", batch, None), stated_steps)


# ---- Keras 2 and Keras 3


def keras_cell_options(model, kind):
    options = {"use_bias": model.choose("bias", True, True, False)}
    options["activation"] = model.choose("activation", "tanh", "tanh", "relu", "linear")
    if kind != "SimpleRNN":
        options["recurrent_activation"] = model.choose("gates", "sigmoid", "sigmoid", "hard_sigmoid")
    if kind == "GRU":
        options["reset_after"] = model.choose("reset_after", True, False)
    return options


def keras_layer(model, library, unrolled, is_last):
    layers, units = library.layers, model.choose("units", 4, 5)
    kind = model.choose("kind", "LSTM", "LSTM", "GRU", "GRU", "SimpleRNN")
    options = keras_cell_options(model, kind)
    if library is tf_keras and kind != "SimpleRNN":
        options["implementation"] = model.choose("implementation", 1, 2)
    around = {
        "return_sequences": not is_last or model.choose("sequence", True, False),
        "return_state": is_last and model.choose("state", True, False),
        "unroll": unrolled,
    }
    form = model.choose("form", "plain", "plain", "backwards", "both", "stacked")
    model.layers += 2 if form == "stacked" else 1
    if form == "stacked":
        cells = [getattr(layers, kind + "Cell")(units, **options), layers.GRUCell(units + 1)]
        return layers.RNN(cells, **around), []
    layer = getattr(layers, kind)(units, go_backwards=form == "backwards", **options, **around)
    states = [units] * (2 if kind == "LSTM" else 1)
    if form == "both":
        return layers.Bidirectional(layer, model.choose("merge", "concat", "sum")), states * 2
    return layer, states


def keras_model(model):
    library = model.choose("library", tf_keras, keras)
    unrolled = model.choose("unrolled", False, False, False, True)
    sizes = draw_sizes(model, unrolled)
    shape = [sizes.batch, sizes.steps]
    stated = [sizes.stated_batch, sizes.stated_steps]
    model.declare("x", [*stated, sizes.width], model.weights([*shape, sizes.width]) * 3)
    masked = model.choose("masked", False, True)
    if masked:
        model.declare("mask", stated, model.rng.random(shape) < 0.65)
    depth = model.choose("depth", 1, 1, 2)
    stack = [keras_layer(model, library, unrolled, i == depth - 1) for i in range(depth)]
    state_widths = stack[0][1] if model.choose("fed_state", False, True) else []
    for i, width in enumerate(state_widths):
        model.declare(f"state{i}", [sizes.stated_batch, width], model.weights([sizes.batch, width]))

    def call(y, *rest):
        options = {"mask": rest[0]} if masked else {}
        for i, (layer, _) in enumerate(stack):
            y = layer(y, initial_state=list(rest[masked:]) if state_widths and i == 0 else None, **options)
        return tf.nest.flatten(y)

    call(*map(tf.constant, model.feeds.values()))
    for layer, _ in stack:
        layer.set_weights([model.weights(weight.shape) for weight in layer.get_weights()])
    function = tf.function(call, input_signature=model.specs, autograph=False).get_concrete_function()
    frozen = convert_variables_to_constants_v2(function, lower_control_flow=model.choose("lowered", True, False))
    model.graph_def, model.outputs = frozen.graph.as_graph_def(), [tensor.name for tensor in frozen.outputs]


# ---- The cells and loops of TensorFlow 1


def legacy_cell(model, flat=False):
    units = model.choose("units", 4, 5)
    kind = model.choose("kind", "BasicLSTMCell", "LSTMCell", "GRUCell", "BasicRNNCell")
    options = {"activation": model.choose("activation", tf.tanh, tf.tanh, tf.nn.relu)}
    if "LSTM" in kind:
        options |= {"forget_bias": model.choose("forget_bias", 0.0, 1.0, 2.5), "state_is_tuple": not flat}
    if kind == "LSTMCell":
        options["use_peepholes"] = model.choose("peepholes", False, True)
        options["cell_clip"] = model.choose("cell_clip", None, 0.4)
        options["num_proj"] = model.choose("projection", None, 3, 4)
        options["proj_clip"] = model.choose("projection_clip", None, 0.1)
    cell = getattr(legacy_cells, kind)(units, **options)
    graph = v1.get_default_graph()

    def add_weight(name, shape, **_):
        with graph.as_default(), graph.control_dependencies(None):  # outside any loop, as a frozen variable is
            return tf.identity(tf.constant(model.weights([int(size) for size in shape])), name + "/read")

    cell.add_weight = add_weight
    model.layers += 1
    return cell


def legacy_cells_stacked(model, may_be_flat):
    flat = may_be_flat and model.choose("flat_state", False, False, False, True)
    cells = [legacy_cell(model, flat) for _ in range(model.choose("depth", 1, 1, 2, 3))]
    return cells[0] if len(cells) == 1 else legacy_cells.MultiRNNCell(cells, state_is_tuple=not flat)


def placeholder(model, name, shape, array):
    model.declare(name, shape, array)
    return v1.placeholder(array.dtype, shape, name)


def initial_state(model, cell, sizes, batch):
    kind = model.choose("initial_state", "zero", "fed", "learned")

    def make(width):
        if kind == "fed":
            name = f"state{len(model.feeds)}"
            return placeholder(model, name, [sizes.stated_batch, width], model.weights([sizes.batch, width]))
        return tf.tile(model.weights([1, width]), [batch, 1])

    return cell.zero_state(batch, tf.float32) if kind == "zero" else tf.nest.map_structure(make, cell.state_size)


def unrolled_steps(model, x, sizes):
    way = model.choose("steps_by", "unstack", "split", "slices")
    if way == "unstack":
        return tf.unstack(x, axis=1)
    if way == "split":
        return [tf.squeeze(part, [1]) for part in tf.split(x, sizes.steps, 1)]
    return [x[:, t, :] for t in range(sizes.steps)]


def legacy_results(model):
    form = model.choose("form", "dynamic", "dynamic", "both", "static", "scan")
    sizes = draw_sizes(model, form == "static")
    time_major = form == "scan" or (form != "static" and model.choose("time_major", False, True))
    order = slice(None, None, -1 if time_major else 1)
    shape, stated = [sizes.batch, sizes.steps][order], [sizes.stated_batch, sizes.stated_steps][order]
    x = placeholder(model, "x", [*stated, sizes.width], model.weights([*shape, sizes.width]) * 3)
    lengths = None
    if form != "scan" and model.choose("lengths", False, True):
        drawn = model.rng.integers(0, sizes.steps + 1, sizes.batch).astype(np.int32)
        lengths = placeholder(model, "lengths", [sizes.stated_batch], drawn)
    cell = legacy_cells_stacked(model, may_be_flat=form != "static" or lengths is None)
    state = initial_state(model, cell, sizes, sizes.stated_batch or tf.shape(x)[int(time_major)])
    if form == "both":
        backward = legacy_cell(model)
        options = {"dtype": tf.float32, "time_major": time_major}
        ys, states = v1.nn.bidirectional_dynamic_rnn(cell, backward, x, lengths, state, **options)
        return tf.concat(ys, 2), states
    if form == "static":
        ys, state = v1.nn.static_rnn(cell, unrolled_steps(model, x, sizes), state, sequence_length=lengths)
        return tf.stack(ys, 1), state
    if form == "scan":
        first = tf.zeros([tf.shape(x)[1], cell.output_size])
        ys, states = tf.scan(lambda before, step: cell(step, before[1]), x, (first, state))
        return ys, tf.nest.map_structure(lambda steps: steps[-1], states)
    return v1.nn.dynamic_rnn(cell, x, lengths, state, time_major=time_major)


def legacy_model(model):
    if not model.choose("control_flow_v2", False, True):
        v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default() as graph:
            results = legacy_results(model)
            kept = tf.nest.flatten(results[model.choose("kept", slice(2), slice(1), slice(1, 2))])
            model.outputs = [tf.identity(tensor, f"y{i}").name for i, tensor in enumerate(kept)]
    finally:
        v1.enable_control_flow_v2()
    model.graph_def = graph.as_graph_def()


def draw_model(seed, steps=(2, 5)):
    model = Model(np.random.default_rng(seed), steps)
    (keras_model if seed % 2 else legacy_model)(model)
    nodes = list(model.graph_def.node)
    del model.graph_def.node[:]
    model.graph_def.node.extend(nodes[i] for i in model.rng.permutation(len(nodes)))
    return model
