// The layers that only the runtime's rules make: products and convolutions with what follows them.
// docs/runtime-ops.md describes them. All are float32 and NHWC.
#include "kernels/separable.h"
#include "ops/convolution.h"
#include "ops/ops.h"

enum { DENSE, CONVOLUTION, GATED, SEPARABLE, POOLED };

// Each op takes x, then a filter and a bias for each of its stages, then the residual, if it has one.
static int filter_index(int stage) {
    return 1 + 2 * stage;
}

static int variant_of(const Node *node) {
    return node->op->def->variant;
}

// ---- Shapes

static void require_bias(const Inference *inference, int stage, Dim channels) {
    dims_agree(optional_of_rank(inference, filter_index(stage) + 1, 1).dims[0], channels,
               "the sizes of a bias and of its channels");
}

// The channels after a product with the stage's matrix, which may be optional.
static Dim after_matrix(const Inference *inference, int stage, Dim channels) {
    const int index = filter_index(stage);
    if (variant_of(inference->node) != DENSE && shape_is_absent(input_shape(inference, index), 2)) {
        require_bias(inference, stage, 0);
        return channels;
    }
    Shape matrix = input_of_rank(inference, index, 2);
    dims_agree(channels, matrix.dims[0], "the channels of the input and of the weights");
    require_bias(inference, stage, matrix.dims[1]);
    return matrix.dims[1];
}

static void finish_shape(Inference *inference, Shape shape, bool takes_residual) {
    const Shape *residual = input_shape(inference, inference->input_count - 1);
    if (!shape_is_absent(residual, shape.rank)) {
        if (!takes_residual && residual->rank != RANK_UNKNOWN)
            fail("there is a residual, but no projection to add it to");
        shape = shapes_agree(&shape, residual, "the shapes of the result and the residual");
    }
    inference->outputs[0].shape = shape;
}

static void infer_dense(Inference *inference) {
    require_rank_at_least(inference, 0, 1);
    Shape shape = *input_shape(inference, 0);
    Dim channels = after_matrix(inference, 0, shape_dim(&shape, -1));
    if (shape.rank == RANK_UNKNOWN)
        return;
    shape.dims[shape.rank - 1] = channels;
    finish_shape(inference, shape, true);
}

static Image after_filter(const Inference *inference, const Geometry *geometry, int stage, Image image) {
    const bool is_depthwise = variant_of(inference->node) == SEPARABLE;
    const Shape filter = input_of_rank(inference, filter_index(stage), 4);
    dims_agree(image.channels, filter.dims[2], "the channels of the input and the filter");
    if (is_depthwise)
        dims_agree(filter.dims[3], 1, "the filter's multiplier and the only one supported");
    if (filter.dims[2] == 0 || filter.dims[3] == 0)
        fail("the filter has shape %s, but must not be empty", shape_text(&filter).text);
    image = image_convolved(inference->symbols, geometry, image, &filter, is_depthwise);
    require_bias(inference, stage, image.channels);
    return image;
}

// The cells that a pool's windows are, as they neither overlap nor leave gaps.
static Geometry pool_geometry(const Node *node) {
    const Attr *sizes = attr_list(node, "ksize", ATTR_INT);
    Geometry geometry = {.dilations = {1, 1}};
    read_spatial(&geometry, sizes->name, sizes->ints, sizes->count, geometry.strides);
    return geometry;
}

