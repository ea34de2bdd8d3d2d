// The fused recurrent ops: cells, layers, and layers that look their input up in a table.
// Their inputs are found by name, so one shape function and one kernel serve them all.
#include "kernels/recurrent.h"

#include <inttypes.h>

#include "ops/ops.h"
#include "ops/weights.h"

// A row's `variant` is a Cell plus these.
enum { CELL_BITS = 3, IS_LAYER = 4 };

typedef enum Port { X, IDS, H, C, MASK, TABLE, W, R, B, RB, PEEPHOLE, PROJECTION, PORT_COUNT } Port;
enum { NO_INPUT = -1 };

// What the node says, before any shape is known.
typedef struct Layer {
    Recurrent shape;
    bool is_sequence;
    int inputs[PORT_COUNT];
} Layer;

static void read_sequence_attrs(const Node *node, Recurrent *shape) {
    enum { FORWARD, BACKWARD, BOTH };
    int direction =
        attr_choice(node, "direction", (const char *const[]){"forward", "backward", "both", NULL});
    shape->directions = direction == BOTH ? 2 : 1;
    shape->is_backward = direction == BACKWARD;
    shape->is_batch_major = !attr_bool(node, "time_major");
    shape->repeats_output = attr_choice(node, "masked_output", (const char *const[]){"zero", "repeat", NULL});
}

static Layer layer_of(const Node *node) {
    static const char *const names[PORT_COUNT] = {"x", "ids", "h", "c",  "mask",     "table",
                                                  "w", "r",   "b", "rb", "peephole", "projection"};
    const int variant = node->op->def->variant;
    const Arguments *arguments = &node->op->signature->inputs;
    Layer layer = {
        {.cell = variant & CELL_BITS, .directions = 1, .activation = attr_activation(node, "activation")},
        variant & IS_LAYER};
    for (Port port = 0; port < PORT_COUNT; port++) {
        layer.inputs[port] = NO_INPUT;
        for (int i = 0; i < arguments->count; i++)
            if (same_text(arguments->items[i].name, names[port]))
                layer.inputs[port] = i;
    }
    if (layer.shape.cell != CELL_RNN)
        layer.shape.gate = attr_activation(node, "gate_activation");
    layer.shape.resets_after = layer.shape.cell == CELL_GRU && attr_bool(node, "reset_after");
    if (layer.shape.cell == CELL_LSTM) {
        layer.shape.cell_clip = attr_float(node, "cell_clip");
        layer.shape.projection_clip = attr_float(node, "projection_clip");
    }
    if (layer.is_sequence)
        read_sequence_attrs(node, &layer.shape);
    return layer;
}

// ---- Shapes

// The sizes that the inputs must agree on.
typedef struct Sizes {
    const Inference *inference;
    const Layer *layer;
    Dim steps, batch, inputs, units, outputs;
} Sizes;

static Shape port_shape(const Sizes *sizes, Port port, int rank) {
    const int index = sizes->layer->inputs[port];
    if (index == NO_INPUT)
        return shape_of_rank(rank);
    bool is_optional = sizes->inference->node->op->signature->inputs.items[index].is_optional;
    return is_optional ? optional_of_rank(sizes->inference, index, rank)
                       : input_of_rank(sizes->inference, index, rank);
}

// Notes that an axis of the port holds `factor` times `*size`.
static void measure(const Sizes *sizes, Port port, int rank, int axis, Dim *size, int64_t factor) {
    const Shape shape = port_shape(sizes, port, rank);
    const Dim dim = shape.dims[axis];
    const char *name = dim_known(dim) ? input_name(sizes->inference->node, sizes->layer->inputs[port]) : "";
    if (dim_known(dim) && dim_known(*size) && dim != dim_mul(NULL, *size, factor))
        fail("'%s' has shape %s, but the other inputs call for %" PRId64 " on its axis %d, not %" PRId64,
             name, shape_text(&shape).text, *size * factor, axis, dim);
    if (dim_known(dim) && dim % factor != 0)
        fail("'%s' has shape %s, but its axis %d must be a multiple of %" PRId64, name,
             shape_text(&shape).text, axis, factor);
    if (factor == 1 || dim_known(dim))
        *size = dim_better(*size, dim_known(dim) ? dim / factor : dim);
}

