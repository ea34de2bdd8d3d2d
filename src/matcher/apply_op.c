// What `Op(...)` does where a rule builds: it makes a node, or a constant if that is all that goes in.
#include "graph/evaluate.h"
#include "graph/infer.h"
#include "graph/module.h"
#include "matcher/mosaic.h"
#include "matcher/recipe.h"

int input_named(const Signature *signature, const char *name) {
    for (int i = 0; signature && i < signature->inputs.count; i++) {
        const Argument *input = &signature->inputs.items[i];
        if (input->count_attr || input->is_type_list)
            break;
        if (same_text(input->name, name))
            return i;
    }
    return -1;
}

Datum datum_output(Workshop *shop, Datum datum, int index) {
    if (datum.kind == DATUM_VALUE)
        return datum_value(node_output(shop->graph, datum.value->node, index));
    if (datum.kind != DATUM_TENSOR || index < 0 || index >= datum.count)
        fail("%s has no output %d", datum_text(shop->scratch, datum), index);
    return (Datum){DATUM_TENSOR, 1, .tensors = datum.tensors + index};
}

static bool holds_tensor(Datum datum) {
    for (int i = 0; datum.kind == DATUM_LIST && i < datum.count; i++)
        if (holds_tensor(datum.items[i]))
            return true;
    return datum_is_tensor(datum);
}

// A list with tensors in it is packed.
static Datum as_tensor(Workshop *shop, Datum datum, DType dtype) {
    if (datum_is_tensor(datum))
        return datum;
    if (holds_tensor(datum))
        return apply_op(shop, "Pack", (Data){(Datum *)datum.items, datum.count}, NO_KEYWORDS);
    return datum_of_tensor(shop->scratch, datum_to_tensor(shop->graph, shop->scratch, datum, dtype));
}

Value *datum_to_value(Workshop *shop, Datum datum, DType dtype) {
    datum = as_tensor(shop, datum, dtype);
    if (datum.kind == DATUM_VALUE)
        return datum.value;
    // Weights get one node, however many steps of an unrolled layer use them. So do absent inputs.
    const Tensor *tensor = datum_constant(shop->graph, datum);
    bool is_shared = (!is_small(&tensor->shape) || datum_is_absent(datum)) && !shop->keeps_constant_ops;
    Node *node = is_shared ? constant_node(shop->graph, tensor) : NULL;
    if (node && same_device(node->device, shop->builder.device))
        return node->outputs[0];
    Value *value = build_constant(&shop->builder, tensor);
    if (is_shared)
        note_constant_node(shop->graph, tensor, value->node);
    return value;
}

// An op with its arguments sorted out.
typedef struct Application {
    Workshop *shop;
    const Op *op;
    bool is_remembered; // by its recipe; otherwise only evaluate_once() sees that it was folded before
    Data inputs;
    Keywords settings;
    const Tensor *const *folded;
    int folded_count;
} Application;

static void sort_arguments(Application *application, Data inputs, Keywords keywords) {
    Pool *pool = application->shop->scratch;
    const Signature *signature = application->op->signature;
    EACH (input, inputs)
        PUSH(pool, application->inputs, *input);
    Data *sorted = &application->inputs;
    EACH (keyword, keywords) {
        int index = signature_attr(signature, keyword->name) ? -1 : input_named(signature, keyword->name);
        while (index >= sorted->count)
            PUSH(pool, *sorted, NONE_DATUM);
        if (index >= 0)
            sorted->items[index] = keyword->datum;
        else
            PUSH(pool, application->settings, *keyword);
    }
    while (sorted->count < signature->inputs.count && signature->inputs.items[sorted->count].is_optional)
        PUSH(pool, *sorted, NONE_DATUM);
}

// Attrs at their defaults are left out, which old readers need.
static Attrs stated_attrs(const Application *application, Pool *pool) {
    Attrs attrs = {0};
    EACH (setting, application->settings) {
        const AttrSpec *spec = signature_attr(application->op->signature, setting->name);
        if (!spec)
            fail("%s has no attr '%s'", application->op->name, setting->name);
        Workshop *shop = application->shop;
        Datum datum = spec->kind == ATTR_TENSOR ? as_tensor(shop, setting->datum, DT_UNKNOWN)
                                                : datum_contents(shop->graph, shop->scratch, setting->datum);
        if (datum.kind == DATUM_TENSOR)
            datum = datum_of_tensor(shop->scratch, datum_constant(shop->graph, datum));
        const Attr *attr = datum_to_attr(pool, spec, datum);
        if (spec->is_derived || !spec->default_value || !attrs_equal(attr, spec->default_value))
            PUSH(application->shop->scratch, attrs, attr);
    }
    return attrs;
}

static const Argument **arguments_by_input(const Application *application) {
    const Signature *signature = application->op->signature;
    int per_list = tensors_per_list(signature, application->inputs.count), index = 0;
    if (per_list < 0)
        fail("%s cannot take %d inputs", signature->name, application->inputs.count);
    const Argument **arguments =
        NEW_ARRAY(application->shop->scratch, const Argument *, application->inputs.count);
    EACH (argument, signature->inputs)
        for (int i = 0; i < (argument->count_attr || argument->is_type_list ? per_list : 1); i++)
            if (index < application->inputs.count)
                arguments[index++] = argument;
    return arguments;
}