static void infer_layer(Inference *inference) {
    const int variant = variant_of(inference->node), rank = input_shape(inference, 0)->rank;
    if (rank == RANK_UNKNOWN)
        return;
    const Geometry geometry = strided_geometry_of(inference->node);
    const Shape x = input_of_rank(inference, 0, rank == 3 ? 3 : 4);
    Image image = image_of(&geometry, &x);
    int stage = 0;
    if (variant == SEPARABLE)
        image.channels = after_matrix(inference, stage++, image.channels);
    image = after_filter(inference, &geometry, stage++, image);
    if (variant == POOLED) {
        const Geometry pool = pool_geometry(inference->node);
        inference->outputs[0].shape =
            image_shape(&pool, image_after(inference->symbols, &pool, image, pool.strides), rank);
        return;
    }
    if (variant == GATED) {
        if (dim_known(image.channels) && image.channels % 2)
            fail("the filter has %lld channels, which do not make two halves", (long long)image.channels);
        image.channels = dim_div(inference->symbols, image.channels, 2);
    }
    if (variant != CONVOLUTION)
        image.channels = after_matrix(inference, stage, image.channels);
    finish_shape(inference, image_shape(&geometry, image, rank),
                 variant == CONVOLUTION || !shape_is_absent(input_shape(inference, filter_index(stage)), 2));
}

// ---- Kernels

typedef struct Prepared {
    Packing packing;
    union {
        ConvolutionPlan convolution;
        SeparablePlan separable;
    };
} Prepared;

static Matrix stage_matrix(const Tensor *const *inputs, int stage, ptrdiff_t columns) {
    return filter_matrix(inputs[filter_index(stage)], columns, inputs[filter_index(stage) + 1]);
}

// The input after the weights.
static int residual_index(const Node *node) {
    return node->input_count - (variant_of(node) != POOLED);
}

static bool has_constant_weights(const Setup *setup) {
    return inputs_are_constant(setup, (1U << residual_index(setup->node)) - 2);
}

// A size of an optional matrix, or 0.
static ptrdiff_t matrix_size(const Setup *setup, int stage, int axis) {
    const Shape *shape = &setup->inputs[filter_index(stage)]->shape;
    return shape_is_absent(shape, 2) ? 0 : shape->dims[axis];
}

static Window window_of(const Setup *setup, int stage) {
    const Geometry geometry = strided_geometry_of(setup->node);
    const Dim *filter = setup->inputs[filter_index(stage)]->shape.dims;
    Image image = image_of(&geometry, &setup->inputs[0]->shape);
    image.channels = filter[2];
    return window_over(&geometry, image, filter);
}

static Images images_of(const Call *call) {
    const int residual = residual_index(call->node);
    return (Images){call->inputs[0]->data,
                    residual < call->input_count ? optional_data(call->inputs[residual]) : NULL,
                    call->outputs[0]->data};
}

static void pack_layer(const void *prepared, const Tensor *const *inputs, float *weights) {
    const ConvolutionPlan *plan = &((const Prepared *)prepared)->convolution;
    Matrix projection = plan->shape.projected ? stage_matrix(inputs, 1, plan->shape.projected) : (Matrix){0};
    convolution_pack(plan, stage_matrix(inputs, 0, plan->shape.filters), projection, weights);
}

static void prepare_layer(Setup *setup) {
    const Node *node = setup->node;
    require_float32(node, setup->outputs[0].dtype);
    const Shape *x = &setup->inputs[0]->shape, *filter = &setup->inputs[1]->shape;
    Convolution shape = variant_of(node) == DENSE
                            ? dense_shape(count_between(x, 0, x->rank - 1), filter->dims[0], filter->dims[1])
                            : (Convolution){window_of(setup, 0), filter->dims[3]};
    shape.activation = attr_activation(node, "activation");
    shape.packs_each_run = !has_constant_weights(setup);
    if (variant_of(node) == GATED) {
        shape.is_gated = true;
        shape.gate = attr_activation(node, "gate_activation");
        shape.projected = matrix_size(setup, 1, 1);
    }
    for (int axis = 0; variant_of(node) == POOLED && axis < 2; axis++)
        shape.cell[axis] = pool_geometry(node).strides[axis];
    Prepared *prepared = NEW(setup->pool, Prepared);
    prepared->convolution = convolution_plan(kernels(), shape, setup->threads);
    prepared->packing =
        (Packing){pack_layer, prepared->convolution.weight_floats, prepared->convolution.scratch_floats};
    prepare_packing(setup, &prepared->packing, !shape.packs_each_run,
                    convolution_layout(&prepared->convolution));
}

