// Conv2D, DepthwiseConv2dNative and their gradients. All six relate an input, a filter and an output, and
// compute one from the other two.
#include "ops/convolution.h"

#include <inttypes.h>
#include <string.h>

#include "kernels/separable.h"
#include "kernels/transposed.h"
#include "ops/ops.h"
#include "ops/walk.h"

// In the order of a gradient's inputs.
typedef enum Party { INPUT, FILTER, OUTPUT, PARTY_COUNT } Party;

static Party unknown_party(const Node *node) {
    int variant = node->op->def->variant;
    return variant & CONV_INPUT_GRADIENT ? INPUT : variant & CONV_FILTER_GRADIENT ? FILTER : OUTPUT;
}

static bool is_depthwise_op(const Node *node) {
    return (node->op->def->variant & CONV_DEPTHWISE) != 0;
}

// ---- Shapes

Image image_convolved(Symbols *symbols, const Geometry *geometry, Image input, const Shape *filter,
                      bool is_depthwise) {
    const Dim depth = filter->dims[2], filters = filter->dims[3];
    Image output = image_after(symbols, geometry, input, filter->dims);
    output.channels = filters;
    if (is_depthwise) {
        output.channels = dim_mul(
            symbols, dims_agree(input.channels, depth, "the channels of the input and the filter"), filters);
    } else if (dims_differ(input.channels, depth)) { // the channels may fall into groups
        if (depth == 0 || input.channels == 0 || input.channels % depth != 0)
            fail("the input has %" PRId64 " channels, but the filter takes %" PRId64, input.channels, depth);
        if (dim_known(filters) && filters % (input.channels / depth) != 0)
            fail("%" PRId64 " filters do not divide into %" PRId64 " groups", filters,
                 input.channels / depth);
    }
    return output;
}

static Shape party_shape(const Inference *inference, const Geometry *geometry, Party party) {
    if (party != unknown_party(inference->node))
        return input_of_rank(inference, party, 4);
    Shape shape = input_as_shape(inference, party);
    if (party == INPUT && shape.rank == 2) { // only the height and width
        Shape output = input_of_rank(inference, OUTPUT, 4);
        Image image = {
            output.dims[0], {shape.dims[0], shape.dims[1]}, input_of_rank(inference, FILTER, 4).dims[2]};
        return image_shape(geometry, image, 4);
    }
    if (shape.rank != 4 && shape.rank != RANK_UNKNOWN)
        fail("'%s' has %d sizes, but must have 4", input_name(inference->node, party), shape.rank);
    return shape.rank == 4 ? shape : shape_of_rank(4);
}

void infer_convolution(Inference *inference) {
    const Geometry geometry = strided_geometry_of(inference->node);
    const Party unknown = unknown_party(inference->node);
    Shape shapes[PARTY_COUNT] = {party_shape(inference, &geometry, INPUT),
                                 party_shape(inference, &geometry, FILTER)};
    Image output = image_convolved(inference->symbols, &geometry, image_of(&geometry, &shapes[INPUT]),
                                   &shapes[FILTER], is_depthwise_op(inference->node));
    shapes[OUTPUT] = image_shape(&geometry, output, 4);
    if (unknown != OUTPUT) {
        Shape given = party_shape(inference, &geometry, OUTPUT);
        Dim batch = shapes_agree(&given, &shapes[OUTPUT],
                                 "the shapes of 'out_backprop' and of the convolution's result")
                        .dims[0];
        shapes[INPUT].dims[0] = dim_better(shapes[INPUT].dims[0], batch);
    }
    inference->outputs[0].shape = shapes[unknown];
}

// ---- Plans

typedef enum Path { PATH_NONE, PATH_PLAIN, PATH_DENSE, PATH_DEPTHWISE, PATH_TRANSPOSED } Path;

typedef struct Prepared {
    Packing packing;
    Path path;
    Window window;
    ptrdiff_t filters, groups; // the output's channels, and the groups that both sides' channels fall into
    bool channels_first;
    ptrdiff_t counts[PARTY_COUNT];
    ptrdiff_t copy_at[PARTY_COUNT]; // in the scratch, for those that are needed in another form
    union {
        ConvolutionPlan dense;
        SeparablePlan depthwise;
        TransposedPlan transposed;
    };
} Prepared;

