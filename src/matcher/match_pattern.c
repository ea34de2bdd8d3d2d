// Matches a call of a named pattern: first an alternative, then each argument against what its parameter got.
#include "matcher/goal.h"

// Arguments past these are never handed in, but compared afterwards.
enum { MAX_HANDED_IN = 31 };

// A call that has been matched on the way to the present goal.
struct Solution {
    const Goal *call; // its `taken` has a bit for each parameter that was handed in
    const Solution *earlier;
};

static bool is_handed_in(const Goal *call, const Operand *argument) {
    return argument->position < MAX_HANDED_IN && (call->taken >> argument->position & 1);
}

static int bound_arguments(const Frame *frame, const Expr *call) {
    int bound = 0;
    EACH (argument, call->operands)
        if (argument->position < MAX_HANDED_IN && is_plain_name(frame, argument->expr) &&
            frame->slots[argument->expr->slot].kind != DATUM_UNSET)
            bound |= 1 << argument->position;
    return bound;
}

static bool pursue_arguments(Search *search, const Goal *call) {
    const int mark = search->trail.count;
    for (int index = call->index; index < call->expr->operands.count; index++) {
        const Operand *argument = &call->expr->operands.items[index];
        const Datum subject = call->callee->slots[argument->position];
        if (is_handed_in(call, argument) || subject.kind == DATUM_UNSET) // this alternative has no use for it
            continue;
        if (!is_plain_name(call->frame, argument->expr)) {
            Goal rest = *call;
            rest.pursue = pursue_arguments;
            rest.index = index + 1;
            return match(search, call->frame, argument->expr, subject, &rest) || unbind(search, mark);
        }
        if (!bind_slot(search, call->frame, argument->expr, subject))
            return unbind(search, mark);
    }
    return pursue(search, call->then) || unbind(search, mark);
}

// Spares a long search below one argument when another plainly cannot fit.
static bool arguments_may_fit(const Search *search, const Goal *call) {
    EACH (argument, call->expr->operands)
        if (is_sifted_out(search, argument->expr, call->callee->slots[argument->position]))
            return false;
    return true;
}

static const Solution **solutions_like(const Search *search, const Goal *call) {
    return &search->trial->solutions[call->subject.value->node->id % SOLUTION_BUCKETS];
}

static bool pursue_solution(Search *search, const Goal *call) {
    if (!arguments_may_fit(search, call))
        return false;
    if (call->subject.kind != DATUM_VALUE)
        return pursue_arguments(search, call);
    const Solution **latest = solutions_like(search, call), solution = {call, *latest};
    *latest = &solution;
    bool found = pursue_arguments(search, call);
    *latest = solution.earlier;
    return found;
}

static bool answers(const Goal *solved, const Goal *call) {
    if (solved->expr->pattern != call->expr->pattern || solved->subject.value != call->subject.value ||
        (solved->taken & ~call->taken))
        return false;
    EACH (argument, call->expr->operands)
        if (is_handed_in(call, argument) && !datums_identical(call->frame->slots[argument->expr->slot],
                                                              solved->callee->slots[argument->position]))
            return false;
    return true;
}

// The gates of a cell all come of one product, which is thus matched only once. NULL if the call is new.
static Frame *earlier_solution(const Search *search, const Goal *call) {
    if (!search->takes_shortcuts || call->subject.kind != DATUM_VALUE)
        return NULL;
    for (const Solution *solution = *solutions_like(search, call); solution; solution = solution->earlier)
        if (answers(solution->call, call))
            return solution->call->callee;
    return NULL;
}

static bool match_alternative(Search *search, Goal *call, const Clause *clause) {
    Datum slots[clause->slots.count];
    bool is_defined[clause->slots.count];
    Frame callee = empty_frame(clause, slots, is_defined);
    EACH (argument, call->expr->operands)
        if (is_handed_in(call, argument))
            slots[argument->position] = call->frame->slots[argument->expr->slot];
    call->callee = &callee;
    bool found = match_clause(search, &callee, call->subject, call);
    call->callee = NULL;
    return found;
}

bool match_pattern(Search *search, Frame *frame, const Expr *expr, Datum subject, const Goal *then) {
    Goal call = {pursue_solution, then, frame, expr, subject, .taken = bound_arguments(frame, expr)};
    call.callee = earlier_solution(search, &call);
    if (call.callee) {
        search->took_shortcut = true;
        return pursue_arguments(search, &call);
    }
    Miss *miss = search->trial->miss;
    bool was_furthest = is_furthest(search);
    EACH (clause, expr->pattern->alternatives)
        if (!is_sifted_out(search, clause->lines.items[0].expr, subject) &&
            match_alternative(search, &call, clause))
            return true;
    // If no alternative got anywhere, the pattern's name says more than the first alternative's op.
    if (was_furthest && miss->depth <= search_progress(search))
        miss->depth = -1;
    return miss && wanted(search, expr, subject);
}
