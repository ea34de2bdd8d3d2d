// Making, comparing and showing data.
#include "matcher/datum.h"

#include <inttypes.h>

#include "graph/infer.h"
#include "matcher/mosaic.h"

// Larger constants are not spelled out as lists.
enum { MAX_LISTED_ELEMENTS = 4096, MAX_SHOWN_ITEMS = 8 };

Datum datum_of_dim(Dim dim) {
    return dim_known(dim)       ? datum_int(dim)
           : dim == DIM_UNKNOWN ? UNKNOWN_DATUM
                                : (Datum){DATUM_SIZE, .size = dim};
}

Dim datum_to_dim(Datum datum) {
    return datum.kind == DATUM_SIZE || (datum.kind == DATUM_INT && dim_known(datum.integer)) ? datum.size
                                                                                             : DIM_UNKNOWN;
}

Datum datum_of_shape(Pool *pool, const Shape *shape) {
    if (shape->rank == RANK_UNKNOWN)
        return UNKNOWN_DATUM;
    Datum *items = NEW_ARRAY(pool, Datum, shape->rank);
    for (int axis = 0; axis < shape->rank; axis++)
        items[axis] = datum_of_dim(shape->dims[axis]);
    return datum_list(items, shape->rank);
}

static Datum attr_item(Pool *pool, const Attr *attr, int i) {
    switch (attr->kind) {
    case ATTR_STRING:
        return datum_string(attr->strings[i].data);
    case ATTR_FLOAT:
        return datum_float(attr->floats[i]);
    case ATTR_BOOL:
        return datum_bool(attr->ints[i]);
    case ATTR_TYPE:
        return datum_string(dtype_name((DType)attr->ints[i]));
    case ATTR_SHAPE:
        return datum_of_shape(pool, &attr->shapes[i]);
    default:
        return datum_int(attr->ints[i]);
    }
}

Datum datum_of_attr(Pool *pool, const Attr *attr) {
    if (attr->kind == ATTR_TENSOR || attr->kind == ATTR_FUNCTION ||
        (attr->kind == ATTR_NONE && !attr->is_list))
        return (Datum){DATUM_ATTR, .attr = attr};
    if (!attr->is_list)
        return attr_item(pool, attr, 0);
    int count = attr->kind == ATTR_NONE ? 0 : attr->count;
    Datum *items = NEW_ARRAY(pool, Datum, count);
    for (int i = 0; i < count; i++)
        items[i] = attr_item(pool, attr, i);
    return datum_list(items, count);
}

Datum datum_of_node(Graph *graph, Node *node) {
    return datum_value(node->output_count ? node->outputs[0] : node_control_value(graph, node));
}

Datum datum_of_tensor(Pool *pool, const Tensor *tensor) {
    return (Datum){DATUM_TENSOR, 1,
                   .tensors = pool_copy(pool, (const void *)&tensor, sizeof(const Tensor *))};
}

Type datum_type(Datum datum) {
    if (datum.kind == DATUM_TENSOR)
        return (Type){datum.tensors[0]->dtype, datum.tensors[0]->shape};
    if (datum.kind != DATUM_VALUE)
        fail("a tensor is needed here, not a number, a string or a list");
    return datum.value->type;
}

const Tensor *datum_constant(Graph *graph, Datum datum) {
    return datum.kind == DATUM_TENSOR  ? filled_in(graph->module, datum.tensors[0])
           : datum.kind == DATUM_VALUE ? value_constant(graph, datum.value)
                                       : NULL;
}

bool datum_is_absent(Datum datum) {
    if (!datum_is_tensor(datum))
        return datum.kind == DATUM_NONE || datum.kind == DATUM_UNSET;
    Type type = datum_type(datum);
    return type.shape.rank == 1 && type.shape.dims[0] == 0;
}

static Datum element_of(const Type *type, int64_t index) {
    if (!type->tensor)
        return datum_of_dim(type_element(type, index));
    if (type->dtype == DT_STRING)
        return datum_string(((const Bytes *)type->tensor->data)[index].data);
    if (dtype_is_float(type->dtype))
        return datum_float(tensor_get(type->tensor, index));
    int64_t integer = tensor_get_int(type->tensor, index);
    return type->dtype == DT_BOOL ? datum_bool(integer) : datum_int(integer);
}

static Datum nested_elements(Pool *pool, const Type *type, int axis, int64_t *index) {
    if (axis == type->shape.rank)
        return element_of(type, (*index)++);
    int count = (int)type->shape.dims[axis];
    Datum *items = NEW_ARRAY(pool, Datum, count);
    for (int i = 0; i < count; i++)
        items[i] = nested_elements(pool, type, axis + 1, index);
    return datum_list(items, count);
}

static bool can_be_listed(const Type *type) {
    int64_t count = 1;
    for (int axis = 0; axis < type->shape.rank && count <= MAX_LISTED_ELEMENTS; axis++)
        count *=
            type->shape.dims[axis] > MAX_LISTED_ELEMENTS ? MAX_LISTED_ELEMENTS + 1 : type->shape.dims[axis];
    return count <= MAX_LISTED_ELEMENTS && (dtype_is_real(type->dtype) || type->dtype == DT_STRING);
}