static void measure_steps(Sizes *sizes, Port port, int rank) {
    const bool is_batch_major = sizes->layer->shape.is_batch_major;
    measure(sizes, port, rank, is_batch_major, &sizes->steps, 1);
    measure(sizes, port, rank, !is_batch_major, &sizes->batch, 1);
}

static bool is_absent(const Layer *layer, const Type *const *inputs, Port port, int rank) {
    return layer->inputs[port] == NO_INPUT || shape_is_absent(&inputs[layer->inputs[port]]->shape, rank);
}

static void measure_weights(Sizes *sizes) {
    const int64_t directions = sizes->layer->shape.directions,
                  gates = directions * cell_gates(sizes->layer->shape.cell);
    Dim three = 3;
    measure(sizes, W, 2, 0, &sizes->inputs, 1);
    measure(sizes, W, 2, 1, &sizes->units, gates);
    measure(sizes, R, 2, 1, &sizes->units, gates);
    measure(sizes, B, 1, 0, &sizes->units, gates);
    measure(sizes, RB, 1, 0, &sizes->units, directions);
    measure(sizes, PEEPHOLE, 2, 0, &three, 1);
    measure(sizes, PEEPHOLE, 2, 1, &sizes->units, directions);
    measure(sizes, PROJECTION, 2, 0, &sizes->units, 1);
    measure(sizes, PROJECTION, 2, 1, &sizes->outputs, directions);
    if (is_absent(sizes->layer, sizes->inference->inputs, PROJECTION, 2))
        sizes->outputs = sizes->units;
    measure(sizes, R, 2, 0, &sizes->outputs, 1);
    if (sizes->units == 0 || sizes->outputs == 0)
        fail("the layer has 0 units, but must have 1 or more");
}

static void infer_recurrent(Inference *inference) {
    const Layer layer = layer_of(inference->node);
    const int directions = layer.shape.directions;
    Sizes sizes = {inference, &layer, DIM_UNKNOWN, DIM_UNKNOWN, DIM_UNKNOWN, DIM_UNKNOWN, DIM_UNKNOWN};
    measure_weights(&sizes);
    if (layer.is_sequence) {
        measure_steps(&sizes, X, 3);
        measure_steps(&sizes, IDS, 2);
        measure_steps(&sizes, MASK, 2);
        measure(&sizes, X, 3, 2, &sizes.inputs, 1);
        measure(&sizes, TABLE, 2, 1, &sizes.inputs, 1);
    } else {
        measure(&sizes, X, 2, 0, &sizes.batch, 1);
        measure(&sizes, X, 2, 1, &sizes.inputs, 1);
    }
    measure(&sizes, H, 2, 0, &sizes.batch, 1);
    measure(&sizes, H, 2, 1, &sizes.outputs, directions);
    measure(&sizes, C, 2, 0, &sizes.batch, 1);
    measure(&sizes, C, 2, 1, &sizes.units, directions);

    const Dim width = directions == 1 ? sizes.outputs : dim_mul(inference->symbols, sizes.outputs, 2);
    Type *output = inference->outputs;
    if (layer.is_sequence)
        output++->shape = layer.shape.is_batch_major ? SHAPE(sizes.batch, sizes.steps, width)
                                                     : SHAPE(sizes.steps, sizes.batch, width);
    output++->shape = SHAPE(sizes.batch, width);
    if (layer.shape.cell == CELL_LSTM)
        output->shape =
            SHAPE(sizes.batch, directions == 1 ? sizes.units : dim_mul(inference->symbols, sizes.units, 2));
}

// ---- Kernel

typedef struct Prepared {
    Packing packing;
    Layer layer;
    RecurrentPlan plan;
    ptrdiff_t ids_at; // in the scratch
} Prepared;