Matrix filter_matrix(const Tensor *filter, ptrdiff_t columns, const Tensor *bias) {
    return (Matrix){filter->data, columns, 1, bias ? optional_data(bias) : NULL};
}

static void pack_filter(const void *context, const Tensor *const *inputs, float *weights) {
    const Prepared *prepared = context;
    const Matrix filter = filter_matrix(inputs[FILTER], prepared->filters, NULL);
    if (prepared->path == PATH_DENSE)
        convolution_pack(&prepared->dense, filter, (Matrix){0}, weights);
    else if (prepared->path == PATH_DEPTHWISE)
        separable_pack(&prepared->depthwise, (Matrix[STAGE_COUNT]){[STAGE_DEPTHWISE] = filter}, weights);
    else
        transposed_pack(&prepared->transposed, filter.data, weights);
}

static Path choose_path(const Setup *setup, const Prepared *prepared) {
    const Party unknown = unknown_party(setup->node);
    if (!prepared->counts[INPUT] || !prepared->counts[FILTER] || !prepared->counts[OUTPUT])
        return PATH_NONE;
    if (setup->outputs[0].dtype != DT_FLOAT || unknown == FILTER)
        return PATH_PLAIN;
    if (prepared->groups == 1)
        return unknown == INPUT ? PATH_TRANSPOSED : PATH_DENSE;
    return unknown == OUTPUT && prepared->groups == prepared->window.channels ? PATH_DEPTHWISE : PATH_PLAIN;
}

// A depthwise convolution with a multiplier is a plain one over repeated channels.
static ptrdiff_t input_repeats(const Prepared *prepared) {
    return prepared->path == PATH_DEPTHWISE ? prepared->filters / prepared->groups : 1;
}

static void prepare_float32(Setup *setup, Prepared *prepared) {
    const bool is_constant = inputs_are_constant(setup, 1U << FILTER);
    Packing *packing = &prepared->packing;
    Window window = prepared->window;
    int variant = 0;
    if (prepared->path == PATH_DENSE) {
        prepared->dense = convolution_plan(
            kernels(), (Convolution){window, prepared->filters, .packs_each_run = !is_constant},
            setup->threads);
        *packing = (Packing){pack_filter, prepared->dense.weight_floats, prepared->dense.scratch_floats};
        variant = convolution_layout(&prepared->dense);
    } else if (prepared->path == PATH_DEPTHWISE) {
        window.channels = prepared->filters;
        prepared->depthwise = separable_plan(kernels(), (Separable){window}, setup->threads);
        *packing =
            (Packing){pack_filter, prepared->depthwise.weight_floats, prepared->depthwise.scratch_floats};
    } else {
        prepared->transposed = transposed_plan(kernels(), window, prepared->filters, setup->threads);
        *packing =
            (Packing){pack_filter, prepared->transposed.weight_floats, prepared->transposed.scratch_floats};
    }
    if (prepared->channels_first || input_repeats(prepared) > 1)
        prepared->copy_at[INPUT] =
            reserve_floats(&packing->scratch_floats, prepared->counts[INPUT] * input_repeats(prepared));
    if (prepared->channels_first)
        prepared->copy_at[OUTPUT] = reserve_floats(&packing->scratch_floats, prepared->counts[OUTPUT]);
    prepare_packing(setup, packing, is_constant, 2 * FORMS * (int)prepared->path + variant);
}

void prepare_convolution(Setup *setup) {
    require_real(setup->node, setup->outputs[0].dtype);
    Prepared *prepared = NEW(setup->pool, Prepared);
    const Shape *shapes[PARTY_COUNT];
    for (Party party = 0; party < PARTY_COUNT; party++) {
        shapes[party] =
            party == unknown_party(setup->node) ? &setup->outputs[0].shape : &setup->inputs[party]->shape;
        prepared->counts[party] = shape_count(shapes[party]);
    }
    setup->prepared = prepared;
    const Geometry geometry = strided_geometry_of(setup->node);
    prepared->window = window_over(&geometry, image_of(&geometry, shapes[INPUT]), shapes[FILTER]->dims);
    prepared->filters = image_of(&geometry, shapes[OUTPUT]).channels;
    prepared->groups =
        prepared->window.channels / (is_depthwise_op(setup->node) ? 1 : most(shapes[FILTER]->dims[2], 1));
    prepared->channels_first = geometry.channels_first;
    prepared->path = choose_path(setup, prepared);
    if (prepared->path == PATH_PLAIN) {
        ptrdiff_t floats = 0;
        for (Party party = 0; party < PARTY_COUNT; party++)
            prepared->copy_at[party] = reserve_words(&floats, prepared->counts[party]);
        setup->scratch_bytes = floats * sizeof(float);
    } else if (prepared->path != PATH_NONE) {
        prepare_float32(setup, prepared);
    }
}

