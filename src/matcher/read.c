// YAML documents to rules, named patterns and custom ops.
#include "matcher/read.h"

const char *const stage_names[STAGE_COUNT] = {"tidy", "fuse", "polish", "runtime", "export", "define"};

Expr *read_expression(Pool *pool, const Yaml *yaml) {
    if (yaml->kind == YAML_MAP)
        fail_at(pool, &yaml->place,
                "YAML reads this as a mapping; put the expression in quotes, or drop the space after ':'");
    if (yaml->kind == YAML_TEXT)
        return parse_expression(pool, &yaml->place);
    Expr *list = expr_new(pool, EXPR_LIST, &yaml->place);
    EACH (item, yaml->entries) {
        yaml_text(pool, item->value, "an item of a list outside quotes");
        expr_add(pool, list, parse_expression(pool, &item->value->place));
    }
    return list;
}

Expr *read_name(Pool *pool, const Yaml *yaml) {
    yaml_text(pool, yaml, "a name");
    Expr *name = parse_expression(pool, &yaml->place);
    if (name->kind != EXPR_NAME)
        fail_at(pool, &yaml->place, "'%s' is not a plain name", yaml->place.scalar);
    return name;
}

// In `{y: Add(a, b)}` YAML ends the value at the comma.
static void check_not_cut_at_comma(Pool *pool, const YamlEntry *entry, const YamlEntries *entries) {
    const char *text = entry->value->place.scalar;
    bool next_on_same_line =
        entry + 1 < entries->items + entries->count && entry[1].key->place.line == entry->key->place.line;
    if (text && !entry->value->is_quoted && next_on_same_line && strchr(text, '(') && !ends_with(text, ")"))
        fail_at(pool, &entry->value->place,
                "within { }, YAML ends a value at its first comma; put the expression in quotes");
}

static Lines read_lines(Pool *pool, const Yaml *yaml, const char *what, bool has_plain_keys) {
    Lines lines = {0};
    YamlEntries entries = yaml_map(pool, yaml, what);
    EACH (entry, entries) {
        check_not_cut_at_comma(pool, entry, &entries);
        Expr *key = has_plain_keys ? read_name(pool, entry->key) : read_expression(pool, entry->key);
        Expr *expr = read_expression(pool, entry->value);
        PUSH(pool, lines, (Line){key, expr});
    }
    return lines;
}

// A `match` that is a bare expression is one line, which goes by `name`.
static Clause read_clause(Pool *pool, const Yaml *map, const char *name) {
    Clause clause = {.place = map->place};
    const Yaml *match = yaml_get(map, "match"), *nodes = yaml_get(map, "nodes"),
               *edges = yaml_get(map, "edges");
    if (match && (nodes || edges))
        fail_at(pool, &(nodes ? nodes : edges)->place,
                "a pattern has either `match`, or `nodes` and `edges`, but not both");
    if (nodes) {
        read_long_form(pool, nodes, edges, &clause);
    } else if (match && name && match->kind == YAML_TEXT) {
        Line line = {expr_new(pool, EXPR_NAME, &match->place), read_expression(pool, match)};
        line.key->name = name;
        PUSH(pool, clause.lines, line);
    } else {
        clause.lines = read_lines(pool, match, "`match`", true);
    }
    if (clause.lines.count == 0)
        fail_at(pool, &map->place, "there is nothing to match: add `match`, or `nodes` and `edges`");
    clause.lets = read_lines(pool, yaml_get(map, "let"), "`let`", true);
    YamlEntries conditions = yaml_list(pool, yaml_get(map, "where"));
    EACH (condition, conditions) {
        Expr *expr = read_expression(pool, condition->value);
        PUSH(pool, clause.conditions, expr);
    }
    return clause;
}

static const char *read_about(Pool *pool, const Yaml *map) {
    const Yaml *about = yaml_get(map, "about");
    return about ? yaml_text(pool, about, "`about`") : "";
}

static Stage read_stage(Pool *pool, const Yaml *yaml) {
    const char *name = yaml ? yaml_text(pool, yaml, "`stage`") : stage_names[STAGE_FUSE];
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        if (same_text(name, stage_names[stage]))
            return stage;
    fail_at(pool, &yaml->place,
            "unknown stage '%s': the stages are tidy, fuse, polish, runtime, export and define", name);
}

static RuleTest read_test(Pool *pool, const Yaml *yaml) {
    if (yaml->kind != YAML_MAP || yaml->entries.count != 1)
        fail_at(pool, &yaml->place, "a test is `fires:` or `misses:`, and then the lines of a graph");
    yaml_allow_keys(pool, yaml, (const char *[]){"fires", "misses", NULL});
    RuleTest test = {yaml->place, .must_fire = yaml_get(yaml, "fires") != NULL};
    test.lines = read_lines(pool, yaml->entries.items[0].value, "a test's graph", true);
    if (test.lines.count == 0)
        fail_at(pool, &yaml->place, "the test has no graph");
    return test;
}

