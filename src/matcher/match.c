// Matches names, constants and outputs. The files beside it have the ops, named patterns and clauses.
#include "graph/infer.h"
#include "matcher/goal.h"

// Without a limit, a long chain would be walked from each of its nodes.
enum { MAX_LOOKED_THROUGH = 64 };

static bool names_identity(const Expr *expr) {
    while (expr->kind == EXPR_OUTPUT)
        expr = operand(expr, 0);
    return expr->kind == EXPR_OP && (expr->ops.count || expr->regex) && op_fits(expr, "Identity");
}

static bool is_looked_through(const Search *search, const Expr *expr, Datum subject) {
    if (subject.kind != DATUM_VALUE)
        return false;
    const Node *node = subject.value->node;
    return has_flag(node, OP_IDENTITY) && node->input_count == 1 && node != search->start &&
           !names_identity(expr);
}

// The Identity counts as matched, so that the replacement gets its control edges.
static bool look_through(Search *search, Frame *frame, const Expr *expr, Datum subject, const Goal *then) {
    Nodes *matched = &search->shop.matched;
    int count = matched->count;
    do {
        PUSH(search->shop.scratch, *matched, subject.value->node);
        subject.value = node_input(subject.value->node, 0);
    } while (is_looked_through(search, expr, subject) && matched->count - count < MAX_LOOKED_THROUGH);
    if (is_looked_through(search, expr, subject))
        (void)missed(search, &expr->place, subject, "more than %d Identity nodes lie in between",
                     MAX_LOOKED_THROUGH);
    else if (match(search, frame, expr, subject, then))
        return true;
    matched->count = count;
    return false;
}

static bool are_equal(Search *search, Datum a, Datum b) {
    return datum_is_true(datums_equal(search->shop.graph, search->shop.scratch, a, b));
}

typedef struct Forcing {
    Workshop *shop;
    Datum datum;
} Forcing;

static void run_forcing(void *argument) {
    Forcing *forcing = argument;
    forcing->datum = force(forcing->shop, forcing->datum);
}

// An Error is large, so it is kept out of the frames that the search stacks up.
static __attribute__((noinline)) Datum force_or_unknown(Search *search, Datum datum) {
    Forcing forcing = {&search->shop, datum};
    Error error;
    return tolerate(run_forcing, &forcing, &error) ? forcing.datum : UNKNOWN_DATUM;
}

static Datum forced(Search *search, Datum datum) {
    return datum.kind == DATUM_LAZY ? force_or_unknown(search, datum) : datum;
}

bool bind_slot(Search *search, Frame *frame, const Expr *name, Datum subject) {
    Datum *slot = &frame->slots[name->slot];
    if (slot->kind == DATUM_UNSET) {
        *slot = subject;
        PUSH(search->shop.scratch, search->trail, slot);
        return true;
    }
    Datum bound = forced(search, *slot);
    subject = forced(search, subject);
    Pool *pool = search->shop.scratch;
    return are_equal(search, bound, subject) ||
           (is_furthest(search) && missed(search, &name->place, subject, "%s is %s here, but was %s",
                                          name->name, datum_text(pool, subject), datum_text(pool, bound)));
}

static bool bind_and_pursue(Search *search, Frame *frame, const Expr *name, Datum subject, const Goal *then) {
    const int mark = search->trail.count;
    return (bind_slot(search, frame, name, subject) && pursue(search, then)) || unbind(search, mark);
}

static bool pursue_match(Search *search, const Goal *goal) {
    return match(search, goal->frame, goal->expr, goal->subject, goal->then);
}

bool wanted(Search *search, const Expr *expr, Datum subject) {
    Pool *pool = search->shop.scratch;
    if (!is_furthest(search))
        return false;
    Datum shown = subject.kind == DATUM_VALUE && expr->kind == EXPR_LITERAL
                      ? datum_contents(search->shop.graph, pool, subject)
                      : subject;
    return missed(search, &expr->place, subject, "wanted %s, found %s", expr_text(pool, expr),
                  datum_text(pool, shown.kind == DATUM_UNKNOWN ? subject : shown));
}

// Lines of different names stand for different nodes.
static bool is_taken(const Frame *frame, const Expr *definition, Datum subject) {
    for (int i = 0; definition->kind == EXPR_OP && i < frame->clause->lines.count; i++) {
        const Line *line = &frame->clause->lines.items[i];
        Datum bound = frame->slots[line->key->slot];
        if (line->expr->kind == EXPR_OP && bound.kind == DATUM_VALUE && subject.kind == DATUM_VALUE &&
            bound.value == subject.value)
            return true;
    }
    return false;
}

