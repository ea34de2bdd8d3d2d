// Matches `Op(...)` against a node: its op, its attrs, then its inputs in each order that they may have.
#include "matcher/goal.h"

bool op_fits(const Expr *expr, const char *op) {
    EACH (name, expr->ops)
        if (same_text(*name, op))
            return true;
    return expr->regex ? regex_fits(expr->regex, op) : expr->ops.count == 0;
}

static bool names_attr(const Expr *expr, const char *name) {
    EACH (operand, expr->operands)
        if (operand->keyword && same_text(operand->keyword, name))
            return true;
    return false;
}

// Types and the sizes of lists follow from the inputs and outputs, so a pattern need not name them.
static bool is_incidental(const Signature *signature, const AttrSpec *spec) {
    if (spec->is_derived || spec->kind == ATTR_TYPE)
        return true;
    EACH (output, signature->outputs)
        if (output->count_attr && same_text(output->count_attr, spec->name))
            return true;
    return false;
}

// The first attr that the pattern does not name and that is not at its default. One without a default is
// free.
static const Attr *unusual_attr(const Expr *expr, const Node *node) {
    const Signature *signature = node->op->signature;
    if (expr->has_more_attrs || !signature)
        return NULL;
    EACH (attr, node->attrs) {
        if ((*attr)->kind == ATTR_TYPE || (*attr)->name[0] == '_')
            continue;
        const AttrSpec *spec = signature_attr(signature, (*attr)->name);
        if (spec && spec->default_value && !is_incidental(signature, spec) &&
            !attrs_equal(*attr, spec->default_value) && !names_attr(expr, spec->name))
            return *attr;
    }
    return NULL;
}

static int keyword_input(const Node *node, const Operand *operand) {
    const Signature *signature = node->op->signature;
    return signature && !signature_attr(signature, operand->keyword)
               ? input_named(signature, operand->keyword)
               : -1;
}

// How many inputs the pattern's `name...` stands for; negative if the node has too few.
static int spread_length(const Expr *expr, const Node *node) {
    int length = node->input_count;
    EACH (operand, expr->operands)
        length -= !operand->keyword && !operand->is_spread;
    return length;
}

// An input that the pattern leaves out must be an optional one, and absent.
static bool covers_inputs(const Expr *expr, const Node *node) {
    int spare = spread_length(expr, node);
    if (spare <= 0 || expr->has_more_inputs)
        return spare >= 0;
    for (int i = node->input_count - spare; i < node->input_count; i++) {
        const Signature *signature = node->op->signature;
        bool is_covered = signature && i < signature->inputs.count &&
                          signature->inputs.items[i].is_optional &&
                          datum_is_absent(datum_value(node_input(node, i)));
        EACH (operand, expr->operands)
            is_covered |= operand->is_spread || (operand->keyword && keyword_input(node, operand) == i);
        if (!is_covered)
            return false;
    }
    return true;
}

static bool match_operand(Search *search, const Goal *goal, Datum subject, int taken) {
    const Expr *expr = operand(goal->expr, goal->index);
    if (goal->index + 1 == goal->expr->operands.count)
        return match(search, goal->frame, expr, subject, goal->then);
    Goal rest = *goal;
    rest.index++;
    rest.outer = goal;
    rest.taken = taken;
    return match(search, goal->frame, expr, subject, &rest);
}

static bool match_input(Search *search, const Goal *goal, int input) {
    const Node *node = goal->subject.value->node;
    for (const Goal *before = goal; before->outer; before = before->outer)
        if (before->taken == input)
            return false;
    return input < node->input_count &&
           match_operand(search, goal, datum_value(node_input(node, input)), input);
}

static bool match_keyword(Search *search, const Goal *goal, const Operand *keyword) {
    const Node *node = goal->subject.value->node;
    int input = keyword_input(node, keyword);
    if (input >= 0)
        return match_input(search, goal, input);
    const Attr *attr = node_attr(node, keyword->keyword);
    Datum subject = attr ? datum_of_attr(search->shop.scratch, attr) : NONE_DATUM;
    if (keyword->expr->kind != EXPR_LITERAL ||
        datum_is_true(
            datums_equal(search->shop.graph, search->shop.scratch, keyword->expr->literal, subject)))
        return match_operand(search, goal, subject, ANY_POSITION);
    Pool *pool = search->shop.scratch;
    return is_furthest(search) &&
           missed(search, &keyword->expr->place, goal->subject, "wanted %s=%s, found %s=%s", keyword->keyword,
                  expr_text(pool, keyword->expr), keyword->keyword, datum_text(pool, subject));
}