static Rule *read_rule(Pool *pool, const Yaml *map) {
    yaml_allow_keys(pool, map,
                    (const char *[]){"rule", "about", "stage", "priority", "match", "nodes", "edges", "where",
                                     "let", "replace", "tests", NULL});
    const Yaml *name = yaml_get(map, "rule"), *priority = yaml_get(map, "priority");
    Rule *rule = NEW(pool, Rule);
    *rule = (Rule){yaml_text(pool, name, "a rule's name"), read_about(pool, map), name->place};
    if (!*rule->name)
        fail_at(pool, &name->place, "the rule needs a name");
    rule->stage = read_stage(pool, yaml_get(map, "stage"));
    rule->priority = priority ? yaml_int(pool, priority, "`priority`") : 0;
    rule->clause = read_clause(pool, map, NULL);
    rule->replacements = read_lines(pool, yaml_get(map, "replace"), "`replace`", false);
    if (rule->replacements.count == 0)
        fail_at(pool, &name->place, "the rule '%s' has no `replace`", rule->name);
    YamlEntries tests = yaml_list(pool, yaml_get(map, "tests"));
    EACH (entry, tests) {
        RuleTest test = read_test(pool, entry->value);
        PUSH(pool, rule->tests, test);
    }
    return rule;
}

static Pattern *read_pattern(Pool *pool, const Yaml *map) {
    const Yaml *either = yaml_get(map, "either");
    yaml_allow_keys(pool, map,
                    either ? (const char *[]){"pattern", "about", "either", NULL}
                           : (const char *[]){"pattern", "about", "match", "where", "let", NULL});
    const Expr *head = read_expression(pool, yaml_get(map, "pattern"));
    if (head->kind != EXPR_CALL)
        fail_at(pool, &head->place,
                "a pattern is headed by a lower-case name and its parameters, like `scaled(x, factor)`");
    Pattern *pattern = NEW(pool, Pattern);
    *pattern = (Pattern){head->name, read_about(pool, map), head->place};
    EACH (parameter, head->operands) {
        if (parameter->expr->kind != EXPR_NAME || parameter->keyword)
            fail_at(pool, &parameter->expr->place, "a parameter is a plain name");
        PUSH(pool, pattern->parameters, parameter->expr->name);
    }
    YamlEntries alternatives = yaml_list(pool, either ? either : map);
    EACH (alternative, alternatives) {
        yaml_map(pool, alternative->value, "an alternative");
        if (either)
            yaml_allow_keys(pool, alternative->value, (const char *[]){"match", "where", "let", NULL});
        Clause clause = read_clause(pool, alternative->value, "it");
        PUSH(pool, pattern->alternatives, clause);
    }
    if (alternatives.count == 0)
        fail_at(pool, &head->place, "the pattern '%s' has no alternatives", pattern->name);
    return pattern;
}

typedef struct Declaration {
    Pool *pool;
    const char *text;
    const Signature *signature;
} Declaration;

static void parse_declaration(void *argument) {
    Declaration *declaration = argument;
    declaration->signature = signature_parse(declaration->pool, declaration->text);
}

static void read_custom_op(Pool *pool, const Yaml *map, RuleSet *set) {
    yaml_allow_keys(pool, map, (const char *[]){"op", "about", NULL});
    const Yaml *yaml = yaml_get(map, "op");
    Declaration declaration = {pool, yaml_text(pool, yaml, "an op's signature, in quotes,")};
    Error error;
    if (!tolerate(parse_declaration, &declaration, &error))
        fail_at(pool, &yaml->place, "%s", error.message);
    if (op_declare(set->ops, declaration.signature)->signature != declaration.signature)
        fail_at(pool, &yaml->place, "there is an op named %s already", declaration.signature->name);
    PUSH(pool, set->custom_ops, declaration.signature);
}

static void read_document(Pool *pool, const Yaml *map, RuleSet *set) {
    if (yaml_map(pool, map, "a rule").count == 0)
        return;
    if (yaml_get(map, "rule")) {
        Rule *rule = read_rule(pool, map);
        PUSH(pool, set->rules, rule);
    } else if (yaml_get(map, "pattern")) {
        Pattern *pattern = read_pattern(pool, map);
        PUSH(pool, set->patterns, pattern);
    } else if (yaml_get(map, "op")) {
        read_custom_op(pool, map, set);
    } else {
        const char *first = map->entries.items[0].key->place.scalar;
        fail_at(pool, &map->place, "a document needs one of the keys `rule`, `pattern` and `op`%s",
                did_you_mean(pool, first, (Names){(const char *[]){"rule", "pattern", "op"}, 3}));
    }
}

void read_rule_file(Pool *pool, const RuleFile *file, RuleSet *set) {
    const Yaml *documents = yaml_read(pool, file);
    EACH (document, documents->entries) {
        YamlEntries parts = yaml_list(pool, document->value);
        EACH (part, parts)
            read_document(pool, part->value, set);
    }
}
