// Each rule of the `fuse` stage is tried once more on the nodes of what is left, this time keeping its
// reasons.
#include "pipeline/leftovers.h"

#include "graph/infer.h"
#include "graph/scope.h"
#include "matcher/search.h"

// A rule that met fewer nodes and conditions than LEAST_DEPTH says nothing of interest. A cell's last node is
// one of the first GATE_REACH that come of its gates.
enum { LEAST_DEPTH = 4, GATE_REACH = 12, MOST_LEFTOVERS = 5 };

typedef enum SiteKind { SITE_SCAN, SITE_LOOP, SITE_GATES } SiteKind;

typedef struct Site {
    SiteKind kind;
    const char *name;
    const Rule *rule;
    Miss miss;
    int alike;
} Site;

typedef struct Survey {
    Pool *pool, *scratch;
    Graph *graph;
    const RuleSet *rules;
    LIST(Site *) sites;
    Map loops; // by scope
} Survey;

static Site *add_site(Survey *survey, SiteKind kind, const char *name) {
    Site *site = pool_copy(survey->pool, &(Site){kind, name, .miss.depth = LEAST_DEPTH - 1}, sizeof *site);
    PUSH(survey->pool, survey->sites, site);
    return site;
}

static void try_rules(Survey *survey, Site *site, Node *node) {
    EACH (rule, survey->rules->rules) {
        if ((*rule)->stage != STAGE_FUSE || !rule_starts_at(*rule, node->op))
            continue;
        Miss miss = {.depth = site->miss.depth};
        Trial trial = {survey->graph, survey->scratch, .only_looks = true, .miss = &miss};
        if (!try_rule(&trial, *rule, node) && miss.reason && miss.depth > site->miss.depth) {
            miss.reason = pool_string(survey->pool, miss.reason);
            site->rule = *rule;
            site->miss = miss;
        }
    }
    pool_clear(survey->scratch);
}

// ---- Loops

static const Scope *innermost_loop(const Node *node) {
    const Scope *scope = node->scope;
    if ((is_op(node, "Collect") || is_op(node, "Last")) && node->input_count)
        scope = node_input(node, 0)->scope;
    while (scope && scope->kind != SCOPE_LOOP && scope->kind != SCOPE_FRAME)
        scope = scope->parent;
    return scope;
}

static Site *site_of_loop(Survey *survey, const Scope *loop) {
    Site *site = map_get_bytes(&survey->loops, loop, sizeof *loop);
    if (site)
        return site;
    if (loop->kind == SCOPE_FRAME)
        site = add_site(survey, SITE_LOOP, loop->frame_name);
    else
        site = add_site(survey, SITE_SCAN, loop->node->origin ? loop->node->origin->name : loop->node->name);
    map_put_bytes(survey->pool, &survey->loops, loop, sizeof *loop, site);
    return site;
}

// ---- Gates

static const Node *source_of(const Node *node, int index) {
    return skip_identities(node_input(node, index))->node;
}

static bool is_gate(const Node *node) {
    return is_op(node, "Sigmoid") || is_op(node, "ClipByValue") || is_op(node, "Maximum") ||
           is_op(node, "Minimum");
}

static bool is_product(const Node *node) {
    return is_op(node, "Mul") && node->input_count == 2 && !source_of(node, 0)->outputs[0]->is_constant &&
           !source_of(node, 1)->outputs[0]->is_constant;
}

// However else a gated cell is spelled, it adds two products, and a gate is a factor of one.
static bool blends_by_gate(const Node *node) {
    if ((!is_op(node, "Add") && !is_op(node, "AddV2")) || node->input_count != 2)
        return false;
    const Node *a = source_of(node, 0), *b = source_of(node, 1);
    return is_product(a) && is_product(b) &&
           (is_gate(source_of(a, 0)) || is_gate(source_of(a, 1)) || is_gate(source_of(b, 0)) ||
            is_gate(source_of(b, 1)));
}

static void survey_gates(Survey *survey, Node *blend) {
    Site *site = add_site(survey, SITE_GATES, blend->name);
    Node *near[GATE_REACH] = {blend};
    int count = 1;
    for (int next = 0; next < count; next++) {
        const Use *use = near[next]->output_count ? near[next]->outputs[0]->uses : NULL;
        for (; use && count < GATE_REACH; use = use->next)
            if (use->reader != survey->graph->sink)
                near[count++] = use->reader;
    }
    for (int i = 0; i < count; i++)
        try_rules(survey, site, near[i]);
}

// ---- The report

static Leftover describe_site(Pool *pool, const Site *site) {
    static const char *const kinds[] = {"the loop", "the loop", "the gates at"};
    const char *more = site->alike ? pool_format(pool, ", and %d more like it", site->alike) : "";
    const char *form = site->kind == SITE_LOOP ? ", which is not a plain scan" : "";
    Leftover leftover = {pool_format(pool, "%s '%s'%s%s", kinds[site->kind], site->name, form, more)};
    if (!site->rule)
        return (Leftover){leftover.what, .reason = "no rule came close"};
    return (Leftover){leftover.what, site->rule->name, place_name(pool, site->miss.place),
                      pool_string(pool, site->miss.node->name), pool_string(pool, site->miss.reason)};
}

static void report_sites(Pool *pool, const Survey *survey, Report *report) {
    Site *shown[MOST_LEFTOVERS];
    int count = 0, others = 0;
    EACH (entry, survey->sites) {
        Site *site = *entry;
        int i = 0;
        while (i < count && (shown[i]->kind != site->kind || shown[i]->miss.place != site->miss.place))
            i++;
        if (i < count)
            shown[i]->alike++;
        else if (count < MOST_LEFTOVERS)
            shown[count++] = site;
        else
            others++;
    }
    for (int i = 0; i < count; i++)
        PUSH(pool, report->leftovers, describe_site(pool, shown[i]));
    if (others)
        PUSH(pool, report->leftovers, (Leftover){pool_format(pool, "%d more, for other reasons", others)});
}

static bool has_leftovers(const Graph *graph) {
    EACH_NODE (node, graph)
        if (innermost_loop(node) || blends_by_gate(node))
            return true;
    return false;
}

// A dry run uses up names and may add functions, so it gets a copy.
void find_leftovers(Pool *pool, const Module *module, const RuleSet *rules, Report *report) {
    if (!has_leftovers(module->graph))
        return;
    Pool *work = pool_new(pool);
    Survey survey = {work, pool_new(work), module_copy(work, module)->graph, rules};
    infer_graph(survey.graph);
    EACH_NODE (node, survey.graph) {
        const Scope *loop = innermost_loop(node);
        if (scope_is_dead(node->scope))
            continue;
        if (loop)
            try_rules(&survey, site_of_loop(&survey, loop), node);
        else if (blends_by_gate(node))
            survey_gates(&survey, node);
    }
    report_sites(pool, &survey, report);
    pool_free(work);
}
