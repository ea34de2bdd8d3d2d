#include "matcher/engine.h"

#include "graph/infer.h"
#include "graph/module.h"
#include "graph/scope.h"
#include "matcher/roster.h"
#include "matcher/search.h"

// Rules that keep firing past FIRINGS_PER_NODE are taken to be undoing each other.
enum { FIRINGS_PER_NODE = 16, LEAST_FIRING_LIMIT = 2000, RECENT_FIRINGS = 32, TRIALS_PER_SCRATCH = 256 };

typedef struct Engine {
    Graph *graph;
    const RuleSet *set;
    Progress *progress;
    Pool *pool;
    int first_rule, end_rule; // those at work
    Roster *roster;
    Nodes queue;
    LIST(bool) awaits_revisit; // by node id
    Trial trial;
    int trials;
    bool is_inferred;
    int64_t firings_left;
    const Rule *recent[RECENT_FIRINGS];
} Engine;

static _Noreturn void fail_endless(const Engine *engine) {
    Text names = {.pool = engine->pool};
    int count = 0;
    EACH (rule, engine->set->rules)
        for (int i = 0; i < RECENT_FIRINGS; i++)
            if (engine->recent[i] == *rule) {
                text_add(&names, "%s'%s' (%s)", count++ ? " and " : "", (*rule)->name,
                         place_name(engine->pool, &(*rule)->place));
                break;
            }
    fail(count == 1 ? "the rule %s keeps matching its own replacement"
                    : "the rules %s keep undoing each other",
         text_string(&names));
}

// Tidying and folding are no reason to write a loop or a call anew, unless a branch or a random mask goes.
static bool is_notable(const Rule *rule, const Node *node, bool is_root) {
    if (node->is_removed && (is_root ? is_merge(node) : has_flag(node, OP_STATEFUL)))
        return true;
    return rule->stage != STAGE_TIDY && !(node->output_count && node->outputs[0]->is_constant);
}

static void touch_origins(const Rule *rule, Nodes matched) {
    EACH (node, matched)
        if (is_notable(rule, *node, node == matched.items))
            for (Origin *origin = (*node)->origin; origin; origin = origin->parent)
                origin->is_touched = true;
}

static void enqueue(Engine *engine, Node *node) {
    roster_note_op(engine->roster, node->op);
    PUSH(engine->pool, engine->queue, node);
}

// However many of its inputs change, a node is in the queue once.
static void revisit(Engine *engine, Node *node) {
    while (engine->awaits_revisit.count <= node->id)
        PUSH(engine->pool, engine->awaits_revisit, false);
    if (node->is_removed || node == engine->graph->sink || engine->awaits_revisit.items[node->id])
        return;
    engine->awaits_revisit.items[node->id] = true;
    enqueue(engine, node);
}

static void note_firing(Engine *engine, const Rule *rule, const char *name) {
    Progress *progress = engine->progress;
    progress->by_rule[rule->index]++;
    engine->recent[progress->firings++ % RECENT_FIRINGS] = rule;
    engine->is_inferred = false;
    touch_origins(rule, engine->trial.matched);
    if (progress->observe)
        progress->observe(progress->context, &(Firing){progress->firings, rule, name, engine->trial.matched});
    if (--engine->firings_left < 0)
        fail_endless(engine);
    EACH (node, engine->trial.changed)
        revisit(engine, *node);
}

static bool may_fire(const Engine *engine, const Rule *rule) {
    const Progress *progress = engine->progress;
    return !progress->stops || progress->firings < progress->stop_after || rule->stage >= STAGE_EXPORT;
}

// Tries the rules from `first_rule` on, until one fires.
static void visit(Engine *engine, Node *node, int first_rule) {
    if (node->is_removed || scope_is_dead(node->scope))
        return;
    const Rules rules = roster_rules(engine->roster, node->op, first_rule, engine->end_rule);
    for (int i = 0; i < rules.count; i++) {
        const Rule *rule = rules.items[i];
        if (!may_fire(engine, rule))
            continue;
        if (++engine->trials % TRIALS_PER_SCRATCH == 0) {
            pool_recycle(engine->trial.scratch);
            engine->trial = (Trial){engine->graph, engine->trial.scratch};
        }
        const char *name = node->name;
        if (try_rule(&engine->trial, rule, node)) {
            note_firing(engine, rule, name);
            return;
        }
    }
}

static void refresh(Engine *engine) {
    if (engine->is_inferred)
        return;
    graph_prune(engine->graph);
    infer_graph(engine->graph);
    engine->is_inferred = true;
}

// Visits each node in order, and then the neighbours of what has changed. Gives whether any rule fired.
static bool sweep_graph(Engine *engine, int first_rule) {
    int before = engine->progress->firings;
    engine->queue.count = 0;
    EACH_NODE (node, engine->graph)
        enqueue(engine, node);
    int next = 0;
    for (int original = engine->queue.count; next < original; next++)
        visit(engine, engine->queue.items[next], first_rule);
    for (; next < engine->queue.count; next++) {
        engine->awaits_revisit.items[engine->queue.items[next]->id] = false;
        visit(engine, engine->queue.items[next], engine->first_rule);
    }
    return engine->progress->firings > before;
}

// Sweeps with all rules at work until none fires on a freshly inferred graph.
static void settle(Engine *engine) {
    while (!engine->is_inferred) {
        refresh(engine);
        sweep_graph(engine, engine->first_rule);
    }
}

// The end of the group of one stage and priority that starts at `first`.
static int group_end(const RuleSet *set, int first) {
    Rule *const *rules = set->rules.items;
    int end = first;
    while (end < set->rules.count && rules[end]->stage == rules[first]->stage &&
           rules[end]->priority == rules[first]->priority)
        end++;
    return end;
}

void apply_rules(Graph *graph, const RuleSet *set, Stage first, Stage last, Progress *progress) {
    Pool *pool = pool_new(graph->pool);
    Engine engine = {graph,
                     set,
                     progress,
                     pool,
                     .roster = roster_new(pool, set, progress->only),
                     .trial = {graph, pool_new(pool)}};
    engine.firings_left = (int64_t)FIRINGS_PER_NODE * graph->node_count + LEAST_FIRING_LIMIT;
    if (!progress->by_rule)
        progress->by_rule = NEW_ARRAY(graph->pool, int, set->rules.count);
    Rule *const *rules = set->rules.items;
    while (engine.first_rule < set->rules.count && rules[engine.first_rule]->stage < first)
        engine.first_rule++;
    engine.end_rule = engine.first_rule;
    refresh(&engine);

    while (engine.end_rule < set->rules.count && rules[engine.end_rule]->stage <= last) {
        int joining = engine.end_rule;
        const Rule *leader = rules[joining];
        // Settling takes a pass over the whole graph, so what tidying leaves is settled only once the
        // rules of high priority have made the graph small.
        if (leader->stage > STAGE_FUSE || (leader->stage == STAGE_FUSE && leader->priority <= 0))
            settle(&engine);
        if (leader->stage >= STAGE_EXPORT && joining > 0 && rules[joining - 1]->stage != leader->stage)
            engine.first_rule = joining;
        engine.end_rule = group_end(set, joining);
        if (sweep_graph(&engine, joining) && leader->stage != STAGE_TIDY)
            settle(&engine);
    }
    settle(&engine);
    pool_free(pool);
}
