#include "matcher/evaluate.h"

#include <limits.h>

#include "graph/infer.h"

// A refusal takes away the nodes that were built for it.
static bool is_still_there(Datum datum) {
    for (int i = 0; datum.kind == DATUM_LIST && i < datum.count; i++)
        if (!is_still_there(datum.items[i]))
            return false;
    return datum.kind != DATUM_VALUE || !datum.value->node->is_removed;
}

Datum force(Workshop *shop, Datum datum) {
    if (datum.kind != DATUM_LAZY)
        return datum;
    Lazy *lazy = datum.lazy;
    if (lazy->result.kind == DATUM_UNSET || !is_still_there(lazy->result))
        lazy->result = evaluate(shop, lazy->frame, lazy->expr);
    return lazy->result;
}

static Datum evaluate_truth(Workshop *shop, Frame *frame, const Expr *expr) {
    Datum truth = datum_contents(shop->graph, shop->scratch, evaluate(shop, frame, expr));
    if (truth.kind != DATUM_BOOL && truth.kind != DATUM_UNKNOWN)
        fail("%s must be true or false, but is %s", expr_text(shop->scratch, expr),
             datum_text(shop->scratch, truth));
    return truth;
}

static Datum evaluate_binary(Workshop *shop, Frame *frame, const Expr *expr) {
    if (expr->operation <= OPERATOR_AND) {
        bool decisive = expr->operation == OPERATOR_OR;
        Datum left = evaluate_truth(shop, frame, operand(expr, 0));
        if (left.kind == DATUM_BOOL && left.truth == decisive)
            return left;
        Datum right = evaluate_truth(shop, frame, operand(expr, 1));
        return left.kind == DATUM_BOOL || (right.kind == DATUM_BOOL && right.truth == decisive) ? right
                                                                                                : left;
    }
    Datum left = evaluate(shop, frame, operand(expr, 0));
    if (expr->operation != OPERATOR_FITS)
        return operate(shop, expr->operation, left, evaluate(shop, frame, operand(expr, 1)));
    if (left.kind != DATUM_STRING && left.kind != DATUM_UNKNOWN)
        fail("=~ needs a string, not %s", datum_text(shop->scratch, left));
    return left.kind == DATUM_STRING ? datum_bool(regex_fits(expr->regex, left.string)) : left;
}

static Datum evaluate_choice(Workshop *shop, Frame *frame, const Expr *expr) {
    Datum truth = evaluate_truth(shop, frame, operand(expr, 1));
    return truth.kind == DATUM_BOOL ? evaluate(shop, frame, operand(expr, truth.truth ? 0 : 2)) : truth;
}

// `whole[index]` and `whole:index`.
static Datum evaluate_part(Workshop *shop, Frame *frame, const Expr *expr) {
    Datum whole = evaluate(shop, frame, operand(expr, 0));
    Datum index = datum_contents(shop->graph, shop->scratch, evaluate(shop, frame, operand(expr, 1)));
    if (expr->kind == EXPR_INDEX)
        whole = datum_contents(shop->graph, shop->scratch, whole);
    if (whole.kind == DATUM_UNKNOWN || index.kind != DATUM_INT || index.integer > INT_MAX ||
        index.integer < -INT_MAX)
        return UNKNOWN_DATUM;
    if (expr->kind == EXPR_OUTPUT)
        return datum_output(shop, whole, (int)index.integer);
    if (whole.kind != DATUM_LIST)
        fail("only a list can be indexed, not %s", datum_text(shop->scratch, whole));
    int64_t position = index.integer < 0 ? index.integer + whole.count : index.integer;
    return position >= 0 && position < whole.count ? whole.items[position] : UNKNOWN_DATUM;
}

static void add_operand(Workshop *shop, const Operand *source, Datum datum, Data *data) {
    if (!source->is_spread) {
        PUSH(shop->scratch, *data, datum);
        return;
    }
    datum = datum_contents(shop->graph, shop->scratch, datum);
    if (datum.kind != DATUM_LIST)
        fail("`...` needs a list, but %s is %s", expr_text(shop->scratch, source->expr),
             datum_text(shop->scratch, datum));
    for (int i = 0; i < datum.count; i++)
        PUSH(shop->scratch, *data, datum.items[i]);
}