static const void *port_data(const Layer *layer, const Tensor *const *inputs, Port port) {
    const int index = layer->inputs[port];
    if (index == NO_INPUT)
        return NULL;
    return port == X || port == W || port == TABLE ? inputs[index]->data : optional_data(inputs[index]);
}

static void pack_recurrent(const void *context, const Tensor *const *inputs, float *weights) {
    const Prepared *prepared = context;
    const Layer *layer = &prepared->layer;
    const RecurrentWeights from = {
        .w = port_data(layer, inputs, W),
        .r = port_data(layer, inputs, R),
        .b = port_data(layer, inputs, B),
        .rb = layer->shape.resets_after ? port_data(layer, inputs, RB) : NULL,
        .peephole = port_data(layer, inputs, PEEPHOLE),
        .projection = port_data(layer, inputs, PROJECTION),
        .table = port_data(layer, inputs, TABLE),
    };
    recurrent_pack(&prepared->plan, &from, weights);
}

static Recurrent shape_of(const Setup *setup, const Layer *layer) {
    const Dim *w = setup->inputs[layer->inputs[W]]->shape.dims, *result = setup->outputs[0].shape.dims;
    Recurrent shape = layer->shape;
    shape.steps = layer->is_sequence ? result[shape.is_batch_major] : 1;
    shape.batch = result[layer->is_sequence && !shape.is_batch_major];
    shape.inputs = w[0];
    shape.units = w[1] / (shape.directions * cell_gates(shape.cell));
    shape.outputs = setup->inputs[layer->inputs[R]]->shape.dims[0];
    shape.has_peephole = !is_absent(layer, setup->inputs, PEEPHOLE, 2);
    shape.has_projection = !is_absent(layer, setup->inputs, PROJECTION, 2);
    shape.vocabulary =
        layer->inputs[TABLE] == NO_INPUT ? 0 : setup->inputs[layer->inputs[TABLE]]->shape.dims[0];
    for (Port port = TABLE; port < PORT_COUNT; port++)
        shape.packs_each_run |=
            layer->inputs[port] != NO_INPUT && !setup->inputs[layer->inputs[port]]->tensor;
    return shape;
}

static void prepare_recurrent(Setup *setup) {
    require_float32(setup->node, setup->outputs[0].dtype);
    Prepared *prepared = NEW(setup->pool, Prepared);
    prepared->layer = layer_of(setup->node);
    const Recurrent shape = shape_of(setup, &prepared->layer);
    prepared->plan = recurrent_plan(kernels(), shape, setup->threads);
    prepared->packing =
        (Packing){pack_recurrent, prepared->plan.weight_floats, prepared->plan.scratch_floats};
    if (prepared->layer.inputs[IDS] != NO_INPUT)
        prepared->ids_at = reserve_words(&prepared->packing.scratch_floats, shape.steps * shape.batch);
    prepare_packing(setup, &prepared->packing, !shape.packs_each_run, recurrent_layout(&prepared->plan));
}

static const int64_t *checked_ids(const Call *call) {
    const Prepared *prepared = call->prepared;
    const Recurrent *shape = &prepared->plan.shape;
    if (prepared->layer.inputs[IDS] == NO_INPUT)
        return NULL;
    int64_t *ids = (int64_t *)((float *)call->scratch + prepared->ids_at);
    for (ptrdiff_t i = 0; i < shape->steps * shape->batch; i++) {
        ids[i] = tensor_get_int(call->inputs[prepared->layer.inputs[IDS]], i);
        if (ids[i] < 0 || ids[i] >= shape->vocabulary)
            fail("index %" PRId64 " is out of range for a table of %td rows", ids[i], shape->vocabulary);
    }
    return ids;
}

