#include "matcher/mosaic.h"

#include "graph/evaluate.h"
#include "graph/infer.h"

// A smaller matrix is as quickly copied, and is then shared with its equals.
enum { LEAST_ELEMENTS = 1024, MAX_TILES = 64, ROWS = 0, COLUMNS = 1 };

typedef struct Tile {
    const float *data;
    int64_t stride;
    int64_t at[2], size[2];
} Tile;

typedef LIST(Tile) Tiles;

typedef struct Mosaic {
    Tensor tensor;
    Tiles tiles;
    const Tensor *filled;
} Mosaic;

static bool is_float_matrix(const Tensor *tensor) {
    return tensor->dtype == DT_FLOAT && tensor->shape.rank == 2;
}

// Adds what lies of `source` within the mosaic, when its corner is put at `offset`.
static void lay(Pool *pool, Mosaic *mosaic, const Tensor *source, const int64_t offset[2]) {
    const Dim *size = source->shape.dims;
    Tile whole = {source->data, size[COLUMNS], .size = {size[ROWS], size[COLUMNS]}};
    const Tiles tiles = source->data ? (Tiles){&whole, 1} : ((const Mosaic *)source)->tiles;
    EACH (tile, tiles) {
        Tile part = *tile;
        int64_t skipped[2];
        for (int axis = ROWS; axis <= COLUMNS; axis++) {
            const int64_t first = tile->at[axis] + offset[axis], limit = mosaic->tensor.shape.dims[axis];
            const int64_t end = first + tile->size[axis] < limit ? first + tile->size[axis] : limit;
            skipped[axis] = first < 0 ? -first : 0;
            part.at[axis] = first + skipped[axis];
            part.size[axis] = end - part.at[axis];
        }
        if (part.size[ROWS] <= 0 || part.size[COLUMNS] <= 0)
            continue;
        part.data += skipped[ROWS] * part.stride + skipped[COLUMNS];
        PUSH(pool, mosaic->tiles, part);
    }
}

static int axis_in(const Tensor *scalar) {
    return tensor_get_int(scalar, 0) % 2 ? COLUMNS : ROWS;
}

static void lay_outputs(Pool *pool, const Node *node, const Tensor *const *inputs, Mosaic *outputs) {
    int64_t offset[2] = {0, 0};
    if (is_op(node, "Slice")) {
        lay(pool, outputs, inputs[0],
            (int64_t[]){-tensor_get_int(inputs[1], 0), -tensor_get_int(inputs[1], 1)});
        return;
    }
    const bool is_split = is_op(node, "Split"), joins = is_op(node, "ConcatV2");
    const int axis = axis_in(inputs[is_split ? 0 : node->input_count - 1]);
    for (int i = 0; joins && i < node->input_count - 1; offset[axis] += inputs[i++]->shape.dims[axis])
        lay(pool, outputs, inputs[i], offset);
    for (int i = 0; !joins && i < node->output_count; offset[axis] -= outputs[i++].tensor.shape.dims[axis])
        lay(pool, &outputs[i], inputs[is_split], offset);
}

static bool cuts_or_joins(const Node *node, const Tensor *const *inputs) {
    const bool is_split = is_op(node, "Split"), joins = is_op(node, "ConcatV2");
    if (!is_split && !joins && !is_op(node, "SplitV") && !is_op(node, "Slice"))
        return false;
    int64_t elements = 0;
    for (int i = 0; i < node->input_count; i++) {
        const bool is_matrix = joins ? i < node->input_count - 1 : i == is_split;
        if (is_matrix ? !is_float_matrix(inputs[i]) : !inputs[i]->data)
            return false;
        elements += is_matrix ? tensor_count(inputs[i]) : 0;
    }
    return elements >= LEAST_ELEMENTS;
}

const Tensor *const *mosaics_of(Module *module, const Node *node, const Tensor *const *inputs) {
    if (!cuts_or_joins(node, inputs))
        return NULL;
    const Type *types = result_types(module, node, inputs);
    Mosaic *mosaics = NEW_ARRAY(module->pool, Mosaic, node->output_count);
    const Tensor **outputs = NEW_ARRAY(module->pool, const Tensor *, node->output_count);
    for (int i = 0; i < node->output_count; i++) {
        mosaics[i].tensor = (Tensor){DT_FLOAT, types[i].shape};
        outputs[i] = &mosaics[i].tensor;
        if (tensor_bytes(outputs[i]) > MAX_FOLDED_BYTES)
            return NULL;
    }
    lay_outputs(module->pool, node, inputs, mosaics);
    for (int i = 0; i < node->output_count; i++)
        if (mosaics[i].tiles.count == 0 || mosaics[i].tiles.count > MAX_TILES)
            return NULL;
    return outputs;
}

// Whether the elements follow the first tile's as they should already.
static bool lies_in_place(const Mosaic *mosaic) {
    const int64_t width = mosaic->tensor.shape.dims[COLUMNS];
    const Tile *corner = mosaic->tiles.items;
    EACH (tile, mosaic->tiles)
        if (tile->stride != width ||
            (uintptr_t)tile->data - (uintptr_t)corner->data !=
                (uintptr_t)(tile->at[ROWS] * width + tile->at[COLUMNS]) * sizeof(float))
            return false;
    return true;
}

static float *copy_of_tiles(Module *module, const Mosaic *mosaic) {
    const int64_t width = mosaic->tensor.shape.dims[COLUMNS];
    charge_for_constant(module, &mosaic->tensor);
    float *data = pool_buffer(module->pool, tensor_bytes(&mosaic->tensor));
    EACH (tile, mosaic->tiles)
        for (int64_t row = 0; row < tile->size[ROWS]; row++)
            memcpy(data + (tile->at[ROWS] + row) * width + tile->at[COLUMNS], tile->data + row * tile->stride,
                   (size_t)tile->size[COLUMNS] * sizeof *data);
    return data;
}

const Tensor *filled_in(Module *module, const Tensor *tensor) {
    if (tensor->data)
        return tensor;
    Mosaic *mosaic = (Mosaic *)tensor;
    if (!mosaic->filled) {
        Tensor *filled = pool_copy(module->pool, tensor, sizeof *tensor);
        filled->data =
            lies_in_place(mosaic) ? (void *)mosaic->tiles.items->data : copy_of_tiles(module, mosaic);
        mosaic->filled = constant_interned(module, filled);
    }
    return mosaic->filled;
}
