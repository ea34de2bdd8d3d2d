// The registry of all that rules can call.
#pragma once

#include "matcher/rules.h"

// The shipped functions and actions. A program may add its own to the list.
Actions builtin_actions(Pool *pool);

// One table a file, each ending with a row that has no name.
extern const Action tensor_functions[];
extern const Action node_functions[];
extern const Action twin_functions[];
extern const Action list_functions[];
extern const Action loop_functions[];
extern const Action slice_functions[];
extern const Action copy_actions[];
extern const Action constant_actions[];
extern const Action cell_actions[];
extern const Action chain_actions[];
extern const Action direction_actions[];
extern const Action padding_actions[];
extern const Action fuse_actions[];
extern const Action sample_actions[];

// A node of another op, with each input and attr of `node` whose name that op has too, but for the changes.
Datum recast_node(Workshop *shop, const Node *node, const char *op, Keywords changes);
// Whether a row of `value` matters only where the mask is true: that of a loop's steps, or one flag for each
// row.
bool is_masked_out(Pool *pool, Value *value, const Value *mask);
