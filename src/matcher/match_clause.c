// Matches a clause: its first root, then the others among the readers of what is bound, then `let` and
// `where`.
#include "matcher/goal.h"

static bool pursue_conditions(Search *search, const Goal *goal) {
    const Clause *clause = goal->frame->clause;
    int before = search->conditions_met;
    bool holds = true;
    for (int i = 0; holds && i < clause->conditions.count; i++) {
        const Expr *condition = clause->conditions.items[i];
        search->conditions_met++;
        Datum verdict = evaluate_or_miss(search, goal->frame, condition);
        holds = datum_is_true(datum_contents(search->shop.graph, search->shop.scratch, verdict));
        if (!holds && verdict.kind != DATUM_UNSET && is_furthest(search))
            missed_condition(search, goal->frame, condition, verdict, goal->subject);
    }
    // Only the rule's own conditions count towards how far it got, or many small patterns would outweigh it.
    search->conditions_met = goal->frame == search->patch.frame ? search->conditions_met : before;
    holds = holds && pursue(search, goal->then);
    search->conditions_met = before;
    return holds;
}

static bool pursue_lets(Search *search, const Goal *goal) {
    const Lines *lets = &goal->frame->clause->lets;
    const int mark = search->trail.count;
    Lazy lazies[lets->count + 1];
    for (int i = 0; i < lets->count; i++) {
        const Expr *expr = lets->items[i].expr;
        lazies[i] = (Lazy){expr, goal->frame};
        Datum datum = expr->kind == EXPR_LITERAL ? expr->literal : (Datum){DATUM_LAZY, .lazy = &lazies[i]};
        if (!bind_slot(search, goal->frame, lets->items[i].key, datum))
            return unbind(search, mark);
    }
    return pursue_conditions(search, goal) || unbind(search, mark);
}

// The bound tensor with the fewest readers. A constant is the last resort, since an equal one would do as
// well.
static const Link *best_link(const Frame *frame, const Root *root) {
    const Link *best = NULL;
    int64_t least = INT64_MAX;
    EACH (link, root->links) {
        Datum bound = frame->slots[link->slot];
        if (bound.kind != DATUM_VALUE)
            continue;
        if (link->may_be_root)
            return link;
        int64_t cost = bound.value->node->use_count + (bound.value->is_constant ? INT32_MAX : 0L);
        if (cost < least)
            best = link, least = cost;
    }
    return best;
}

static bool try_root_at(Search *search, const Goal *rest, const Root *root, Node *node) {
    if (match(search, rest->frame, root->line->key, datum_of_node(search->shop.graph, node), rest))
        return true;
    for (int i = 1; root->line->expr->kind != EXPR_OP && i < node->output_count; i++)
        if (match(search, rest->frame, root->line->key, datum_value(node->outputs[i]), rest))
            return true;
    return false;
}

// Readers are listed first, since a patch that is tried and refused adds and removes some.
static bool try_root_below(Search *search, const Goal *rest, const Root *root, Node *node, int distance) {
    Nodes readers = {0};
    for (int i = 0; i < node->output_count; i++)
        EACH_USE (use, node->outputs[i])
            if (use->reader != search->shop.graph->sink && !is_new(&search->patch, use->reader) &&
                --search->steps_left > 0)
                PUSH(search->shop.scratch, readers, use->reader);
    EACH (reader, readers)
        if (!is_op(*reader, "Identity") || op_fits(root->line->expr, "Identity"))
            if (try_root_at(search, rest, root, *reader))
                return true;
    bool found = false;
    search->depth++;
    for (int i = 0; !found && i < readers.count && search->depth < MAX_SEARCH_DEPTH; i++) {
        int left = distance - !is_op(readers.items[i], "Identity");
        found = left > 0 && try_root_below(search, rest, root, readers.items[i], left);
    }
    search->depth--;
    return found;
}

static bool pursue_roots(Search *search, const Goal *goal) {
    Frame *frame = goal->frame;
    if (goal->index == frame->clause->roots.count)
        return pursue_lets(search, goal);
    const Root *root = &frame->clause->roots.items[goal->index];
    Goal rest = *goal;
    rest.index++;
    Datum handed_in = frame->slots[root->line->key->slot];
    if (handed_in.kind != DATUM_UNSET)
        return match(search, frame, root->line->key, handed_in, &rest);
    const Link *link = best_link(frame, root);
    Node *from = link ? skip_identities(frame->slots[link->slot].value)->node : NULL;
    if (from && ((link->may_be_root && try_root_at(search, &rest, root, from)) ||
                 try_root_below(search, &rest, root, from, link->distance)))
        return true;
    return is_furthest(search) &&
           missed(search, &root->line->key->place, goal->subject, "found nothing that fits %s: %s",
                  root->line->key->name, expr_text(search->shop.scratch, root->line->expr));
}

bool match_clause(Search *search, Frame *frame, Datum subject, const Goal *then) {
    const Clause *clause = frame->clause;
    const Line *root = clause->roots.items[0].line;
    const Goal rest = {pursue_roots, then, frame, .subject = subject, .index = 1};
    const bool has_more = clause->roots.count > 1 || clause->lets.count || clause->conditions.count;
    Datum *slot = &frame->slots[root->key->slot];
    if (clause->lines.count > 1 || slot->kind != DATUM_UNSET || subject.kind != DATUM_VALUE ||
        has_flag(subject.value->node, OP_IDENTITY))
        return match(search, frame, root->key, subject, has_more ? &rest : then);
    // Most clauses are one line, whose name has nothing to be checked against.
    *slot = subject;
    frame->is_defined[root->key->slot] = true;
    if (match(search, frame, root->expr, subject, has_more ? &rest : then))
        return true;
    *slot = (Datum){0};
    return frame->is_defined[root->key->slot] = false;
}
