// Computes constants, on the kernels that the runtime uses.
#include "graph/evaluate.h"

#include <inttypes.h>
#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

#include "graph/elements.h"
#include "graph/infer.h"
#include "graph/module.h"
#include "graph/scope.h"

enum { SMALL_COUNT = 64, FILL_SEARCH_STEPS = 64, MAX_HANDED_BACK_STEPS = 64 };

bool is_small(const Shape *shape) {
    int64_t count = 1;
    for (int axis = 0; axis < shape->rank; axis++) {
        if (shape->dims[axis] < 0 || shape->dims[axis] > SMALL_COUNT)
            return false;
        count *= shape->dims[axis];
    }
    return shape->rank != RANK_UNKNOWN && count <= SMALL_COUNT;
}

static const Tensor *intern(Module *module, const Tensor *tensor, bool copies) {
    size_t bytes = tensor_bytes(tensor);
    uint64_t layout =
        XXH3_64bits_withSeed(tensor->shape.dims, (size_t)tensor->shape.rank * sizeof(Dim), tensor->dtype);
    uint64_t hash = XXH3_64bits_withSeed(tensor->data, bytes, layout);
    const Tensor *first = map_get_bytes(&module->constants, &hash, sizeof hash);
    if (first && tensors_equal(first, tensor))
        return first;
    if (copies) {
        Tensor *copy = tensor_new(module->pool, tensor->dtype, tensor->shape);
        memcpy(copy->data, tensor->data, bytes);
        tensor = copy;
    }
    if (!first)
        map_put_bytes(module->pool, &module->constants, pool_copy(module->pool, &hash, sizeof hash),
                      sizeof hash, (void *)tensor);
    return tensor;
}

const Tensor *constant_interned(Module *module, const Tensor *tensor) {
    return tensor->dtype == DT_STRING ? tensor : intern(module, tensor, false);
}

const Tensor *constant_kept(Module *module, const Tensor *tensor) {
    return intern(module, tensor, true);
}

void charge_for_constant(Module *module, const Tensor *tensor) {
    size_t bytes = tensor_bytes(tensor);
    if (bytes > MAX_FOLDED_BYTES || module->folded_bytes + bytes > MAX_TOTAL_FOLDED_BYTES)
        fail("a constant of shape %s is too large to compute: the limits are %" PRId64
             " MiB each and %" PRId64 " MiB in all",
             shape_text(&tensor->shape).text, MAX_FOLDED_BYTES >> 20, MAX_TOTAL_FOLDED_BYTES >> 20);
    module->folded_bytes += bytes;
}

static const void *pack_now(const Setup *setup, int variant, const void *(*pack)(Pool *, const Setup *)) {
    (void)variant;
    return pack(setup->pool, setup);
}

static const Type *const *types_of(Pool *pool, const Tensor *const *tensors, int count) {
    const Type **types = NEW_ARRAY(pool, const Type *, count);
    for (int i = 0; i < count; i++)
        types[i] = pool_copy(pool, &(Type){tensors[i]->dtype, tensors[i]->shape, tensors[i]}, sizeof(Type));
    return types;
}

void run_kernel(Pool *pool, const Node *node, const Tensor *const *inputs, Tensor *const *outputs) {
    Pool *scratch = pool_new(pool);
    Type *output_types = NEW_ARRAY(scratch, Type, node->output_count);
    for (int i = 0; i < node->output_count; i++)
        output_types[i] = (Type){outputs[i]->dtype, outputs[i]->shape};
    Setup setup = {node,
                   types_of(scratch, inputs, node->input_count),
                   output_types,
                   node->input_count,
                   node->output_count,
                   .threads = 1,
                   .pool = scratch,
                   .weights = pack_now};
    if (node->op->def->prepare)
        node->op->def->prepare(&setup);
    if (setup.scratch_bytes > MAX_TOTAL_FOLDED_BYTES)
        fail("computing this constant would take %zu MiB", setup.scratch_bytes >> 20);
    node->op->def->run(&(Call){node, inputs, outputs, node->input_count, node->output_count, .threads = 1,
                               .prepared = setup.prepared,
                               .scratch = pool_buffer(scratch, setup.scratch_bytes),
                               .state = &(uint64_t){0}});
    pool_free(scratch);
}

const Type *result_types(Module *module, const Node *node, const Tensor *const *inputs) {
    Type *types = NEW_ARRAY(module->pool, Type, node->output_count);
    Pool *scratch = pool_new(module->pool);
    infer_types(&(Inference){node, types_of(scratch, inputs, node->input_count), types, node->input_count,
                             node->output_count, .scratch = scratch});
    pool_free(scratch);
    for (int i = 0; i < node->output_count; i++)
        if (!shape_known(&types[i].shape))
            fail("the shape of output %d of %s is not known", i, node->op->name);
    return types;
}

