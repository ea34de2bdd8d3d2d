// Which rules are worth trying on a node: those that start at its op, and need no op that the graph lacks.
#pragma once

#include "matcher/rules.h"

typedef struct Roster Roster;
typedef LIST(const Rule *) Rules;

// With `only` set, no other rule is ever offered.
Roster *roster_new(Pool *pool, const RuleSet *set, const Rule *only);
// Tells it of an op that the graph has.
void roster_note_op(Roster *roster, const Op *op);
// Of the rules from index `first` up to `end`, for an op that was noted. Valid until the next call.
Rules roster_rules(Roster *roster, const Op *op, int first, int end);
