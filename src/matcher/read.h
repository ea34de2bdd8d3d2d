// The steps from a rule file to compiled rules.
#pragma once

#include "matcher/rules.h"
#include "matcher/yaml.h"

// Adds the file's rules, named patterns and custom ops to the set, not yet compiled.
void read_rule_file(Pool *pool, const RuleFile *file, RuleSet *set);
// Turns `nodes` and `edges` into the lines and conditions that `match` would have.
void read_long_form(Pool *pool, const Yaml *nodes, const Yaml *edges, Clause *clause);
// Parses a YAML value as an expression. A YAML list is a list.
Expr *read_expression(Pool *pool, const Yaml *yaml);
Expr *read_name(Pool *pool, const Yaml *yaml);

// Resolves every name, and checks it against the ops, actions and patterns of the set.
void compile_rule(Pool *pool, const RuleSet *set, Rule *rule);
void compile_pattern(Pool *pool, const RuleSet *set, Pattern *pattern);

// Checks an EXPR_OP's ops, inputs and attrs against their signatures.
void check_op(Pool *pool, const RuleSet *set, const Expr *expr, bool is_built);
// Refuses what is well formed but can never fit or hold, such as an output that the op does not have.
void check_sense(Pool *pool, const RuleSet *set, const Clause *clause, Lines replacements);
// Chooses the roots of a compiled clause, in the order of the search. With `from_first_line`, that line is
// the first.
void plan_search(Pool *pool, Clause *clause, bool from_first_line);
// Sets the `sieve` of all that the compiled rules and patterns match, and each rule's `guard`.
void make_sieves(const RuleSet *set);
