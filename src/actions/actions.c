#include "actions/actions.h"

// clang-format off
static const Action *const tables[] = {
    tensor_functions,
    node_functions,
    twin_functions,
    list_functions,
    loop_functions,
    slice_functions,
    copy_actions,
    constant_actions,
    cell_actions,
    chain_actions,
    direction_actions,
    padding_actions,
    fuse_actions,
    sample_actions,
};
// clang-format on

Actions builtin_actions(Pool *pool) {
    Actions actions = {0};
    for (int i = 0; i < COUNT_OF(tables); i++)
        for (const Action *action = tables[i]; action->name; action++)
            PUSH(pool, actions, action);
    return actions;
}
