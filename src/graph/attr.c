#include "graph/attr.h"

#include <inttypes.h>

static const struct {
    const char *name, *list_name;
    size_t item_size;
} kinds[] = {
    [ATTR_NONE] = {"nothing", "list", 0},
    [ATTR_STRING] = {"string", "list(string)", sizeof(Bytes)},
    [ATTR_INT] = {"int", "list(int)", sizeof(int64_t)},
    [ATTR_FLOAT] = {"float", "list(float)", sizeof(float)},
    [ATTR_BOOL] = {"bool", "list(bool)", sizeof(int64_t)},
    [ATTR_TYPE] = {"type", "list(type)", sizeof(int64_t)},
    [ATTR_SHAPE] = {"shape", "list(shape)", sizeof(Shape)},
    [ATTR_TENSOR] = {"tensor", "list(tensor)", sizeof(Literal)},
    [ATTR_FUNCTION] = {"func", "list(func)", sizeof(FunctionRef)},
};

const char *attr_kind_name(AttrKind kind, bool is_list) {
    return is_list ? kinds[kind].list_name : kinds[kind].name;
}

static const Attr *make(Pool *pool, Attr attr) {
    attr.items = pool_copy(pool, attr.items, (size_t)attr.count * kinds[attr.kind].item_size);
    return pool_copy(pool, &attr, sizeof attr);
}

const Attr *attr_new(Pool *pool, const char *name, AttrKind kind, const void *item) {
    return make(pool, (Attr){name, kind, false, 1, .items = item});
}

const Attr *attr_new_list(Pool *pool, const char *name, AttrKind kind, const void *items, int count) {
    return make(pool, (Attr){name, kind, true, count, .items = items});
}

const Attr *attr_of_string(Pool *pool, const char *name, const char *value) {
    return attr_new(pool, name, ATTR_STRING, &(Bytes){pool_string(pool, value), strlen(value)});
}

const Attr *attr_of_int(Pool *pool, const char *name, int64_t value) {
    return attr_new(pool, name, ATTR_INT, &value);
}

const Attr *attr_of_float(Pool *pool, const char *name, float value) {
    return attr_new(pool, name, ATTR_FLOAT, &value);
}

const Attr *attr_of_bool(Pool *pool, const char *name, bool value) {
    return attr_new(pool, name, ATTR_BOOL, &(int64_t){value});
}

const Attr *attr_of_type(Pool *pool, const char *name, DType value) {
    return attr_new(pool, name, ATTR_TYPE, &(int64_t){value});
}

const Attr *attr_of_tensor(Pool *pool, const char *name, const Tensor *value) {
    return attr_new(pool, name, ATTR_TENSOR, &(Literal){*value, tensor_count(value)});
}

const Attr *attr_of_function(Pool *pool, const char *name, const char *function) {
    return attr_new(pool, name, ATTR_FUNCTION, &(FunctionRef){.name = function});
}

const Attr *attrs_find(const Attrs *attrs, const char *name) {
    EACH (attr, *attrs)
        if (same_text((*attr)->name, name))
            return *attr;
    return NULL;
}

// Here an unknown size equals an unknown size: these are statements, not runs.
static bool stated_shapes_equal(const Shape *a, const Shape *b) {
    return a->rank == b->rank &&
           (a->rank <= 0 || memcmp(a->dims, b->dims, (size_t)a->rank * sizeof(Dim)) == 0);
}

// The stored elements without those at the end that would be implied anyway.
static Tensor essential_part(const Literal *literal) {
    Tensor part = {literal->tensor.dtype, SHAPE(literal->stored), literal->tensor.data};
    size_t size = dtype_size(part.dtype);
    Dim *count = &part.shape.dims[0];
    while (*count > 1 &&
           tensor_is_uniform(&(Tensor){part.dtype, SHAPE(2), (char *)part.data + (*count - 2) * size}))
        --*count;
    static const Bytes zeros = {0};
    if (*count == 1 && tensors_equal(&part, &(Tensor){part.dtype, SHAPE(1), (void *)&zeros}))
        *count = 0;
    return part;
}

static bool literals_equal(const Literal *a, const Literal *b) {
    if (a->stored < 0 || b->stored < 0 || !stated_shapes_equal(&a->tensor.shape, &b->tensor.shape))
        return false;
    Tensor x = essential_part(a), y = essential_part(b);
    return tensors_equal(&x, &y);
}

static bool functions_equal(const FunctionRef *a, const FunctionRef *b) {
    EACH (attr, a->attrs) {
        const Attr *other = attrs_find(&b->attrs, (*attr)->name);
        if (!other || !attrs_equal(*attr, other))
            return false;
    }
    return a->attrs.count == b->attrs.count && same_text(a->name, b->name);
}

static bool items_equal(const Attr *a, const Attr *b, int i) {
    switch (a->kind) {
    case ATTR_NONE:
        return false;
    case ATTR_STRING:
        return a->strings[i].size == b->strings[i].size &&
               memcmp(a->strings[i].data, b->strings[i].data, a->strings[i].size) == 0;
    case ATTR_FLOAT:
        return a->floats[i] == b->floats[i];
    case ATTR_SHAPE:
        return stated_shapes_equal(&a->shapes[i], &b->shapes[i]);
    case ATTR_TENSOR:
        return literals_equal(&a->tensors[i], &b->tensors[i]);
    case ATTR_FUNCTION:
        return functions_equal(&a->functions[i], &b->functions[i]);
    default:
        return a->ints[i] == b->ints[i];
    }
}

bool attrs_equal(const Attr *a, const Attr *b) {
    if (a == b || (a->is_list && b->is_list && a->count == 0 && b->count == 0))
        return true;
    if (a->kind != b->kind || a->kind == ATTR_NONE || a->is_list != b->is_list || a->count != b->count)
        return false;
    for (int i = 0; i < a->count; i++)
        if (!items_equal(a, b, i))
            return false;
    return true;
}

static void describe_item(Text *text, const Attr *attr, int i) {
    switch (attr->kind) {
    case ATTR_NONE:
        text_add(text, "?");
        break;
    case ATTR_STRING:
        text_add(text, "\"%s\"", attr->strings[i].data);
        break;
    case ATTR_INT:
        text_add(text, "%" PRId64, attr->ints[i]);
        break;
    case ATTR_FLOAT:
        text_add(text, "%.7g", attr->floats[i]);
        break;
    case ATTR_BOOL:
        text_add(text, attr->ints[i] ? "true" : "false");
        break;
    case ATTR_TYPE:
        text_add(text, "\"%s\"", dtype_name((DType)attr->ints[i]));
        break;
    case ATTR_SHAPE:
        text_add(text, "%s", shape_text(&attr->shapes[i]).text);
        break;
    case ATTR_TENSOR:
        text_add(text, "%s%s", dtype_name(attr->tensors[i].tensor.dtype),
                 shape_text(&attr->tensors[i].tensor.shape).text);
        break;
    case ATTR_FUNCTION:
        text_add(text, "\"%s\"", attr->functions[i].name);
        break;
    }
}

void attr_describe(Text *text, const Attr *attr) {
    if (!attr->is_list) {
        describe_item(text, attr, 0);
        return;
    }
    text_add(text, "[");
    for (int i = 0; i < attr->count; i++) {
        text_add(text, "%s", i ? ", " : "");
        describe_item(text, attr, i);
    }
    text_add(text, "]");
}
