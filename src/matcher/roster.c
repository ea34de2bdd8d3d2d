#include "matcher/roster.h"

#include "matcher/search.h"

// What a list of rules was chosen for.
typedef struct Occasion {
    int census, first, end;
} Occasion;

typedef struct Post {
    const Op *op; // NULL until it is first met
    bool is_present;
    Rules starting, chosen;
    Occasion chosen_for;
} Post;

struct Roster {
    Pool *pool;
    const RuleSet *set;
    const Rule *only;
    LIST(Post) posts; // by op id
    Names present;
    OpSet present_set;
    int census; // counts the changes to those
};

Roster *roster_new(Pool *pool, const RuleSet *set, const Rule *only) {
    return pool_copy(pool, &(Roster){pool, set, only}, sizeof(Roster));
}

static void open_post(Roster *roster, Post *post, const Op *op) {
    post->op = op;
    EACH (rule, roster->set->rules)
        if ((!roster->only || roster->only == *rule) && rule_starts_at(*rule, op))
            PUSH(roster->pool, post->starting, *rule);
}

void roster_note_op(Roster *roster, const Op *op) {
    while (roster->posts.count <= op->id)
        PUSH(roster->pool, roster->posts, (Post){0});
    Post *post = &roster->posts.items[op->id];
    if (post->is_present)
        return;
    if (!post->op)
        open_post(roster, post, op);
    post->is_present = true;
    PUSH(roster->pool, roster->present, op->name);
    roster->present_set |= op->alone;
    roster->census++;
}

void roster_forget_ops(Roster *roster) {
    EACH (post, roster->posts)
        post->is_present = false;
    roster->present.count = 0;
    roster->present_set = 0;
}

// An OpSet may seem to hold an op that it does not, so names are compared where there are some.
static bool has_op_for(const Roster *roster, const Expr *needed) {
    if (!(needed->sieve.ops & roster->present_set))
        return false;
    EACH (op, roster->present)
        if (needed->kind != EXPR_OP || op_fits(needed, *op))
            return true;
    return false;
}

static bool has_ops_for(const Roster *roster, const Rule *rule) {
    EACH (needed, rule->needs)
        if (!has_op_for(roster, *needed))
            return false;
    return true;
}

Rules roster_rules(Roster *roster, const Op *op, int first, int end) {
    Post *post = &roster->posts.items[op->id];
    const Occasion had = post->chosen_for;
    if (had.census == roster->census && had.first == first && had.end == end)
        return post->chosen;
    post->chosen_for = (Occasion){roster->census, first, end};
    post->chosen.count = 0;
    EACH (rule, post->starting)
        if ((*rule)->index >= first && (*rule)->index < end && has_ops_for(roster, *rule))
            PUSH(roster->pool, post->chosen, *rule);
    return post->chosen;
}
