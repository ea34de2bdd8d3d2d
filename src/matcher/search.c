// Searches for a whole rule, and replaces what it finds.
#include "matcher/goal.h"

bool rule_starts_at(const Rule *rule, const Op *op) {
    const Expr *root = rule->clause.roots.items[0].line->expr;
    return (root->sieve.ops & op->alone) && (root->kind != EXPR_OP || op_fits(root, op->name));
}

static void prepare(void *patch) {
    patch_prepare(patch);
}

// The last goal. A refusal sends the search back for another way to match. Success jumps out, as the
// processor would mispredict each of some hundred returns.
static bool pursue_replacement(Search *search, const Goal *goal) {
    Patch *patch = &search->patch;
    Frame *frame = goal->frame;
    Error error;
    search->shop.builder = builder_near(search->shop.graph, search->start);
    if (!tolerate(prepare, patch, &error)) {
        patch_discard(patch);
        EACH (line, patch->rule->replacements)
            if (!line->is_target)
                frame->slots[line->key->slot] = (Datum){0};
        search->conditions_met++;
        missed(search, patch->place, NONE_DATUM, "%s", error.message);
        search->conditions_met--;
        return false;
    }
    search->trial->matched = search->shop.matched;
    if (!search->trial->only_looks)
        search->trial->changed = patch_commit(patch);
    longjmp(*search->found, 1);
}

// A rule that is tried on every node is mostly turned down by its first condition, with no search.
static bool passes_guard(Search *search) {
    const Rule *rule = search->patch.rule;
    if (!rule->guard || search->trial->miss || search->start->fault)
        return true;
    Datum *root = &search->patch.frame->slots[rule->clause.roots.items[0].line->key->slot];
    *root = datum_of_node(search->shop.graph, search->start);
    Datum verdict = evaluate_or_miss(search, search->patch.frame, rule->guard);
    *root = (Datum){0};
    return datum_is_true(datum_contents(search->shop.graph, search->shop.scratch, verdict));
}

static void search_from_start(Search *search) {
    Frame *frame = search->patch.frame;
    const Node *node = search->start;
    const Goal last = {pursue_replacement, .frame = frame};
    search->steps_left = MAX_SEARCH_STEPS;
    match_clause(search, frame, datum_of_node(search->shop.graph, search->start), &last);
    for (int i = 1; i < node->output_count && frame->clause->roots.items[0].line->expr->kind != EXPR_OP; i++)
        if (node->outputs[i]->uses)
            match_clause(search, frame, datum_value(node->outputs[i]), &last);
}

static bool finds_match(Search *search) {
    if (setjmp(*search->found)) {
        memset((void *)search->trial->solutions, 0, sizeof search->trial->solutions);
        return true;
    }
    search_from_start(search);
    if (search->took_shortcut) { // it may have passed the only way by
        search->takes_shortcuts = false;
        search_from_start(search);
    }
    return false;
}

bool try_rule(Trial *trial, const Rule *rule, Node *node) {
    Datum slots[rule->clause.slots.count];
    bool is_defined[rule->clause.slots.count];
    Frame frame = empty_frame(&rule->clause, slots, is_defined);
    Graph *graph = trial->graph;
    jmp_buf found;
    Search search = {trial,
                     {graph, builder_near(graph, node), trial->scratch, .matched = trial->matched},
                     {&search.shop, &frame, rule, graph->id_limit},
                     .start = node,
                     .found = &found,
                     .trail = trial->trail,
                     .takes_shortcuts = !trial->miss};
    search.shop.matched.count = search.trail.count = 0;

    bool fired = passes_guard(&search) && finds_match(&search);
    if (!fired || trial->only_looks)
        patch_discard(&search.patch);
    trial->matched = search.shop.matched;
    trial->trail = search.trail;
    return fired;
}