static bool match_name(Search *search, Frame *frame, const Expr *name, Datum subject, const Goal *then) {
    const Expr *definition = frame->clause->slots.items[name->slot].definition;
    const int mark = search->trail.count;
    subject = forced(search, subject);
    if (is_looked_through(search, definition, subject))
        return look_through(search, frame, name, subject, then);
    if (frame->slots[name->slot].kind == DATUM_UNSET && is_taken(frame, definition, subject))
        return missed(search, &name->place, subject, "%s would be a node that has another name already",
                      name->name);
    frame->is_defined[name->slot] = true;
    if (bind_slot(search, frame, name, subject) && match(search, frame, definition, subject, then))
        return true;
    frame->is_defined[name->slot] = false;
    return unbind(search, mark);
}

static bool literal_fits(Search *search, Datum literal, Datum subject) {
    if (!datum_is_tensor(subject) || !(datum_is_number(literal) || literal.kind == DATUM_BOOL))
        return are_equal(search, literal, subject);
    const Tensor *tensor = datum_constant(search->shop.graph, subject);
    return tensor_is_filled(tensor, literal.kind == DATUM_BOOL ? literal.truth : datum_number(literal));
}

static bool match_output(Search *search, Frame *frame, const Expr *expr, Datum subject, const Goal *then) {
    if (subject.kind != DATUM_VALUE || subject.value->index == CONTROL_INDEX)
        return wanted(search, expr, subject);
    const Expr *index = operand(expr, 1);
    if (index->kind == EXPR_LITERAL && !are_equal(search, index->literal, datum_int(subject.value->index)))
        return wanted(search, expr, subject);
    Goal node = {pursue_match, then, frame, operand(expr, 0), datum_value(subject.value->node->outputs[0])};
    return match(search, frame, index, datum_int(subject.value->index), &node);
}

static bool pursue_items(Search *search, const Goal *goal) {
    if (goal->index == goal->subject.count)
        return pursue(search, goal->then);
    Goal rest = *goal;
    rest.index++;
    return match(search, goal->frame, operand(goal->expr, goal->index), goal->subject.items[goal->index],
                 &rest);
}

static bool match_list(Search *search, Frame *frame, const Expr *expr, Datum subject, const Goal *then) {
    Datum list = datum_contents(search->shop.graph, search->shop.scratch, subject);
    if (list.kind != DATUM_LIST || list.count != expr->operands.count)
        return wanted(search, expr, subject);
    return pursue(search, &(Goal){pursue_items, then, frame, expr, list});
}

static bool match_kind(Search *search, Frame *frame, const Expr *expr, Datum subject, const Goal *then) {
    if (expr->kind == EXPR_NAME)
        return match_name(search, frame, expr, subject, then);
    subject = forced(search, subject);
    if ((expr->kind == EXPR_OP || expr->kind == EXPR_OUTPUT) && is_looked_through(search, expr, subject))
        return look_through(search, frame, expr, subject, then);
    switch (expr->kind) {
    case EXPR_LITERAL:
        return literal_fits(search, expr->literal, subject) ? pursue(search, then)
                                                            : wanted(search, expr, subject);
    case EXPR_OUTPUT:
        return match_output(search, frame, expr, subject, then);
    case EXPR_LIST:
        return match_list(search, frame, expr, subject, then);
    case EXPR_CALL:
        return match_pattern(search, frame, expr, subject, then);
    case EXPR_OP:
        if (subject.kind != DATUM_VALUE || subject.value->index > 0)
            return wanted(search, expr, subject);
        return match_op(search, frame, expr, subject.value, then);
    default:
        if (expr->operation == OPERATOR_AND)
            return match(search, frame, operand(expr, 0), subject,
                         &(Goal){pursue_match, then, frame, operand(expr, 1), subject});
        return match(search, frame, operand(expr, 0), subject, then) ||
               match(search, frame, operand(expr, 1), subject, then);
    }
}

bool match(Search *search, Frame *frame, const Expr *expr, Datum subject, const Goal *then) {
    if (is_sifted_out(search, expr, subject))
        return false;
    if (--search->steps_left < 0 || search->depth >= MAX_SEARCH_DEPTH)
        return missed(search, &expr->place, subject, "the search passed its limit of %d steps, %d deep",
                      MAX_SEARCH_STEPS, MAX_SEARCH_DEPTH);
    search->depth++;
    bool found = expr->kind == EXPR_ANY       ? pursue(search, then)
                 : is_plain_name(frame, expr) ? bind_and_pursue(search, frame, expr, subject, then)
                                              : match_kind(search, frame, expr, subject, then);
    search->depth--;
    return found;
}
