// Rules cut the weights of a cell into gates, and join them again. A mosaic is the result of such ops on
// matrices while nothing has been copied: a Tensor with no `data`, which knows where each part of it lies.
// Only a DATUM_TENSOR ever holds one, and datum_constant() fills it in.
#pragma once

#include "graph/module.h"

// The outputs of a node as mosaics; or NULL, if it is no cut or join of large matrices. Inputs may be
// mosaics. Fails if the node cannot run.
const Tensor *const *mosaics_of(Module *module, const Node *node, const Tensor *const *inputs);
// The tensor with its data, if it is a mosaic. Parts that already lie in order are not copied.
const Tensor *filled_in(Module *module, const Tensor *tensor);
