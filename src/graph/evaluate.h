// The parts of constant evaluation that only inference and folding need. graph/infer.h has the rest.
#pragma once

#include "graph/graph.h"

// Tensors this small are computed during inference, since shapes may depend on them.
bool is_small(const Shape *shape);

// The types that the node's outputs have for these inputs. Fails unless all are known.
const Type *result_types(Module *module, const Node *node, const Tensor *const *inputs);
// Counts a tensor that is about to be computed against the limits, and fails past them.
void charge_for_constant(Module *module, const Tensor *tensor);

// Calls the node's kernel once, on outputs that have their shapes and memory.
void run_kernel(Pool *pool, const Node *node, const Tensor *const *inputs, Tensor *const *outputs);

// The value whose contents this one passes on unchanged, as an Identity, an Enter or a Switch does; or NULL.
Value *passed_on_from(const Value *value);
