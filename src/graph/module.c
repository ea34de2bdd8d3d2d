#include "graph/module.h"

static Module *module_with(Pool *pool, OpTable *ops) {
    Module *module = NEW(pool, Module);
    *module = (Module){pool, pool_new(pool), pool_new(pool), .ops = ops, .symbols.pool = pool};
    return module;
}

Module *module_new(Pool *pool, const OpDef *const *families) {
    Module *module = module_with(pool, op_table_new(pool, families));
    module->graph = graph_new(module);
    return module;
}

void module_expect(Module *module, size_t nodes) {
    pool_expect(module->pool, nodes * 2 * sizeof(Use));
    pool_expect(module->node_pool, nodes * sizeof(Node));
    pool_expect(module->value_pool, nodes * sizeof(Value));
}

Module *module_copy(Pool *pool, const Module *module) {
    return module_copy_declaring(pool, module, NULL, 0);
}

Module *module_copy_declaring(Pool *pool, const Module *module, const Signature *const *signatures,
                              int count) {
    Module *copy = module_with(pool, op_table_copy(pool, module->ops));
    module_expect(copy, (size_t)module->graph->node_count);
    for (int i = 0; i < count; i++)
        op_declare(copy->ops, signatures[i]);
    copy->producer = module->producer;
    copy->source = module->source;
    EACH (function, module->functions)
        module_add_function(copy, *function);
    EACH (alias, module->aliases)
        PUSH(pool, copy->aliases, *alias);
    copy->graph = graph_copy(copy, module->graph);
    return copy;
}

const Function *module_function(const Module *module, const char *name) {
    return map_get(&module->functions_by_name, name);
}

const Function *called_function(const Module *module, const Node *node) {
    return node->op->def ? NULL : module_function(module, node->op->name);
}

void module_add_function(Module *module, const Function *function) {
    const char *name = function->signature->name;
    if (module_function(module, name))
        return;
    const Op *op = op_in_file(module->ops, name);
    Signature *signature = pool_copy(module->pool, function->signature, sizeof *signature);
    signature->name = op->name;
    op_declare(module->ops, signature);
    map_put(module->pool, &module->functions_by_name, op->name, (void *)function);
    map_put(module->pool, &module->functions_by_name, name, (void *)function);
    PUSH(module->pool, module->functions, function);
}

const Graph *function_body(Module *module, const Function *function, const Attrs *attrs) {
    return function->body ? function->body : function->read_body(module, function, attrs);
}

static void add_functions_in(const Attrs *attrs, Pool *pool, Names *names) {
    EACH (attr, *attrs)
        for (int i = 0; (*attr)->kind == ATTR_FUNCTION && i < (*attr)->count; i++) {
            PUSH(pool, *names, (*attr)->functions[i].name);
            add_functions_in(&(*attr)->functions[i].attrs, pool, names);
        }
}

void node_callees(const Module *module, const Node *node, Pool *pool, Names *names) {
    if (called_function(module, node))
        PUSH(pool, *names, node->op->name);
    add_functions_in(&node->attrs, pool, names);
}

void module_prune_functions(Module *module) {
    Pool *scratch = pool_new(module->pool);
    Names pending = {0};
    Map reached = {0};
    EACH_NODE (node, module->graph)
        node_callees(module, node, scratch, &pending);
    while (pending.count) {
        const char *name = POP(pending);
        const Function *function = module_function(module, name);
        if (!function || map_get(&reached, function->signature->name))
            continue;
        map_put(scratch, &reached, function->signature->name, (void *)function);
        EACH (callee, function->callees)
            PUSH(scratch, pending, *callee);
    }
    int kept = 0;
    EACH (function, module->functions) {
        const char *name = (*function)->signature->name;
        if (map_get(&reached, name))
            module->functions.items[kept++] = *function;
        else
            map_put(module->pool, &module->functions_by_name, name, NULL);
    }
    module->functions.count = kept;
    pool_free(scratch);
}