static bool match_spread(Search *search, const Goal *goal, int first) {
    const Node *node = goal->subject.value->node;
    int count = spread_length(goal->expr, node);
    Datum *items = NEW_ARRAY(search->shop.scratch, Datum, count);
    for (int i = 0; i < count; i++)
        items[i] = datum_value(node_input(node, first + i));
    return match_operand(search, goal, datum_list(items, count), ANY_POSITION);
}

// In `Mul(_, _)` the other order would find nothing new.
static bool takes_any_pair(const Expr *expr) {
    return expr->operands.count == 2 && operand(expr, 0)->kind == EXPR_ANY &&
           operand(expr, 1)->kind == EXPR_ANY;
}

// Spares a long search below the first of two inputs that commute, when the second plainly cannot fit.
static bool leaves_a_fit(const Search *search, const Goal *goal, int left) {
    const Expr *expr = goal->expr;
    const Operand *second = goal->index == 0 && expr->operands.count > 1 ? &expr->operands.items[1] : NULL;
    return !second || second->keyword || second->is_spread ||
           !is_sifted_out(search, second->expr, datum_value(node_input(goal->subject.value->node, left)));
}

static bool pursue_operands(Search *search, const Goal *goal) {
    const Expr *expr = goal->expr;
    if (goal->index == expr->operands.count)
        return pursue(search, goal->then);
    const Node *node = goal->subject.value->node;
    const Operand *next = &expr->operands.items[goal->index];
    if (next->keyword)
        return match_keyword(search, goal, next);
    if (next->is_spread)
        return match_spread(search, goal, next->position);
    if (next->position == ANY_POSITION) {
        for (int input = 0; input < node->input_count; input++)
            if (match_input(search, goal, input))
                return true;
        return false;
    }
    int input = next->position;
    for (const Operand *before = expr->operands.items; before < next; before++)
        input += before->is_spread ? spread_length(expr, node) - 1 : 0;
    bool commutes = has_flag(node, OP_COMMUTATIVE) && node->input_count == 2 && input < 2 &&
                    node_input(node, 0)->type.dtype != DT_STRING;
    if (!commutes || takes_any_pair(expr))
        return match_input(search, goal, input);
    return (leaves_a_fit(search, goal, 1 - input) && match_input(search, goal, input)) ||
           (leaves_a_fit(search, goal, input) && match_input(search, goal, 1 - input));
}

static bool node_fits(Search *search, const Expr *expr, Value *value) {
    const Node *node = value->node;
    Pool *pool = search->shop.scratch;
    if (!covers_inputs(expr, node))
        return is_furthest(search) && missed(search, &expr->place, datum_value(value),
                                             "%s '%s' has other inputs than the pattern: %d in all",
                                             node->op->name, node->name, node->input_count);
    if (node->fault)
        return missed(search, &expr->place, datum_value(value), "'%s' cannot run: %s", node->name,
                      node->fault);
    const Attr *unusual = unusual_attr(expr, node);
    if (!unusual || !is_furthest(search))
        return !unusual;
    return missed(search, &expr->place, datum_value(value),
                  "%s '%s' has %s=%s, which is not the default; write %s=_ to allow that", node->op->name,
                  node->name, unusual->name, datum_text(pool, datum_of_attr(pool, unusual)), unusual->name);
}

bool match_op(Search *search, Frame *frame, const Expr *expr, Value *value, const Goal *then) {
    Pool *pool = search->shop.scratch;
    if (!op_fits(expr, value->node->op->name)) {
        const char *text = is_furthest(search) ? expr_text(pool, expr) : NULL;
        return text && missed(search, &expr->place, datum_value(value), "wanted %.*s, found %s",
                              (int)(expr->regex ? strlen(text) : strcspn(text, "(")), text,
                              datum_text(pool, datum_value(value)));
    }
    PUSH(pool, search->shop.matched, value->node);
    if (node_fits(search, expr, value) &&
        pursue(search, &(Goal){pursue_operands, then, frame, expr, datum_value(value)}))
        return true;
    search->shop.matched.count--;
    return false;
}
