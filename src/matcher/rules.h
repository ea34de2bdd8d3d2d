// Rules and named patterns, read from YAML and compiled. A RuleSet never changes, so threads may share one.
#pragma once

#include "matcher/syntax.h"

// `key: expr`. The key is a name; in `replace` it may also be `name:1` or `Op(name)`.
typedef struct Line {
    Expr *key, *expr;
    bool is_target; // in `replace`: it replaces something that was matched, and is not just a new name
} Line;

typedef LIST(Line) Lines;

typedef struct Slot {
    const char *name;
    const Expr *definition; // its line of `match`, if it has one
} Slot;

// A name that an earlier part of the search has bound, and how many edges above it a root may lie.
typedef struct Link {
    int slot, distance;
    bool may_be_root;
} Link;

// A line of `match` that the search goes down from. The first is tried on each node; the others are looked
// for among the readers of what is already bound.
typedef struct Root {
    const Line *line;
    LIST(Link) links;
} Root;

// The `match`, `where` and `let` of a rule, or of one alternative of a named pattern.
typedef struct Clause {
    Place place;
    Lines lines, lets;
    LIST(Expr *) conditions;
    LIST(Slot) slots; // a pattern's parameters come first
    LIST(Root) roots;
} Clause;

struct Pattern {
    const char *name, *about;
    Place place;
    Names parameters;
    LIST(Clause) alternatives;
    bool *is_optional; // for each parameter: some alternative leaves it unbound
    int index;         // in its set
};

// Each stage runs until none of its rules fires. Up to `runtime`, the rules of the stages before stay at
// work.
typedef enum Stage {
    STAGE_TIDY,
    STAGE_FUSE,
    STAGE_POLISH,
    STAGE_RUNTIME,
    STAGE_EXPORT,
    STAGE_DEFINE,
    STAGE_COUNT
} Stage;

extern const char *const stage_names[STAGE_COUNT];

// A small graph that a rule must fire on, or must not.
typedef struct RuleTest {
    Place place;
    bool must_fire;
    Lines lines;
    Clause names; // only its slots
} RuleTest;

typedef struct Rule {
    const char *name, *about;
    Place place;
    Stage stage;
    int priority;
    Clause clause;
    Lines replacements;
    LIST(RuleTest) tests;
    const Expr *guard; // for a rule that starts at any op: a condition that needs only that node; or NULL
    int index;         // in its set
} Rule;

typedef LIST(const Action *) Actions;

typedef struct RuleSet {
    LIST(Rule *) rules; // by stage, then falling priority, then users' before shipped ones, then as loaded
    LIST(Pattern *) patterns;
    LIST(const Signature *) custom_ops;
    Actions actions;
    OpTable *ops;
} RuleSet;

typedef struct RuleSources {
    Names paths;          // files, folders, or "builtin"; with neither these nor `texts`, the shipped rules
    LIST(RuleFile) texts; // rule files that are already in memory
    Names disabled;
    Actions actions;          // all that rules may call
    const OpDef *const *ops;  // as for op_table_new()
    bool wants_builtin_tests; // otherwise they are left out, which shortens every start
} RuleSources;

// Whichever rules are asked for, the shipped named patterns can be used, and the shipped `export` and
// `define` rules are there to write fused ops with. Fails at the first mistake, with file, line, column and a
// caret.
const RuleSet *rules_load(Pool *pool, const RuleSources *sources);
// Fails, suggesting near names, if there is none.
const Rule *rule_named(Pool *pool, const RuleSet *set, const char *name);
// Whether a file that is found in a folder counts as a rule file.
bool has_yaml_name(const char *path);
