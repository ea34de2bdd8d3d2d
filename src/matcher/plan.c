// Decides where the search for a pattern starts, and how it gets to the lines that do not lie below that one.
#include "matcher/read.h"

// A named pattern is taken to span this many edges, at most, between its root and an argument.
enum { PATTERN_SPAN = 4, UNREACHED = 1 << 20 };

// Alternatives within alternatives multiply. Past so many, only the nearest of them counts.
enum { MOST_FORKS = 256 };

// How many edges lie between a root and a name, by the nearest alternative and by the farthest.
typedef struct Distance {
    int nearest, farthest;
} Distance;

typedef struct Survey {
    Pool *pool;
    const Clause *clause;
    Distance *distances; // by slot
    int *forks;
} Survey;

static int lesser(int a, int b) {
    return a < b ? a : b;
}

static void measure(Survey survey, const Expr *expr, int edges);

static void measure_either(Survey survey, const Expr *expr, int edges) {
    const int count = survey.clause->slots.count;
    Survey other = survey;
    other.distances = pool_copy(survey.pool, survey.distances, (size_t)count * sizeof(Distance));
    measure(survey, operand(expr, 0), edges);
    measure(other, operand(expr, 1), edges);
    for (int slot = 0; slot < count; slot++) {
        Distance *left = &survey.distances[slot], right = other.distances[slot];
        left->nearest = lesser(left->nearest, right.nearest);
        if (left->farthest == UNREACHED || (right.farthest != UNREACHED && right.farthest > left->farthest))
            left->farthest = right.farthest;
    }
}

static void measure(Survey survey, const Expr *expr, int edges) {
    if (expr->kind == EXPR_BINARY && expr->operation == OPERATOR_OR && ++*survey.forks <= MOST_FORKS) {
        measure_either(survey, expr, edges);
        return;
    }
    Distance *known = expr->kind == EXPR_NAME ? &survey.distances[expr->slot] : NULL;
    if (known && edges < known->farthest) {
        *known = (Distance){lesser(known->nearest, edges), edges};
        if (survey.clause->slots.items[expr->slot].definition)
            measure(survey, survey.clause->slots.items[expr->slot].definition, edges);
    }
    int span = expr->kind == EXPR_OP ? 1 : expr->kind == EXPR_CALL ? PATTERN_SPAN : 0;
    EACH (inner, expr->operands)
        measure(survey, inner->expr, edges + span);
}

static Distance *distances_below(Pool *pool, const Clause *clause, const Line *line) {
    Distance *distances = NEW_ARRAY(pool, Distance, clause->slots.count);
    for (int slot = 0; slot < clause->slots.count; slot++)
        distances[slot] = (Distance){UNREACHED, UNREACHED};
    measure((Survey){pool, clause, distances, &(int){0}}, line->key, 0);
    return distances;
}

static bool fits_any_op(const Expr *expr) {
    if (expr->kind == EXPR_BINARY && expr->operation == OPERATOR_OR)
        return fits_any_op(operand(expr, 0)) || fits_any_op(operand(expr, 1));
    return expr->kind == EXPR_OP && expr->ops.count == 0 && !expr->regex;
}

// The line that covers the most lines that are still to be found, among those that touch what has been.
static const Line *next_root(const Clause *clause, Distance *const *distances, const bool *reached) {
    const Line *best = NULL;
    int most = 0;
    EACH (line, clause->lines) {
        const Distance *below = distances[line - clause->lines.items];
        bool touches = clause->roots.count == 0;
        for (int slot = 0; slot < clause->slots.count; slot++)
            touches |= reached[slot] && below[slot].nearest != UNREACHED;
        int covered = 0;
        EACH (other, clause->lines)
            covered += !reached[other->key->slot] && below[other->key->slot].nearest != UNREACHED;
        if (clause->roots.count == 0) // a line that fits any op would be tried on every node
            covered = fits_any_op(line->expr) ? 1 : covered + 1;
        if (touches && covered > most && !reached[line->key->slot])
            best = line, most = covered;
    }
    return best;
}

void plan_search(Pool *pool, Clause *clause, bool from_first_line) {
    Distance **distances = NEW_ARRAY(pool, Distance *, clause->lines.count);
    for (int i = 0; i < clause->lines.count; i++)
        distances[i] = distances_below(pool, clause, &clause->lines.items[i]);
    bool *reached = NEW_ARRAY(pool, bool, clause->slots.count);
    const Line *line = from_first_line ? clause->lines.items : next_root(clause, distances, reached);
    for (; line; line = next_root(clause, distances, reached)) {
        Root root = {line};
        const Distance *below = distances[line - clause->lines.items];
        for (int slot = 0; slot < clause->slots.count; slot++) {
            if (reached[slot] && below[slot].nearest != UNREACHED)
                PUSH(pool, root.links, (Link){slot, below[slot].farthest, below[slot].nearest == 0});
            reached[slot] |= below[slot].nearest != UNREACHED;
        }
        PUSH(pool, clause->roots, root);
    }
    EACH (apart, clause->lines)
        if (!reached[apart->key->slot])
            fail_at(pool, &apart->key->place, "the pattern is in two pieces: nothing connects '%s' with '%s'",
                    apart->key->name, clause->roots.items[0].line->key->name);
}