Datum tensor_contents(Graph *graph, Pool *pool, Datum datum) {
    const Tensor *tensor = datum_constant(graph, datum);
    Type type = datum_type(datum);
    type.tensor = tensor;
    if (!tensor && !type.elements)
        return UNKNOWN_DATUM;
    if (!can_be_listed(&type))
        return datum_of_tensor(pool, tensor);
    return nested_elements(pool, &type, 0, &(int64_t){0});
}

// A rule's 0.2 equals a graph's float32 0.2.
static bool numbers_equal(Datum a, Datum b) {
    if (a.kind == DATUM_INT && b.kind == DATUM_INT)
        return a.integer == b.integer;
    double x = datum_number(a), y = datum_number(b);
    return x == y || (a.kind == b.kind && ((double)(float)x == y || x == (double)(float)y));
}

static bool tensor_data_equal(Graph *graph, Datum a, Datum b) {
    if (a.kind == DATUM_VALUE && b.kind == DATUM_VALUE &&
        skip_identities(a.value) == skip_identities(b.value))
        return true;
    if ((a.kind == DATUM_VALUE && !a.value->is_constant) || (b.kind == DATUM_VALUE && !b.value->is_constant))
        return false;
    Type a_type = datum_type(a), b_type = datum_type(b);
    if (shapes_differ(&a_type.shape, &b_type.shape))
        return false;
    const Tensor *x = datum_constant(graph, a), *y = datum_constant(graph, b);
    return x && y && (x == y || tensors_equal(x, y));
}

static Datum lists_equal(Graph *graph, Pool *pool, Datum a, Datum b) {
    Datum verdict = datum_bool(a.count == b.count);
    for (int i = 0; i < a.count && i < b.count && (verdict.kind != DATUM_BOOL || verdict.truth); i++) {
        Datum item = datums_equal(graph, pool, a.items[i], b.items[i]);
        verdict = datum_is_true(item) ? verdict : item;
    }
    return verdict;
}

Datum datums_equal(Graph *graph, Pool *pool, Datum a, Datum b) {
    if (a.kind <= DATUM_UNKNOWN || b.kind <= DATUM_UNKNOWN)
        return UNKNOWN_DATUM;
    if (a.kind == DATUM_NONE || b.kind == DATUM_NONE)
        return datum_bool(datum_is_absent(a) && datum_is_absent(b));
    if (datum_is_tensor(a) && datum_is_tensor(b))
        return datum_bool(tensor_data_equal(graph, a, b));
    a = datum_contents(graph, pool, a);
    b = datum_contents(graph, pool, b);
    if (a.kind == DATUM_UNKNOWN || b.kind == DATUM_UNKNOWN)
        return UNKNOWN_DATUM;
    if (datum_is_number(a) && datum_is_number(b))
        return datum_bool(numbers_equal(a, b));
    if (a.kind == DATUM_SIZE || b.kind == DATUM_SIZE)
        return a.kind == b.kind && a.size == b.size ? datum_bool(true) : UNKNOWN_DATUM;
    if (a.kind != b.kind)
        return datum_bool(false);
    if (a.kind == DATUM_LIST)
        return lists_equal(graph, pool, a, b);
    return datum_bool(a.kind == DATUM_BOOL     ? a.truth == b.truth
                      : a.kind == DATUM_STRING ? same_text(a.string, b.string)
                                               : attrs_equal(a.attr, b.attr));
}

static void describe_list(Text *text, Datum list) {
    text_add(text, "[");
    for (int i = 0; i < list.count && i < MAX_SHOWN_ITEMS; i++) {
        text_add(text, "%s", i ? ", " : "");
        datum_describe(text, list.items[i]);
    }
    text_add(text, list.count > MAX_SHOWN_ITEMS ? ", ...]" : "]");
}

void datum_describe(Text *text, Datum datum) {
    switch (datum.kind) {
    case DATUM_NONE:
        text_add(text, "none");
        break;
    case DATUM_BOOL:
        text_add(text, datum.truth ? "true" : "false");
        break;
    case DATUM_INT:
        text_add(text, "%" PRId64, datum.integer);
        break;
    case DATUM_FLOAT:
        text_add(text, "%.7g", datum.number);
        break;
    case DATUM_SIZE:
        text_add(text, "a free size");
        break;
    case DATUM_STRING:
        text_add(text, "\"%s\"", datum.string);
        break;
    case DATUM_LIST:
        describe_list(text, datum);
        break;
    case DATUM_TENSOR:
        text_add(text, "a constant %s%s", dtype_name(datum.tensors[0]->dtype),
                 shape_text(&datum.tensors[0]->shape).text);
        break;
    case DATUM_VALUE:
        text_add(text, "%s '%s'", datum.value->node->op->name, value_name(text->pool, datum.value));
        break;
    case DATUM_ATTR:
        attr_describe(text, datum.attr);
        break;
    default:
        text_add(text, "unknown");
    }
}

const char *datum_text(Pool *pool, Datum datum) {
    Text text = {.pool = pool};
    datum_describe(&text, datum);
    return text_string(&text);
}
