#include "graph/build.h"

#include "graph/infer.h"
#include "graph/module.h"

// What is built from a node that was built itself stands beside it, so that names do not grow with each
// rewrite.
Builder builder_near(Graph *graph, const Node *node) {
    return (Builder){graph, node->built_under ? node->built_under : node->name, node->device, node->origin};
}

static bool is_variadic(const Argument *argument) {
    return argument->count_attr || argument->is_type_list;
}

int tensors_per_list(const Signature *signature, int input_count) {
    int lists = 0, required = 0;
    EACH (argument, signature->inputs) {
        lists += is_variadic(argument);
        required = argument->is_optional ? required : (int)(argument - signature->inputs.items) + 1;
    }
    int spare = input_count - (signature->inputs.count - lists);
    if (lists == 0)
        return input_count >= required && spare <= 0 ? 0 : -1;
    return spare >= 0 && spare % lists == 0 ? spare / lists : -1;
}

static void add_attr(Pool *pool, Attrs *attrs, const Attr *attr) {
    if (!attrs_find(attrs, attr->name))
        PUSH(pool, *attrs, attr);
}

void derive_attrs(Pool *pool, const Signature *signature, const DType *dtypes, int input_count,
                  Attrs *attrs) {
    int per_list = tensors_per_list(signature, input_count), index = 0;
    if (per_list < 0)
        fail("%s cannot take %d inputs", signature->name, input_count);
    EACH (argument, signature->inputs) {
        int count = is_variadic(argument) ? per_list : 1;
        if (argument->count_attr)
            add_attr(pool, attrs, attr_of_int(pool, argument->count_attr, count));
        if (argument->is_type_list) {
            int64_t *list = NEW_ARRAY(pool, int64_t, count);
            for (int i = 0; i < count; i++)
                list[i] = dtypes[index + i];
            add_attr(pool, attrs, attr_new_list(pool, argument->type_attr, ATTR_TYPE, list, count));
        } else if (argument->type_attr && !attrs_find(attrs, argument->type_attr)) {
            for (int i = index; i < index + count && i < input_count; i++)
                if (dtypes[i] != DT_UNKNOWN) {
                    PUSH(pool, *attrs, attr_of_type(pool, argument->type_attr, dtypes[i]));
                    break;
                }
        }
        index += count;
    }
    EACH (spec, signature->attrs)
        if (spec->is_required && !attrs_find(attrs, spec->name))
            fail(spec->is_derived ? "%s needs its attr '%s', as the dtype of its input is not known"
                                  : "%s needs its attr '%s'",
                 signature->name, spec->name);
}

static Attrs all_attrs(Pool *pool, const Signature *signature, Values inputs, Attrs stated) {
    Attrs attrs = {0};
    EACH (attr, stated)
        PUSH(pool, attrs, *attr);
    DType *dtypes = NEW_ARRAY(pool, DType, inputs.count);
    for (int i = 0; i < inputs.count; i++)
        dtypes[i] = inputs.items[i] ? inputs.items[i]->type.dtype : DT_UNKNOWN;
    derive_attrs(pool, signature, dtypes, inputs.count, &attrs);
    return attrs;
}

Node *build_node(const Builder *builder, const char *op_name, Values inputs, Attrs attrs) {
    Graph *graph = builder->graph;
    const Op *op = op_named(graph->module->ops, op_name);
    const Signature *signature = op->signature;
    if (!signature)
        fail("there is no op named %s", op_name);
    int input_count = inputs.count;
    while (input_count < signature->inputs.count && signature->inputs.items[input_count].is_optional)
        input_count++;
    Node *node = node_sharing(graph, pool_format(graph->pool, "%s/%s", builder->prefix, op_name), op,
                              all_attrs(graph->pool, signature, inputs, attrs), input_count);
    node->built_under = builder->prefix;
    node->device = builder->device;
    node->origin = builder->origin;
    for (int i = 0; i < input_count; i++) {
        Value *input = i < inputs.count ? inputs.items[i] : NULL;
        if (!input && i < signature->inputs.count && signature->inputs.items[i].is_optional) {
            DType dtype = argument_dtype(node, &signature->inputs.items[i], 0);
            input = build_constant(builder, tensor_new(graph->pool, dtype, SHAPE(0)));
        }
        node_set_input(node, i, input);
    }
    infer_node(graph, node);
    return node;
}

Value *build_value(const Builder *builder, const char *op, Values inputs, Attrs attrs) {
    return node_output(builder->graph, build_node(builder, op, inputs, attrs), 0);
}

Value *build_constant(const Builder *builder, const Tensor *tensor) {
    Pool *pool = builder->graph->pool;
    Value *value =
        build_value(builder, "Const", NO_VALUES,
                    ATTRS(attr_of_type(pool, "dtype", tensor->dtype), attr_of_tensor(pool, "value", tensor)));
    if (!value->type.tensor) // the same object, so that what was computed from it is found again
        value->type.tensor = tensor;
    return value;
}

Value *build_int(const Builder *builder, int64_t value) {
    return build_constant(builder, tensor_of_ints(builder->graph->pool, DT_INT32, SCALAR_SHAPE, &value));
}

Value *build_ints(const Builder *builder, const int64_t *values, int count) {
    return build_constant(builder, tensor_of_ints(builder->graph->pool, DT_INT32, SHAPE(count), values));
}

Node *constant_node(const Graph *graph, const Tensor *tensor) {
    Node *node = map_get_bytes(&graph->constant_nodes, (const void *)&tensor, sizeof(const Tensor *));
    return node && !node->is_removed && !node->controls.count ? node : NULL;
}

void note_constant_node(Graph *graph, const Tensor *tensor, Node *node) {
    const void *key = pool_copy(graph->pool, (const void *)&tensor, sizeof(const Tensor *));
    map_put_bytes(graph->pool, &graph->constant_nodes, key, sizeof(const Tensor *), node);
}