// ---- The plain path

// One tap at one pixel: the channels of all three parties.
typedef struct Meeting {
    double *input, *filter, *output;
    ptrdiff_t input_stride, output_stride;
} Meeting;

static void add_products(const Prepared *prepared, Party unknown, Meeting at) {
    const ptrdiff_t depth = prepared->window.channels / prepared->groups,
                    width = prepared->filters / prepared->groups;
    for (ptrdiff_t channel = 0; channel < prepared->window.channels; channel++) {
        const ptrdiff_t first = channel / depth * width;
        double *x = at.input + channel * at.input_stride, *y = at.output + first * at.output_stride;
        double *w = at.filter + channel % depth * prepared->filters + first;
        for (ptrdiff_t i = 0; unknown == OUTPUT && i < width; i++)
            y[i * at.output_stride] += *x * w[i];
        for (ptrdiff_t i = 0; unknown == INPUT && i < width; i++)
            *x += y[i * at.output_stride] * w[i];
        for (ptrdiff_t i = 0; unknown == FILTER && i < width; i++)
            w[i] += *x * y[i * at.output_stride];
    }
}

static double *pixel_at(const Prepared *prepared, double *images, ptrdiff_t image, ptrdiff_t pixel,
                        ptrdiff_t pixels, ptrdiff_t channels) {
    return images + image * pixels * channels + pixel * (prepared->channels_first ? 1 : channels);
}

static void convolve_plainly(const Prepared *prepared, Party unknown, double *const data[PARTY_COUNT]) {
    const Window *window = &prepared->window;
    const ptrdiff_t inputs = window->y.input * window->x.input, outputs = window->y.output * window->x.output;
    for (ptrdiff_t index = 0; index < window_outputs(window); index++) {
        const ptrdiff_t image = index / outputs, pixel = index % outputs;
        for (ptrdiff_t tap = 0; tap < window_taps(window); tap++) {
            ptrdiff_t y = axis_source(&window->y, pixel / window->x.output, tap / window->x.size);
            ptrdiff_t x = axis_source(&window->x, pixel % window->x.output, tap % window->x.size);
            if (!axis_holds(&window->y, y) || !axis_holds(&window->x, x))
                continue;
            Meeting at = {
                pixel_at(prepared, data[INPUT], image, y * window->x.input + x, inputs, window->channels),
                data[FILTER] + tap * (prepared->counts[FILTER] / window_taps(window)),
                pixel_at(prepared, data[OUTPUT], image, pixel, outputs, prepared->filters),
                prepared->channels_first ? inputs : 1, prepared->channels_first ? outputs : 1};
            add_products(prepared, unknown, at);
        }
    }
}

static void run_plainly(const Call *call) {
    const Prepared *prepared = call->prepared;
    const Party unknown = unknown_party(call->node);
    double *data[PARTY_COUNT];
    for (Party party = 0; party < PARTY_COUNT; party++) {
        data[party] = (double *)((float *)call->scratch + prepared->copy_at[party]);
        if (party == unknown)
            memset(data[party], 0, prepared->counts[party] * sizeof(double));
        else
            widen_elements(call->inputs[party], 0, prepared->counts[party], data[party]);
    }
    convolve_plainly(prepared, unknown, data);
    narrow_elements(data[unknown], call->outputs[0], 0, prepared->counts[unknown]);
}

// ---- float32

// The sizes of a party's images, as the kernels see them.
typedef struct Layout {
    ptrdiff_t batch, pixels, channels, repeats;
} Layout;

static Layout layout_of(const Prepared *prepared, Party party) {
    const Window *window = &prepared->window;
    if (party == INPUT)
        return (Layout){window->batch, window->y.input * window->x.input, window->channels,
                        input_repeats(prepared)};
    return (Layout){window->batch, window->y.output * window->x.output, prepared->filters, 1};
}

