#include "pipeline/pipeline.h"

#include "actions/actions.h"
#include "flow/flow.h"
#include "graph/infer.h"
#include "io/model.h"
#include "ops/ops.h"
#include "pipeline/fused_calls.h"
#include "pipeline/leftovers.h"

// One go at a model. What it opens up and no rule then touches is left closed by a second.
typedef struct Pass {
    const RewriteOptions *options;
    Module *module;
    Opening opening;
    Progress progress;
} Pass;

RuleSources default_rule_sources(Pool *pool) {
    return (RuleSources){.actions = builtin_actions(pool), .ops = op_families};
}

static bool has_op(const Graph *graph, const char *op) {
    EACH_NODE (node, graph)
        if (is_op(node, op))
            return true;
    return false;
}

static Module *cut_out(Pool *pool, const Module *model, const RewriteOptions *options) {
    const RuleSet *rules = options->rules;
    Module *module =
        rules ? module_copy_declaring(pool, model, rules->custom_ops.items, rules->custom_ops.count)
              : module_copy(pool, model);
    Boundary boundary = options->boundary;
    boundary.is_for_file = options->target != TARGET_RUNNING;
    apply_boundary(module->graph, &boundary);
    return module;
}

static Stage last_stage(Target target) {
    return target >= TARGET_RUNTIME ? STAGE_RUNTIME : STAGE_POLISH;
}

static void match_and_replace(Pool *pool, const Module *model, Pass *pass, Stage last) {
    const RuleSet *rules = pass->options->rules;
    pass->module = cut_out(pool, model, pass->options);
    Graph *graph = pass->module->graph;
    read_calls_as_fused(graph);
    expand_functions(graph, &pass->opening);
    if (has_op(graph, "LoopCond")) {
        // A cond on a constant would bar raising.
        apply_rules(graph, rules, STAGE_TIDY, STAGE_TIDY, &pass->progress);
        raise_loops(graph, &pass->opening);
    }
    apply_rules(graph, rules, STAGE_TIDY, last, &pass->progress);
}

static Map untouched_origins(Pool *pool, const Opening *opening) {
    Map touched = {0}, untouched = {0};
    EACH (origin, opening->origins)
        if ((*origin)->is_touched)
            map_put(pool, &touched, (*origin)->name, *origin);
    EACH (origin, opening->origins)
        if (!map_get(&touched, (*origin)->name))
            map_put(pool, &untouched, (*origin)->name, *origin);
    return untouched;
}

static void lower(Graph *graph) {
    if (has_op(graph, "Loop")) {
        lower_loops(graph);
        graph_prune(graph);
        infer_graph(graph);
    }
}

void prepare_to_run(Graph *graph) {
    lower(graph);
    expand_functions(graph, NULL);
    infer_graph(graph);
    enter_frames(graph);
}

static void prepare_to_write(Pass *pass) {
    const RewriteOptions *options = pass->options;
    Graph *graph = pass->module->graph;
    bool was_changed = pass->progress.firings > 0 || options->boundary.outputs.count > 0;
    if (options->target == TARGET_READY)
        write_fused_as_ready(graph, options->rules);
    int before_export = pass->progress.firings;
    apply_rules(graph, options->rules, STAGE_EXPORT, STAGE_EXPORT, &pass->progress);
    if (pass->progress.firings > before_export)
        apply_rules(graph, options->rules, STAGE_TIDY, STAGE_TIDY, &pass->progress);
    (options->target == TARGET_STOCK ? write_fused_inline : write_fused_as_calls)(graph, options->rules);
    infer_graph(graph);
    lower(graph);
    enter_frames(graph);
    seal_boundary(graph);
    if (was_changed)
        module_prune_functions(pass->module);
}

static void fill_report(Pool *pool, const Module *model, const Pass *pass, Report *report) {
    const Graph *graph = pass->module->graph;
    report->nodes_before = model->graph->node_count;
    report->nodes_after = graph->node_count;
    report->outputs = graph->output_names;
    EACH (input, graph->inputs)
        PUSH(pool, report->inputs, (*input)->name);
    for (int i = 0; pass->progress.by_rule && i < pass->options->rules->rules.count; i++)
        if (pass->progress.by_rule[i])
            PUSH(pool, report->fired,
                 (RuleCount){pass->options->rules->rules.items[i]->name, pass->progress.by_rule[i]});
}

static Pass rewrite_opened(Pool *pool, const Module *model, const RewriteOptions *options, Report *report) {
    Pass pass = {options};
    bool is_watched = options->progress.observe || options->progress.stops || options->progress.only;
    bool keeps_open = options->target == TARGET_RUNNING;
    if (keeps_open)
        pass.progress = options->progress;
    pass.progress.only = options->progress.only;
    match_and_replace(pool, model, &pass, last_stage(options->target));
    if (report && options->explains && !options->progress.stops)
        find_leftovers(pool, pass.module, options->rules, report);
    Map untouched = untouched_origins(pool, &pass.opening);
    if (keeps_open || (!untouched.entries && !is_watched))
        return pass;
    Pass second = {options, .opening.closed = untouched, .progress = options->progress};
    match_and_replace(pool, model, &second, last_stage(options->target));
    return second;
}

Module *rewrite_through(Pool *pool, const Module *model, const RewriteOptions *options, Stage last) {
    Pass pass = {options, .progress = options->progress};
    match_and_replace(pool, model, &pass, last < STAGE_EXPORT ? last : last_stage(options->target));
    if (last >= STAGE_EXPORT)
        apply_rules(pass.module->graph, options->rules, STAGE_EXPORT, last, &pass.progress);
    return pass.module;
}

Module *rewrite_model(Pool *pool, const Module *model, const RewriteOptions *options, Report *report) {
    if (report)
        *report = (Report){0};
    Pass pass = options->rules ? rewrite_opened(pool, model, options, report)
                               : (Pass){options, cut_out(pool, model, options)};
    if (!options->rules)
        read_ready_calls(pass.module->graph);
    if (options->target == TARGET_RUNNING)
        prepare_to_run(pass.module->graph);
    else
        prepare_to_write(&pass);
    require_frozen(pass.module->graph);
    if (report)
        fill_report(pool, model, &pass, report);
    return pass.module;
}
