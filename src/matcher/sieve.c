// Works out, for each part of each pattern, which ops the node that it fits can have. The search then drops
// most nodes with one test, however many named patterns and alternatives lie below.
#include "matcher/read.h"

// Parameters past these count as fitting anything.
enum { TRACKED_PARAMETERS = 32 };

typedef struct Sieving {
    const Clause *clause;
    int parameter_count;
    bool changed;
} Sieving;

static Sieve either(Sieve a, Sieve b) {
    return (Sieve){a.ops | b.ops, a.parameters | b.parameters};
}

static Sieve both(Sieve a, Sieve b) {
    if (a.parameters || b.parameters)
        return a.parameters && b.ops != EVERY_OP ? b : a;
    return (Sieve){a.ops & b.ops};
}

static Sieve sieve_of_op(const Expr *expr) {
    Sieve sieve = {expr->regex || expr->ops.count == 0 ? EVERY_OP : 0};
    EACH (op, expr->ops)
        sieve.ops |= op_set_of(*op);
    return sieve;
}

static Sieve sieve_of_name(const Sieving *sieving, const Expr *name) {
    const Expr *definition = sieving->clause->slots.items[name->slot].definition;
    if (definition)
        return definition->sieve;
    bool is_parameter = name->slot < sieving->parameter_count && name->slot < TRACKED_PARAMETERS;
    return is_parameter ? (Sieve){.parameters = 1U << name->slot} : (Sieve){EVERY_OP};
}

static Sieve sieve_of_call(const Expr *call) {
    Sieve inner = {0};
    EACH (alternative, call->pattern->alternatives)
        inner = either(inner, alternative->lines.items[0].expr->sieve);
    Sieve sieve = {inner.ops};
    EACH (argument, call->operands)
        if (argument->position < TRACKED_PARAMETERS && (inner.parameters >> argument->position & 1))
            sieve = either(sieve, argument->expr->sieve);
    return sieve;
}

static Sieve sieve_of(const Sieving *sieving, const Expr *expr) {
    switch (expr->kind) {
    case EXPR_OP:
        return expr->sieve.ops ? expr->sieve : sieve_of_op(expr);
    case EXPR_NAME:
        return sieve_of_name(sieving, expr);
    case EXPR_CALL:
        return sieve_of_call(expr);
    case EXPR_OUTPUT: // a parameter would get output 0, and not the tensor that is being matched
        return operand(expr, 0)->sieve.parameters ? (Sieve){EVERY_OP} : operand(expr, 0)->sieve;
    case EXPR_BINARY:
        return (expr->operation == OPERATOR_OR ? either : both)(operand(expr, 0)->sieve,
                                                                operand(expr, 1)->sieve);
    default:
        return (Sieve){EVERY_OP};
    }
}

static void update(Sieving *sieving, Expr *expr) {
    EACH (inner, expr->operands)
        update(sieving, inner->expr);
    Sieve wider = either(expr->sieve, sieve_of(sieving, expr));
    sieving->changed |= wider.ops != expr->sieve.ops || wider.parameters != expr->sieve.parameters;
    expr->sieve = wider;
}

static bool update_clause(const Clause *clause, int parameter_count) {
    Sieving sieving = {clause, parameter_count};
    EACH (line, clause->lines) {
        update(&sieving, line->expr);
        update(&sieving, line->key);
    }
    return sieving.changed;
}

static bool reads_only(const Expr *expr, int slot) {
    EACH (inner, expr->operands)
        if (!reads_only(inner->expr, slot))
            return false;
    return expr->kind != EXPR_NAME || expr->slot == slot;
}

static const Expr *guard_of(const Clause *clause) {
    const Line *root = clause->roots.items[0].line;
    if (root->expr->kind != EXPR_OP || root->expr->sieve.ops != EVERY_OP || clause->conditions.count == 0)
        return NULL;
    const Expr *first = clause->conditions.items[0];
    while (first->kind == EXPR_BINARY && first->operation == OPERATOR_AND)
        first = operand(first, 0);
    return reads_only(first, root->key->slot) ? first : NULL;
}

// Patterns may use each other in a circle, so the sets start empty and grow until none does.
void make_sieves(const RuleSet *set) {
    for (bool changed = true; changed;) {
        changed = false;
        EACH (pattern, set->patterns)
            EACH (alternative, (*pattern)->alternatives)
                changed |= update_clause(alternative, (*pattern)->parameters.count);
    }
    EACH (rule, set->rules) {
        const Clause *clause = &(*rule)->clause;
        while (update_clause(clause, 0))
            continue;
        (*rule)->guard = guard_of(clause);
    }
}
