// The state of one search. It backtracks by recursion: each step binds something, goes on with the goals that
// are left, and undoes its binding if they fail. Its depth follows the pattern's size, not the graph's.
#pragma once

#include <setjmp.h>

#include "matcher/patch.h"
#include "matcher/search.h"

// A search that passes either limit counts as a miss.
enum { MAX_SEARCH_STEPS = 200000, MAX_SEARCH_DEPTH = 1500 };

typedef struct Search {
    Trial *trial;
    Workshop shop;
    Patch patch;
    Node *start;
    jmp_buf *found;
    int steps_left, depth;
    int conditions_met;
    Trail trail; // the slots that are bound, in order
    // A pattern that is called again on the same tensor is first taken to match as it did before.
    bool takes_shortcuts, took_shortcut;
} Search;

typedef struct Goal Goal;
struct Goal {
    bool (*pursue)(Search *, const Goal *);
    const Goal *then;
    Frame *frame;
    const Expr *expr;
    Datum subject;
    int index;         // the operand or root that is next
    const Goal *outer; // for the inputs of an op: the goal of the operand before, which has `taken`
    int taken;
    Frame *callee;
};

static inline bool pursue(Search *search, const Goal *goal) {
    return goal->pursue(search, goal);
}

// Whether `expr` fits `subject` in a way that lets the goals from `then` on be met too.
bool match(Search *search, Frame *frame, const Expr *expr, Datum subject, const Goal *then);
// The same for an EXPR_OP, and a value that has been looked at through its Identity nodes already.
bool match_op(Search *search, Frame *frame, const Expr *expr, Value *value, const Goal *then);
// The same for an EXPR_CALL.
bool match_pattern(Search *search, Frame *frame, const Expr *expr, Datum subject, const Goal *then);
// The same for a whole clause, whose first root is `subject`: all its lines, then `let`, then `where`.
bool match_clause(Search *search, Frame *frame, Datum subject, const Goal *then);

static inline Frame empty_frame(const Clause *clause, Datum *slots, bool *is_defined) {
    memset(slots, 0, (size_t)clause->slots.count * sizeof *slots);
    memset(is_defined, 0, (size_t)clause->slots.count);
    return (Frame){clause, slots, is_defined};
}

// A name that only binds or compares, with no line of its own left to match.
static inline bool is_plain_name(const Frame *frame, const Expr *expr) {
    return expr->kind == EXPR_NAME &&
           (!frame->clause->slots.items[expr->slot].definition || frame->is_defined[expr->slot]);
}

// Binds a slot, or compares with what it has.
bool bind_slot(Search *search, Frame *frame, const Expr *name, Datum subject);

// Empties the slots that were bound since the trail was `mark` long. Always gives false.
static inline bool unbind(Search *search, int mark) {
    while (search->trail.count > mark)
        *POP(search->trail) = (Datum){0};
    return false;
}

// Whether the subject's op alone rules the expression out. An explanation needs the whole search, to say
// what was wanted.
static inline bool is_sifted_out(const Search *search, const Expr *expr, Datum subject) {
    if (subject.kind != DATUM_VALUE || expr->sieve.parameters || search->trial->miss)
        return false;
    const Node *node = subject.value->node;
    if (expr->sieve.ops & node->op->alone)
        return false;
    if (!has_flag(node, OP_IDENTITY) || node->input_count != 1)
        return true;
    node = node_input(node, 0)->node;
    return !(expr->sieve.ops & node->op->alone) && !has_flag(node, OP_IDENTITY);
}

// How many distinct nodes and conditions have been met.
int search_progress(Search *search);
// Whether a failure here would be the furthest so far, and somebody wants to know.
static inline bool is_furthest(Search *search) {
    return search->trial->miss && search_progress(search) > search->trial->miss->depth;
}

// Notes why the search cannot go on, if so. Always gives false.
bool missed(Search *search, const Place *place, Datum where, const char *format, ...) PRINTF_LIKE(4, 5);
// The same for a subject that does not fit an expression.
bool wanted(Search *search, const Expr *expr, Datum subject);
// The same for the part of a condition that failed: "rank(x) == 2 is false: rank(x) is 3"
void missed_condition(Search *search, Frame *frame, const Expr *condition, Datum verdict, Datum where);
// Evaluates, and turns a failure into a miss and DATUM_UNSET.
Datum evaluate_or_miss(Search *search, Frame *frame, const Expr *expr);