static Datum evaluate_list(Workshop *shop, Frame *frame, const Expr *expr) {
    Data items = {0};
    EACH (item, expr->operands)
        add_operand(shop, item, evaluate(shop, frame, item->expr), &items);
    return datum_list(items.items, items.count);
}

static Datum evaluate_op(Workshop *shop, Frame *frame, const Expr *expr) {
    Data inputs = {0};
    Keywords keywords = {0};
    const Expr *next = NULL;
    EACH (input, expr->operands) {
        bool is_deferred = is_deferred_input(expr, input) && inputs.count;
        next = is_deferred ? input->expr : next;
        Datum datum = is_deferred ? inputs.items[0] : evaluate(shop, frame, input->expr);
        if (datum.kind == DATUM_UNKNOWN)
            fail("%s is not known, and %s needs it", expr_text(shop->scratch, input->expr),
                 expr->ops.items[0]);
        if (input->keyword)
            PUSH(shop->scratch, keywords, (Keyword){input->keyword, datum});
        else
            add_operand(shop, input, datum, &inputs);
    }
    Datum result = apply_op(shop, expr->ops.items[0], inputs, keywords);
    if (next)
        PUSH(shop->scratch, frame->open_carries, (struct OpenCarry){result.value->node, next});
    return result;
}

void close_carries(Workshop *shop, Frame *frame) {
    while (frame->open_carries.count) {
        struct OpenCarry carry = POP(frame->open_carries);
        DType dtype = node_input(carry.node, 0)->type.dtype;
        node_set_input(carry.node, 1, datum_to_value(shop, evaluate(shop, frame, carry.next), dtype));
    }
}

static Datum evaluate_call(Workshop *shop, Frame *frame, const Expr *expr) {
    Datum arguments[expr->parameter_count + 1];
    memset(arguments, 0, sizeof arguments);
    ActionCall call = {expr->action, shop, arguments};
    EACH (argument, expr->operands) {
        Datum datum = evaluate(shop, frame, argument->expr);
        if (datum.kind == DATUM_UNKNOWN && expr->action->builds && !expr->action->takes_unknown)
            fail("%s is not known, and %s() needs it", expr_text(shop->scratch, argument->expr), expr->name);
        if (datum.kind == DATUM_UNKNOWN && !expr->action->takes_unknown)
            return datum;
        if (argument->position == ANY_POSITION)
            PUSH(shop->scratch, call.rest, (Keyword){argument->keyword, datum});
        else
            arguments[argument->position] = datum;
    }
    return expr->action->run(&call);
}

Datum evaluate_in_full(Workshop *shop, Frame *frame, const Expr *expr) {
    switch (expr->kind) {
    case EXPR_NAME: // it is unbound if it stands on the side of an `or` that was not taken
        return frame->slots[expr->slot].kind == DATUM_UNSET ? UNKNOWN_DATUM
                                                            : force(shop, frame->slots[expr->slot]);
    case EXPR_OUTPUT:
    case EXPR_INDEX:
        return evaluate_part(shop, frame, expr);
    case EXPR_LIST:
        return evaluate_list(shop, frame, expr);
    case EXPR_OP:
        return evaluate_op(shop, frame, expr);
    case EXPR_CALL:
        return evaluate_call(shop, frame, expr);
    case EXPR_NOT:
        return operate(shop, OPERATOR_EQUAL, evaluate_truth(shop, frame, operand(expr, 0)),
                       datum_bool(false));
    case EXPR_NEGATE:
        return operate(shop, OPERATOR_SUBTRACT, datum_int(0), evaluate(shop, frame, operand(expr, 0)));
    case EXPR_BINARY:
        return evaluate_binary(shop, frame, expr);
    case EXPR_CHOICE:
        return evaluate_choice(shop, frame, expr);
    default:
        return UNKNOWN_DATUM;
    }
}