Tensor **evaluate_node(Module *module, const Node *node, const Tensor *const *inputs) {
    if (!node->op->def || !node->op->def->run || !node->op->def->infer)
        fail("the runtime cannot compute %s", node->op->name);
    const Type *types = result_types(module, node, inputs);
    Tensor **outputs = NEW_ARRAY(module->pool, Tensor *, node->output_count);
    for (int i = 0; i < node->output_count; i++) {
        charge_for_constant(module, &(Tensor){types[i].dtype, types[i].shape});
        outputs[i] = tensor_new(module->pool, types[i].dtype, types[i].shape);
    }
    run_kernel(module->pool, node, inputs, outputs);
    return outputs;
}

// ---- Each result is computed once, however many nodes and passes ask for it

static void hash_attr(XXH3_state_t *state, const Attr *attr) {
    XXH3_128bits_update(state, attr->name, strlen(attr->name) + 1);
    XXH3_128bits_update(state, &attr->count, sizeof attr->count);
    if (attr->kind == ATTR_INT || attr->kind == ATTR_BOOL || attr->kind == ATTR_TYPE)
        XXH3_128bits_update(state, attr->ints, (size_t)attr->count * sizeof *attr->ints);
    else if (attr->kind == ATTR_FLOAT)
        XXH3_128bits_update(state, attr->floats, (size_t)attr->count * sizeof *attr->floats);
    else if (attr->kind == ATTR_STRING)
        for (int i = 0; i < attr->count; i++)
            XXH3_128bits_update(state, attr->strings[i].data, attr->strings[i].size + 1);
    else if (attr->kind == ATTR_SHAPE)
        for (int i = 0; i < attr->count; i++)
            XXH3_128bits_update(state, shape_text(&attr->shapes[i]).text, sizeof(ShapeText));
    else
        XXH3_128bits_update(state, (const void *)&attr->items, sizeof attr->items);
}

static XXH128_hash_t computation_key(const Node *node, const Tensor *const *inputs) {
    XXH3_state_t state;
    XXH3_128bits_reset(&state);
    XXH3_128bits_update(&state, &node->op->id, sizeof node->op->id);
    XXH3_128bits_update(&state, (const void *)inputs, (size_t)node->input_count * sizeof(const Tensor *));
    EACH (attr, node->attrs)
        if ((*attr)->name[0] != '_')
            hash_attr(&state, *attr);
    return XXH3_128bits_digest(&state);
}

const Tensor *const *evaluate_once(Module *module, const Node *node, const Tensor *const *inputs) {
    XXH128_hash_t key = computation_key(node, inputs);
    const Tensor **outputs = map_get_bytes(&module->computed, &key, sizeof key);
    if (outputs)
        return outputs;
    outputs = (const Tensor **)evaluate_node(module, node, inputs);
    for (int i = 0; i < node->output_count; i++)
        outputs[i] = constant_interned(module, outputs[i]);
    map_put_bytes(module->pool, &module->computed, pool_copy(module->pool, &key, sizeof key), sizeof key,
                  (void *)outputs);
    return outputs;
}

static const Tensor *stated_tensor(Module *module, const Literal *literal) {
    bool is_whole = literal->stored >= 0 && literal->stored >= tensor_count(&literal->tensor);
    if (is_whole || is_small(&literal->tensor.shape)) {
        const Tensor *tensor = literal_expand(module->pool, literal);
        return is_small(&tensor->shape) ? constant_interned(module, tensor) : tensor;
    }
    const Tensor *tensor = map_get_bytes(&module->computed, (const void *)&literal, sizeof(const Literal *));
    if (!tensor) {
        charge_for_constant(module, &literal->tensor);
        tensor = constant_interned(module, literal_expand(module->pool, literal));
        map_put_bytes(module->pool, &module->computed,
                      pool_copy(module->pool, (const void *)&literal, sizeof(const Literal *)),
                      sizeof(const Literal *), (void *)tensor);
    }
    return tensor;
}

// ---- Values

// The input that a Merge always gives: the only live one, or the first where the loop hands it back
// unchanged.
static Value *only_merged_input(const Node *merge) {
    Value *only = NULL;
    for (int i = 0; i < merge->input_count; i++) {
        const Value *input = node_input(merge, i);
        if (is_back_edge(&merge->inputs[i])) {
            for (int steps = 0; input && !is_merge(input->node) && steps < MAX_HANDED_BACK_STEPS; steps++)
                input = passed_on_from(input);
            if (input != merge->outputs[0])
                return NULL;
        } else if (!input || !scope_is_dead(input->scope)) {
            if (only || !input)
                return NULL;
            only = node_input(merge, i);
        }
    }
    return only;
}

