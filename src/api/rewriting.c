// Loading rules, and applying them to a graph.
#include "api/api.h"

RuleSources rule_sources_of(Pool *pool, const rw_rule_sources *given) {
    RuleSources sources = default_rule_sources(pool);
    if (!given)
        return sources;
    sources.paths = names_of(pool, given->paths);
    sources.disabled = names_of(pool, given->disabled);
    for (const char *const *text = given->texts; text && *text; text++) {
        const char *label = pool_format(pool, "<text %d>", sources.texts.count + 1);
        PUSH(pool, sources.texts, (RuleFile){label, {*text, strlen(*text)}});
    }
    for (const rw_action *action = given->actions; action && action->name; action++) {
        EACH (other, sources.actions)
            if (same_text((*other)->name, action->name))
                fail("there is an action named '%s' already", action->name);
        PUSH(pool, sources.actions, import_action(pool, action));
    }
    return sources;
}

static void *load_rules(Pool *pool, void *argument) {
    RuleSources sources = rule_sources_of(pool, argument);
    rw_rules *rules = NEW(pool, rw_rules);
    rules->set = rules_load(pool, &sources);
    return rules;
}

rw_rules *rw_rules_load(const rw_rule_sources *sources, rw_error *error) {
    return api_make(load_rules, (void *)sources, error);
}

void rw_rules_free(rw_rules *rules) {
    object_release(rules);
}

static void pass_on_firing(void *context, const Firing *firing) {
    const rw_options *options = context;
    options->trace(options->context, firing->number, firing->rule->name, firing->node);
}

static Target target_of(const rw_options *options) {
    static const Target targets[] = {[RW_TARGET_TENSORFLOW] = TARGET_TENSORFLOW,
                                     [RW_TARGET_STOCK] = TARGET_STOCK,
                                     [RW_TARGET_RUNTIME] = TARGET_RUNTIME,
                                     [RW_TARGET_READY] = TARGET_READY};
    unsigned target = options ? options->target : RW_TARGET_TENSORFLOW;
    if (target >= COUNT_OF(targets))
        fail("there is no target %u", target);
    return targets[target];
}

RewriteOptions rewrite_options_of(Pool *pool, const rw_rules *rules, const rw_options *options) {
    RewriteOptions result = {.rules = rules ? rules->set : NULL,
                             .boundary = boundary_of(pool, options),
                             .target = target_of(options)};
    if (rules)
        object_hold(pool, rules);
    if (options)
        result.progress = (Progress){.stop_after = options->stop_after,
                                     .stops = options->stops,
                                     .observe = options->trace ? pass_on_firing : NULL,
                                     .context = (void *)options};
    return result;
}

static Module *cut_only(Pool *pool, const Module *source, Boundary boundary, Report *report) {
    Module *module = module_copy(pool, source);
    boundary.is_for_file = true;
    apply_boundary(module->graph, &boundary);
    seal_boundary(module->graph);
    module_prune_functions(module);
    *report = (Report){source->graph->node_count, module->graph->node_count,
                       .outputs = module->graph->output_names};
    EACH (input, module->graph->inputs)
        PUSH(pool, report->inputs, (*input)->name);
    return module;
}

static void *rewrite(Pool *pool, void *argument) {
    const Rewriting *request = argument;
    const Module *source = module_of(pool, request->graph);
    RewriteOptions options = rewrite_options_of(pool, request->rules, request->options);
    options.explains = true;
    Report *report = NEW(pool, Report);
    rw_graph *result = NEW(pool, rw_graph);
    result->module = options.rules ? rewrite_model(pool, source, &options, report)
                                   : cut_only(pool, source, options.boundary, report);
    result->report = report;
    return result;
}

rw_graph *rw_rewrite(const rw_graph *graph, const rw_rules *rules, const rw_options *options,
                     rw_error *error) {
    return api_make(rewrite, &(Rewriting){graph, rules, options}, error);
}