static void run_recurrent(const Call *call) {
    const Prepared *prepared = call->prepared;
    const Layer *layer = &prepared->layer;
    Tensor *const *states = call->outputs + layer->is_sequence;
    const Sequences sequences = {
        .x = port_data(layer, call->inputs, layer->inputs[X] == NO_INPUT ? TABLE : X),
        .ids = checked_ids(call),
        .h = port_data(layer, call->inputs, H),
        .c = port_data(layer, call->inputs, C),
        .mask = port_data(layer, call->inputs, MASK),
        .y = layer->is_sequence ? call->outputs[0]->data : NULL,
        .last_h = states[0]->data,
        .last_c = layer->shape.cell == CELL_LSTM ? states[1]->data : NULL,
    };
    recurrent_run(&prepared->plan, packed_weights(call), &sequences, call->scratch);
}

#define RNN_ATTRS "T: type, activation: string = \"tanh\""
#define GATED_ATTRS RNN_ATTRS ", gate_activation: string = \"sigmoid\""
#define GRU_ATTRS GATED_ATTRS ", reset_after: bool = false"
#define LSTM_ATTRS GATED_ATTRS ", cell_clip: float = 0, projection_clip: float = 0"
#define LAYER_ATTRS                                                                                          \
    ", time_major: bool = true, direction: string = \"forward\", masked_output: string = \"zero\""

#define RNN_LAYER "h?: T, w: T, r: T, b: T, mask?: bool) -> (y: T, h: T) {" RNN_ATTRS LAYER_ATTRS
#define GRU_LAYER "h?: T, w: T, r: T, b: T, mask?: bool, rb?: T) -> (y: T, h: T) {" GRU_ATTRS LAYER_ATTRS
#define LSTM_LAYER                                                                                           \
    "h?: T, c?: T, w: T, r: T, b: T, mask?: bool, peephole?: T, projection?: T) -> (y: T, h: T, c: T) "      \
    "{" LSTM_ATTRS LAYER_ATTRS

#define RECURRENT_OP(name, variant, signature, about)                                                        \
    {                                                                                                        \
        name, infer_recurrent, run_recurrent, OP_FUSED | OP_SKIPS_OUTPUTS, variant, prepare_recurrent,       \
            name signature, about                                                                            \
    }

// clang-format off
const OpDef recurrent_ops[] = {
    RECURRENT_OP("LSTMCell", CELL_LSTM,
                 "(x: T, h: T, c: T, w: T, r: T, b: T, peephole?: T, projection?: T) -> (h: T, c: T) {" LSTM_ATTRS "}",
                 "One step of an LSTM."),
    RECURRENT_OP("GRUCell", CELL_GRU, "(x: T, h: T, w: T, r: T, b: T, rb?: T) -> (h: T) {" GRU_ATTRS "}",
                 "One step of a GRU."),
    RECURRENT_OP("RNNCell", CELL_RNN, "(x: T, h: T, w: T, r: T, b: T) -> (h: T) {" RNN_ATTRS "}",
                 "One step of a plain RNN."),
    RECURRENT_OP("FusedLSTM", CELL_LSTM + IS_LAYER, "(x: T, " LSTM_LAYER "}", "An LSTM over a whole sequence."),
    RECURRENT_OP("FusedGRU", CELL_GRU + IS_LAYER, "(x: T, " GRU_LAYER "}", "A GRU over a whole sequence."),
    RECURRENT_OP("FusedRNN", CELL_RNN + IS_LAYER, "(x: T, " RNN_LAYER "}", "A plain RNN over a whole sequence."),
    RECURRENT_OP("LookupLSTM", CELL_LSTM + IS_LAYER, "(table: T, ids: Tids, " LSTM_LAYER ", Tids: type}",
                 "FusedLSTM over rows of a table."),
    RECURRENT_OP("LookupGRU", CELL_GRU + IS_LAYER, "(table: T, ids: Tids, " GRU_LAYER ", Tids: type}",
                 "FusedGRU over rows of a table."),
    RECURRENT_OP("LookupRNN", CELL_RNN + IS_LAYER, "(table: T, ids: Tids, " RNN_LAYER ", Tids: type}",
                 "FusedRNN over rows of a table."),
    {NULL},
};
// clang-format on
