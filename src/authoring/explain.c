#include "authoring/explain.h"

#include <stdlib.h>

#include "graph/scope.h"

enum { MATCHES_SHOWN = 8, PLACES_SHOWN = 3 };

// ---- Attempts

void add_attempts(Pool *pool, Graph *graph, const Rule *rule, Attempts *attempts) {
    Pool *scratch = pool_new(pool);
    EACH_NODE (node, graph) {
        if (scope_is_dead(node->scope) || !rule_starts_at(rule, node->op))
            continue;
        Miss miss = {.depth = -1};
        if (!try_rule(&(Trial){graph, scratch, .only_looks = true, .miss = &miss}, rule, node) &&
            miss.reason) {
            miss.reason = pool_string(pool, miss.reason);
            PUSH(pool, *attempts, (Attempt){node->name, miss, attempts->count});
        }
        pool_clear(scratch);
    }
    pool_free(scratch);
}

static int furthest_first(const void *first, const void *second) {
    const Attempt *a = first, *b = second;
    return a->miss.depth != b->miss.depth ? b->miss.depth - a->miss.depth : a->order - b->order;
}

static const char *describe_node(Pool *pool, const Node *node) {
    Text text = {.pool = pool};
    text_add(&text, "%s '%s'", node->op->name, node->name);
    if (node->output_count)
        text_add(&text, ", %s%s", dtype_name(node->outputs[0]->type.dtype),
                 shape_text(&node->outputs[0]->type.shape).text);
    return text_string(&text);
}

static void write_attempt(Text *text, const Attempt *attempt, int alike) {
    const Miss *miss = &attempt->miss;
    text_add(text, "missed from '%s'", attempt->start);
    if (alike)
        text_add(text, " and %d more like it", alike);
    text_add(text, ", %d step%s in\n", miss->depth, miss->depth == 1 ? "" : "s");
    text_add(text, "  %s: %s\n", place_name(text->pool, miss->place), miss->reason);
    const char *excerpt = place_excerpt(text->pool, miss->place);
    text_add(text, "%s%s  at %s\n", excerpt, *excerpt ? "\n" : "", describe_node(text->pool, miss->node));
}

// A node that was tried in two graphs counts once, where it got further.
static Attempts without_repeats(Pool *pool, Attempts sorted) {
    Map seen = {0};
    Attempts kept = {0};
    EACH (attempt, sorted) {
        if (!map_get(&seen, attempt->start))
            PUSH(pool, kept, *attempt);
        map_put(pool, &seen, attempt->start, attempt);
    }
    return kept;
}

void write_attempts(Text *text, const Rule *rule, Attempts attempts, int most) {
    if (attempts.count == 0) {
        const Line *root = rule->clause.roots.items[0].line;
        text_add(text, "no node is left that the search could start from, which is\n    %s: %s\n",
                 root->key->name, expr_text(text->pool, root->expr));
        return;
    }
    qsort(attempts.items, (size_t)attempts.count, sizeof(Attempt), furthest_first);
    attempts = without_repeats(text->pool, attempts);
    int left = attempts.count;
    for (const Attempt *next = attempts.items; left && most; next++) {
        if (!next->start)
            continue;
        Attempt shown = *next;
        int alike = 0;
        EACH (other, attempts)
            if (other->start && other->miss.place == shown.miss.place &&
                other->miss.depth == shown.miss.depth)
                other->start = NULL, alike++;
        write_attempt(text, &shown, alike - 1);
        left -= alike;
        most--;
    }
    if (left)
        text_add(text, "%d other attempt%s got no further\n", left, left == 1 ? "" : "s");
}

// ---- A rule in a model

typedef struct Sightings {
    Pool *pool;
    const Rule *rule;
    Names starts;
    Map matched; // by name
} Sightings;

static void note_firing(void *context, const Firing *firing) {
    Sightings *sightings = context;
    if (firing->rule != sightings->rule)
        return;
    PUSH(sightings->pool, sightings->starts, firing->node);
    map_put(sightings->pool, &sightings->matched, firing->node, sightings);
}

static void write_matches(Text *text, Names starts) {
    text_add(text, "matched %d time%s\n", starts.count, starts.count == 1 ? "" : "s");
    for (int i = 0; i < starts.count && i < MATCHES_SHOWN; i++)
        text_add(text, "  at '%s'\n", starts.items[i]);
    if (starts.count > MATCHES_SHOWN)
        text_add(text, "  and %d more\n", starts.count - MATCHES_SHOWN);
}

// The rules up to those that join together with this one.
static RuleSet rules_until(const RuleSet *set, const Rule *rule) {
    RuleSet earlier = *set;
    for (earlier.rules.count = rule->index; earlier.rules.count < set->rules.count; earlier.rules.count++) {
        const Rule *next = set->rules.items[earlier.rules.count];
        if (next->stage != rule->stage || next->priority != rule->priority)
            break;
    }
    return earlier;
}

// Later rules may take a near miss apart, or bring one about. So the rule is tried on the graph as it first
// sees it, and as it last does.
const char *explain_rule(Pool *pool, const Module *model, const RewriteOptions *options, const char *name) {
    const Rule *rule = rule_named(pool, options->rules, name);
    Sightings sightings = {pool, rule};
    RewriteOptions all = *options, early = *options;
    all.progress.observe = note_firing;
    all.progress.context = &sightings;
    RuleSet earlier = rules_until(options->rules, rule);
    early.rules = &earlier;
    Attempts attempts = {0}, misses = {0};
    add_attempts(pool, rewrite_through(pool, model, &early, rule->stage)->graph, rule, &attempts);
    Stage last = rule->stage > STAGE_POLISH ? rule->stage : STAGE_POLISH;
    add_attempts(pool, rewrite_through(pool, model, &all, last)->graph, rule, &attempts);
    EACH (attempt, attempts)
        if (!map_get(&sightings.matched, attempt->start))
            PUSH(pool, misses, *attempt);

    Text text = {.pool = pool};
    text_add(&text, "%s (%s), stage %s\n", rule->name, place_name(pool, &rule->place),
             stage_names[rule->stage]);
    write_matches(&text, sightings.starts);
    if (misses.count || !sightings.starts.count)
        write_attempts(&text, rule, misses, PLACES_SHOWN);
    return text_string(&text);
}