static void run_layer(const Call *call) {
    if (tensor_count(call->outputs[0]))
        convolution_run(&((const Prepared *)call->prepared)->convolution, packed_weights(call),
                        images_of(call), call->scratch);
}

static void pack_separable(const void *prepared, const Tensor *const *inputs, float *weights) {
    const SeparablePlan *plan = &((const Prepared *)prepared)->separable;
    Matrix filters[STAGE_COUNT];
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        filters[stage] = stage_matrix(
            inputs, stage, stage == STAGE_PROJECT ? plan->shape.projected : plan->shape.window.channels);
    separable_pack(plan, filters, weights);
}

static void prepare_separable(Setup *setup) {
    const Node *node = setup->node;
    require_float32(node, setup->outputs[0].dtype);
    const Separable shape = {
        window_of(setup, STAGE_DEPTHWISE),
        matrix_size(setup, STAGE_EXPAND, 0),
        matrix_size(setup, STAGE_PROJECT, 1),
        {attr_activation(node, "expansion_activation"), attr_activation(node, "activation"),
         attr_activation(node, "projection_activation")},
        .packs_each_run = !has_constant_weights(setup),
    };
    Prepared *prepared = NEW(setup->pool, Prepared);
    prepared->separable = separable_plan(kernels(), shape, setup->threads);
    prepared->packing =
        (Packing){pack_separable, prepared->separable.weight_floats, prepared->separable.scratch_floats};
    prepare_packing(setup, &prepared->packing, !shape.packs_each_run, separable_layout(&prepared->separable));
}

static void run_separable(const Call *call) {
    if (tensor_count(call->outputs[0]))
        separable_run(&((const Prepared *)call->prepared)->separable, packed_weights(call), images_of(call),
                      call->scratch);
}

#define LAYER_ATTRS "T: type, activation: string = \"linear\", alpha: float = 0.2"
#define WINDOW_ATTRS                                                                                         \
    LAYER_ATTRS ", strides: list(int), padding: string, explicit_paddings: list(int) = [], dilations: "      \
                "list(int) = [1, 1, 1, 1]"

const OpDef fused_convolution_ops[] = {
    {"FusedMatMul", infer_dense, run_layer, OP_FUSED, DENSE, prepare_layer,
     "FusedMatMul(x: T, w: T, bias?: T, residual?: T) -> (y: T) {" LAYER_ATTRS "}",
     "A product over the last axis, with a bias, a residual and an activation."},
    {"FusedConv2D", infer_layer, run_layer, OP_FUSED, CONVOLUTION, prepare_layer,
     "FusedConv2D(x: T, filter: T, bias?: T, residual?: T) -> (y: T) {" WINDOW_ATTRS "}",
     "A convolution with a bias, a residual and an activation."},
    {"PooledConv2D", infer_layer, run_layer, OP_FUSED, POOLED, prepare_layer,
     "PooledConv2D(x: T, filter: T, bias?: T) -> (y: T) {" WINDOW_ATTRS ", ksize: list(int)}",
     "A convolution with a bias, a max pool and an activation."},
    {"GatedConv2D", infer_layer, run_layer, OP_FUSED, GATED, prepare_layer,
     "GatedConv2D(x: T, filter: T, bias?: T, projection?: T, projection_bias?: T, residual?: T) -> (y: T) "
     "{" WINDOW_ATTRS ", gate_activation: string = \"sigmoid\"}",
     "A convolution whose second half gates its first, then a 1x1 convolution."},
    {"SeparableConv2D", infer_layer, run_separable, OP_FUSED, SEPARABLE, prepare_separable,
     "SeparableConv2D(x: T, expansion?: T, expansion_bias?: T, filter: T, bias?: T, projection?: T, "
     "projection_bias?: T, residual?: T) -> (y: T) {" WINDOW_ATTRS
     ", expansion_activation: string = \"linear\", projection_activation: string = \"linear\"}",
     "A depthwise convolution between two 1x1 convolutions."},
    {NULL},
};
