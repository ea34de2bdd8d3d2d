#include "authoring/rule_test.h"

#include "authoring/explain.h"
#include "authoring/same_numbers.h"
#include "graph/infer.h"
#include "graph/scope.h"
#include "matcher/search.h"
#include "ops/ops.h"
#include "pipeline/pipeline.h"
#include "runtime/runtime.h"

enum { NEWEST_PRODUCER = 2000 };

static Module *build_module(Pool *pool, const RuleSet *set, const RuleTest *test) {
    Module *module = module_new(pool, op_families);
    module->producer = NEWEST_PRODUCER;
    EACH (signature, set->custom_ops)
        op_declare(module->ops, *signature);
    build_test_graph(module->graph, test);
    infer_graph(module->graph);
    if (module->graph->sink->input_count == 0)
        fail("the test's graph has no output: each of its lines is an input, or is read by another");
    // No rule fits a node that cannot run, so such a graph would pass as a miss and show nothing.
    EACH_NODE (node, module->graph)
        if (node->fault && !scope_is_dead(node->scope))
            fail("the test's graph is wrong: %s '%s' cannot run: %s", node->op->name, node->name,
                 node->fault);
    return module;
}

static void note_first_node(void *context, const Firing *firing) {
    if (firing->number == 1)
        *(const char **)context = firing->node;
}

static _Noreturn void fail_with_closest(Pool *pool, Graph *graph, const Rule *rule) {
    Attempts attempts = {0};
    add_attempts(pool, graph, rule, &attempts);
    Text text = {.pool = pool};
    write_attempts(&text, rule, attempts, 1);
    fail("the rule should fire, and did not\n%s", text_string(&text));
}

const char *run_rule_test(Pool *pool, const RuleSet *set, const Rule *rule, const RuleTest *test) {
    const Module *built = build_module(pool, set, test);
    Module *before = module_copy(pool, built), *after = module_copy(pool, built);
    const char *fired_at = NULL;
    Progress progress = {.only = rule, .observe = note_first_node, .context = (void *)&fired_at};
    apply_rules(after->graph, set, rule->stage, rule->stage, &progress);
    if (fired_at && !test->must_fire)
        fail("the rule should miss, and fired at '%s'", fired_at);
    if (!test->must_fire)
        return NULL;
    if (!fired_at)
        fail_with_closest(pool, after->graph, rule);

    infer_graph(before->graph);
    Graph *graphs[] = {before->graph, after->graph};
    for (int i = 0; i < COUNT_OF(graphs); i++) {
        prepare_to_run(graphs[i]);
        infer_graph(graphs[i]);
        Nodes lacking = unsupported_nodes(pool, graphs[i]);
        if (lacking.count)
            return pool_format(pool, "the numbers were not checked, as the runtime lacks %s",
                               lacking.items[0]->op->name);
    }
    require_same_numbers(pool, before->graph, after->graph);
    return NULL;
}