Value *passed_on_from(const Value *value) {
    const Node *node = value->node;
    if (node->input_count == 0)
        return NULL;
    if (!has_flag(node, OP_FLOW)) {
        bool passes = is_op(node, "Identity") || is_op(node, "IdentityN");
        return passes && value->index < node->input_count ? node_input(node, value->index) : NULL;
    }
    if (is_op(node, "Merge"))
        return value->index == 0 ? only_merged_input(node) : NULL;
    bool passes =
        is_op(node, "Switch") || is_op(node, "Enter") || is_op(node, "Exit") || is_op(node, "NextIteration");
    return passes ? node_input(node, 0) : NULL;
}

typedef struct Request {
    Graph *graph;
    Value *value;
    Values pending;
} Request;

static bool is_ready(Request *request, Value *input) {
    if (input->type.tensor)
        return true;
    if (!input->is_constant)
        fail("'%s' is not constant", input->node->name);
    PUSH(request->graph->pool, request->pending, input);
    return false;
}

// Gives the value its tensor, or else queues the inputs that still lack theirs.
static void advance(Request *request, Value *value) {
    Node *node = value->node;
    Module *module = request->graph->module;
    if (is_op(node, "Const")) {
        value->type.tensor = stated_tensor(module, attr_single(node, "value", ATTR_TENSOR)->tensors);
        return;
    }
    Value *source = passed_on_from(value);
    if (source) {
        value->type.tensor = is_ready(request, source) ? source->type.tensor : NULL;
        return;
    }
    bool ready = true;
    for (int i = 0; i < node->input_count; i++)
        ready &= is_ready(request, node_input(node, i));
    if (!ready)
        return;
    const Tensor **inputs = NEW_ARRAY(module->pool, const Tensor *, node->input_count);
    for (int i = 0; i < node->input_count; i++)
        inputs[i] = node_input(node, i)->type.tensor;
    const Tensor *const *outputs = evaluate_once(module, node, inputs);
    for (int i = 0; i < node->output_count; i++) {
        node->outputs[i]->type.tensor = outputs[i];
        node->outputs[i]->type.shape = outputs[i]->shape;
    }
}

static void compute(void *argument) {
    Request *request = argument;
    while (!request->value->type.tensor) {
        Values *pending = &request->pending;
        while (pending->count && pending->items[pending->count - 1]->type.tensor)
            pending->count--;
        advance(request, pending->count ? pending->items[pending->count - 1] : request->value);
    }
}

const Tensor *value_constant(Graph *graph, Value *value) {
    if (value->type.tensor || !value->is_constant)
        return value->type.tensor;
    Request request = {graph, value};
    Error error;
    if (!tolerate(compute, &request, &error))
        value->is_constant = false;
    return value->type.tensor;
}

bool tensor_is_filled(const Tensor *tensor, double number) {
    if (!tensor || !dtype_is_real(tensor->dtype))
        return false;
    double wanted = tensor->dtype == DT_FLOAT ? (float)number : number;
    return tensor_count(tensor) > 0 && tensor_get(tensor, 0) == wanted && tensor_is_uniform(tensor);
}

static bool is_filled(Graph *graph, Value *value, double number, int *steps) {
    const Node *node = value->node;
    if (value->is_constant)
        return tensor_is_filled(value_constant(graph, value), number);
    if (--*steps < 0 || node->fault || !dtype_is_real(value->type.dtype))
        return false;
    if (is_op(node, "ZerosLike") || is_op(node, "OnesLike"))
        return number == is_op(node, "OnesLike");
    Value *source = passed_on_from(value);
    if (source)
        return is_filled(graph, source, number, steps);
    if (is_op(node, "Fill"))
        return is_filled(graph, node_input(node, 1), number, steps);
    if ((is_op(node, "Sum") && number == 0) || (is_op(node, "Cast") && (number == 0 || number == 1)) ||
        is_op(node, "Step"))
        return is_filled(graph, node_input(node, 0), number, steps);
    if (!has_flag(node, OP_MOVES))
        return false;
    for (int i = 0; i < node->input_count; i++)
        if (is_moved_input(node, i) && !is_filled(graph, node_input(node, i), number, steps))
            return false;
    return true;
}

bool value_is_filled(Graph *graph, Value *value, double number) {
    return is_filled(graph, value, number, &(int){FILL_SEARCH_STEPS});
}