static void to_channels_last(Layout layout, bool channels_first, const float *from, float *to, int threads) {
    const Shape first = SHAPE(layout.batch, layout.channels, layout.pixels),
                last = SHAPE(layout.batch, layout.pixels, layout.channels);
    View source = view_of(&(Tensor){DT_FLOAT, channels_first ? first : last, (void *)from});
    if (channels_first)
        source = view_permuted(&source, (const int[]){0, 2, 1});
    const Tensor result = {DT_FLOAT, SHAPE(layout.batch, layout.pixels, layout.channels * layout.repeats),
                           to};
    for (ptrdiff_t i = 0; i < layout.repeats; i++) {
        View copies = view_of(&result);
        view_narrow(&copies, 2, i, layout.channels, layout.repeats);
        copy_view(&copies, &source, threads);
    }
}

static void run_float32(const Call *call) {
    const Prepared *prepared = call->prepared;
    const Party result = unknown_party(call->node), source = result == OUTPUT ? INPUT : OUTPUT;
    float *scratch = call->scratch;
    Images images = {call->inputs[source]->data, NULL,
                     prepared->channels_first ? scratch + prepared->copy_at[result] : call->outputs[0]->data};
    if (prepared->channels_first || input_repeats(prepared) > 1) {
        to_channels_last(layout_of(prepared, source), prepared->channels_first, images.x,
                         scratch + prepared->copy_at[source], call->threads);
        images.x = scratch + prepared->copy_at[source];
    }
    if (prepared->path == PATH_DENSE)
        convolution_run(&prepared->dense, packed_weights(call), images, scratch);
    else if (prepared->path == PATH_DEPTHWISE)
        separable_run(&prepared->depthwise, packed_weights(call), images, scratch);
    else
        transposed_run(&prepared->transposed, packed_weights(call), images, scratch);
    if (prepared->channels_first) { // the way back is the same transposition, of the other shape
        Layout layout = layout_of(prepared, result);
        to_channels_last((Layout){layout.batch, layout.channels, layout.pixels, 1}, true, images.y,
                         call->outputs[0]->data, call->threads);
    }
}

void run_convolution(const Call *call) {
    const Prepared *prepared = call->prepared;
    if (prepared->path == PATH_PLAIN)
        run_plainly(call);
    else if (prepared->path != PATH_NONE)
        run_float32(call);
    else if (tensor_count(call->outputs[0]))
        memset(call->outputs[0]->data, 0, tensor_bytes(call->outputs[0]));
}

// TensorFlow's own ops have these attrs too, but honour `dilations` only in some builds.
#define DILATED_ATTRS                                                                                        \
    "{T: type, dilations: list(int), padding: string = \"VALID\", explicit_paddings: list(int) = [], "       \
    "strides: list(int) = [1, 1, 1, 1]}"

const OpDef convolution_ops[] = {
    {"Conv2D", infer_convolution, run_convolution, 0, CONV_FORWARD, prepare_convolution},
    {"Conv2DBackpropInput", infer_convolution, run_convolution, 0, CONV_INPUT_GRADIENT, prepare_convolution},
    {"Conv2DBackpropFilter", infer_convolution, run_convolution, 0, CONV_FILTER_GRADIENT,
     prepare_convolution},
    {"DepthwiseConv2dNative", infer_convolution, run_convolution, 0, CONV_DEPTHWISE, prepare_convolution},
    {"DepthwiseConv2dNativeBackpropInput", infer_convolution, run_convolution, 0,
     CONV_DEPTHWISE + CONV_INPUT_GRADIENT, prepare_convolution},
    {"DepthwiseConv2dNativeBackpropFilter", infer_convolution, run_convolution, 0,
     CONV_DEPTHWISE + CONV_FILTER_GRADIENT, prepare_convolution},
    {"DilatedDepthwiseConv2D", infer_convolution, run_convolution, OP_FUSED, CONV_DEPTHWISE,
     prepare_convolution, "DilatedDepthwiseConv2D(input: T, filter: T) -> (output: T) " DILATED_ATTRS,
     "A depthwise convolution with dilations."},
    {"DilatedFilterGradient", infer_convolution, run_convolution, OP_FUSED, CONV_FILTER_GRADIENT,
     prepare_convolution,
     "DilatedFilterGradient(input: T, filter_sizes: int32, out_backprop: T) -> (output: T) " DILATED_ATTRS,
     "The gradient of a dilated Conv2D with respect to its filter."},
    {NULL},
};
