#include "matcher/roster.h"

#include "matcher/search.h"

typedef struct Post {
    bool is_open; // the op has been met
    Rules starting, chosen;
    int op_count, first, end; // what `chosen` was chosen for
} Post;

// Whether a rule or a pattern could fit with the first `op_count` ops. If so, it could with more too.
typedef struct Verdict {
    int op_count;
    bool is_possible;
} Verdict;

struct Roster {
    Pool *pool;
    const RuleSet *set;
    const Rule *only;
    LIST(Post) posts; // by op id
    Names ops;
    OpSet op_set;
    Verdict *rules, *patterns; // by index
};

Roster *roster_new(Pool *pool, const RuleSet *set, const Rule *only) {
    Roster roster = {pool, set, only, .rules = NEW_ARRAY(pool, Verdict, set->rules.count),
                     .patterns = NEW_ARRAY(pool, Verdict, set->patterns.count)};
    return pool_copy(pool, &roster, sizeof roster);
}

void roster_note_op(Roster *roster, const Op *op) {
    while (roster->posts.count <= op->id)
        PUSH(roster->pool, roster->posts, (Post){0});
    Post *post = &roster->posts.items[op->id];
    if (post->is_open)
        return;
    post->is_open = true;
    EACH (rule, roster->set->rules)
        if ((!roster->only || roster->only == *rule) && rule_starts_at(*rule, op))
            PUSH(roster->pool, post->starting, *rule);
    PUSH(roster->pool, roster->ops, op->name);
    roster->op_set |= op->alone;
}

// ---- Whether the graph has the ops that a pattern needs

// Patterns may use each other to any depth. Past this they are taken to be possible.
enum { MAX_DEPTH = 200 };

typedef struct Inquiry {
    Roster *roster;
    const Clause *clause;
    bool *is_seen; // by slot
    int depth;
} Inquiry;

static bool is_possible(Inquiry inquiry, const Expr *expr);

// A pattern that comes round to itself is taken to be possible there.
static bool has_possible_clause(Inquiry inquiry, Verdict *verdict, const Clause *clauses, int count) {
    if (verdict->is_possible || verdict->op_count == inquiry.roster->ops.count)
        return verdict->is_possible;
    *verdict = (Verdict){inquiry.roster->ops.count, true};
    for (const Clause *clause = clauses; clause < clauses + count; clause++) {
        bool is_seen[clause->slots.count], has_all = true;
        memset(is_seen, 0, sizeof is_seen);
        EACH (root, clause->roots)
            has_all = has_all &&
                      is_possible((Inquiry){inquiry.roster, clause, is_seen, inquiry.depth}, root->line->key);
        if (has_all)
            return true;
    }
    return verdict->is_possible = false;
}

// An OpSet may seem to hold an op that it does not, so the names decide.
static bool has_op(const Roster *roster, const Expr *op) {
    if (!(op->sieve.ops & roster->op_set))
        return false;
    EACH (name, roster->ops)
        if (op_fits(op, *name))
            return true;
    return false;
}

static bool is_possible(Inquiry inquiry, const Expr *expr) {
    const Pattern *pattern = expr->kind == EXPR_CALL ? expr->pattern : NULL;
    if (++inquiry.depth > MAX_DEPTH)
        return true;
    if (expr->kind == EXPR_NAME) {
        const Expr *definition = inquiry.clause->slots.items[expr->slot].definition;
        const bool is_new = definition && !inquiry.is_seen[expr->slot];
        inquiry.is_seen[expr->slot] = true;
        return !is_new || is_possible(inquiry, definition);
    }
    if (expr->kind == EXPR_BINARY && expr->operation == OPERATOR_OR)
        return is_possible(inquiry, operand(expr, 0)) || is_possible(inquiry, operand(expr, 1));
    if (expr->kind == EXPR_OP && !has_op(inquiry.roster, expr))
        return false;
    EACH (inner, expr->operands)
        if (!(pattern && pattern->is_optional[inner->position]) && !is_possible(inquiry, inner->expr))
            return false;
    return !pattern || has_possible_clause(inquiry, &inquiry.roster->patterns[pattern->index],
                                           pattern->alternatives.items, pattern->alternatives.count);
}

Rules roster_rules(Roster *roster, const Op *op, int first, int end) {
    Post *post = &roster->posts.items[op->id];
    if (post->op_count == roster->ops.count && post->first == first && post->end == end)
        return post->chosen;
    *post = (Post){true, post->starting, post->chosen, roster->ops.count, first, end};
    post->chosen.count = 0;
    EACH (rule, post->starting)
        if ((*rule)->index >= first && (*rule)->index < end &&
            has_possible_clause((Inquiry){roster}, &roster->rules[(*rule)->index], &(*rule)->clause, 1))
            PUSH(roster->pool, post->chosen, *rule);
    return post->chosen;
}
