// Evaluates the expressions of `where`, `let` and `replace`.
#pragma once

#include "matcher/rules.h"

// The names of one rule, or of one use of a named pattern.
typedef struct Frame {
    const Clause *clause;
    Datum *slots;
    bool *is_defined; // for a name with a line of its own: that line is being matched, or has been
    LIST(struct OpenCarry {
        Node *node;
        const Expr *next;
    })
    open_carries; // built, but still without `next`
} Frame;

typedef struct Lazy {
    const Expr *expr;
    Frame *frame;
    Datum result; // once it has been worked out
} Lazy;

Datum evaluate_in_full(Workshop *shop, Frame *frame, const Expr *expr);

// Fails where an action refuses, or data are of the wrong kind. What cannot be told is DATUM_UNKNOWN.
static inline Datum evaluate(Workshop *shop, Frame *frame, const Expr *expr) {
    if (expr->kind == EXPR_LITERAL)
        return expr->literal;
    if (expr->kind == EXPR_NAME && frame->slots[expr->slot].kind == DATUM_VALUE)
        return frame->slots[expr->slot];
    return evaluate_in_full(shop, frame, expr);
}

// Works out a DATUM_LAZY. Any other datum stays as it is.
Datum force(Workshop *shop, Datum datum);
// Gives each Carry that the frame has built its `next`.
void close_carries(Workshop *shop, Frame *frame);

// `a` and `b` joined by any operator but `and`, `or` and `=~`. Arithmetic on lists goes item by item.
Datum operate(Workshop *shop, Operator operation, Datum a, Datum b);