// The dtype for a number: the one that the op demands, is told, has elsewhere, or has by default.
static DType dtype_for(const Application *application, const Argument *const *arguments,
                       const Argument *argument) {
    if (!argument->type_attr || argument->is_type_list)
        return argument->dtype;
    EACH (setting, application->settings)
        if (same_text(setting->name, argument->type_attr) && setting->datum.kind == DATUM_STRING)
            return dtype_named(setting->datum.string);
    for (int i = 0; i < application->inputs.count; i++)
        if (datum_is_tensor(application->inputs.items[i]) && arguments[i]->type_attr &&
            same_text(arguments[i]->type_attr, argument->type_attr))
            return datum_type(application->inputs.items[i]).dtype;
    const Attr *usual = signature_attr(application->op->signature, argument->type_attr)->default_value;
    return usual ? (DType)usual->ints[0] : DT_UNKNOWN;
}

static void make_inputs_tensors(Application *application) {
    Workshop *shop = application->shop;
    const Argument *const *arguments = arguments_by_input(application);
    for (int i = 0; i < application->inputs.count; i++) {
        Datum *input = &application->inputs.items[i];
        if (input->kind == DATUM_NONE && !arguments[i]->is_optional)
            fail("%s needs its input '%s'", application->op->name, arguments[i]->name);
        if (!datum_is_tensor(*input))
            *input = as_tensor(shop, input->kind == DATUM_NONE ? datum_list(NULL, 0) : *input,
                               dtype_for(application, arguments, arguments[i]));
    }
}

static bool can_fold(const Application *application) {
    const Op *op = application->op;
    if (application->shop->keeps_constant_ops || (op->flags & (OP_STATEFUL | OP_FLOW)) || !op->def ||
        !op->def->run)
        return false;
    EACH (input, application->inputs)
        if (input->kind == DATUM_VALUE && !input->value->is_constant)
            return false;
    return op->signature->outputs.count > 0;
}

static void fold(void *argument) {
    Application *application = argument;
    Workshop *shop = application->shop;
    int count = application->inputs.count;
    const Tensor **inputs = NEW_ARRAY(shop->scratch, const Tensor *, count);
    DType *dtypes = NEW_ARRAY(shop->scratch, DType, count);
    for (int i = 0; i < count; i++) {
        const Datum input = application->inputs.items[i];
        if (!(inputs[i] = input.kind == DATUM_TENSOR ? input.tensors[0] : datum_constant(shop->graph, input)))
            return;
        dtypes[i] = inputs[i]->dtype;
    }
    Node node = {shop->builder.prefix, application->op, .attrs = stated_attrs(application, shop->scratch),
                 .input_count = count};
    derive_attrs(shop->scratch, node.op->signature, dtypes, count, &node.attrs);
    EACH (output, node.op->signature->outputs)
        node.output_count += argument_count(&node, output);
    Module *module = shop->graph->module;
    application->folded = application->is_remembered ? mosaics_of(module, &node, inputs) : NULL;
    for (int i = 0; !application->folded && i < count; i++)
        inputs[i] = filled_in(module, inputs[i]);
    if (!application->folded)
        application->folded = evaluate_once(module, &node, inputs);
    application->folded_count = node.output_count;
}

Datum apply_op(Workshop *shop, const char *op, Data inputs, Keywords keywords) {
    Module *module = shop->graph->module;
    Recipe recipe;
    size_t recipe_size = write_recipe(&recipe, shop, op, inputs, keywords);
    const Datum *known = recipe_size ? map_get_bytes(&module->recipes, recipe.words, recipe_size) : NULL;
    if (known)
        return *known;

    Application application = {shop, op_named(module->ops, op), recipe_size > 0};
    if (!application.op->signature)
        fail("there is no op named %s", op);
    sort_arguments(&application, inputs, keywords);
    make_inputs_tensors(&application);
    // If folding fails, the node that is built instead has the same fault, or is merely too large.
    Error error;
    if (can_fold(&application) && tolerate(fold, &application, &error) && application.folded_count) {
        Datum folded = {DATUM_TENSOR, application.folded_count, .tensors = application.folded};
        if (recipe_size)
            map_put_bytes(module->pool, &module->recipes, pool_copy(module->pool, recipe.words, recipe_size),
                          recipe_size, pool_copy(module->pool, &folded, sizeof folded));
        return folded;
    }

    Values values = {0};
    EACH (input, application.inputs) {
        Value *value = datum_to_value(shop, *input, DT_UNKNOWN);
        if (value->index == CONTROL_INDEX)
            fail("%s '%s' gives no value for %s to read", value->node->op->name, value->node->name, op);
        PUSH(shop->scratch, values, value);
    }
    Node *node = build_node(&shop->builder, op, values, stated_attrs(&application, shop->graph->pool));
    if (node->fault)
        fail("the new %s would not run: %s", op, node->fault);
    return datum_of_node(shop->graph, node);
}
