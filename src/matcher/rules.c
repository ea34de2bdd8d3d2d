// Gathers rule files into one set.
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/embedded.h"
#include "base/listing.h"
#include "io/file.h"
#include "io/format.h"
#include "matcher/read.h"

enum { MAX_RULE_FILE_BYTES = 4 << 20, SHIPPED_RULES_BYTES = 1 << 20 };

typedef struct Loader {
    Pool *pool;
    RuleSet *set;
    Map seen; // files and folders, so that links and repeated paths do no harm
    int file_count;
} Loader;

// Text that was copied from a web page has no-break spaces, which look like any other.
static Bytes with_plain_spaces(Pool *pool, Bytes content) {
    char *text = pool_alloc(pool, content.size + 1, 1);
    size_t size = 0;
    for (size_t i = 0; i < content.size; i++) {
        bool is_no_break = i + 1 < content.size && memcmp(content.data + i, "\xC2\xA0", 2) == 0;
        text[size++] = is_no_break ? ' ' : content.data[i];
        i += is_no_break;
    }
    return (Bytes){text, size};
}

// Nearly half of the shipped text is tests. Their lines are left empty, so that the others keep their
// numbers.
static Bytes without_tests(Pool *pool, Bytes content) {
    Text text = {.pool = pool, .data = pool_buffer(pool, content.size + 1), .capacity = content.size + 1};
    bool is_test = false;
    for (const char *line = content.data, *end; (end = strchr(line, '\n')); line = end + 1) {
        is_test = starts_with(line, "tests:") || (is_test && (*line == ' ' || line == end));
        text_add_bytes(&text, is_test ? end : line, is_test ? 1 : (size_t)(end + 1 - line));
    }
    return (Bytes){text_string(&text), text.length};
}

static void load_text(Loader *loader, RuleFile file) {
    if (file.content.size > MAX_RULE_FILE_BYTES)
        fail("%s: a rule file may have %d MiB at most", file.path, MAX_RULE_FILE_BYTES >> 20);
    if (!file.is_builtin) {
        file.path = pool_string(loader->pool, file.path);
        file.content = with_plain_spaces(loader->pool, without_mark(loader->pool, file.content, file.path));
        if (file.content.size == 0)
            fail("%s: the rule file is empty", file.path);
    }
    read_rule_file(loader->pool, pool_copy(loader->pool, &file, sizeof file), loader->set);
}

bool has_yaml_name(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && (!strcasecmp(dot, ".yaml") || !strcasecmp(dot, ".yml"));
}

static void load_path(Loader *loader, const char *path, bool was_named) {
    struct stat status;
    bool is_wanted = was_named || has_yaml_name(path);
    if (stat(path, &status) != 0) {
        if (is_wanted)
            fail("%s: %s", path, strerror(errno));
        return;
    }
    if (!is_wanted && !S_ISDIR(status.st_mode))
        return;
    const char *identity =
        pool_format(loader->pool, "%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    if (map_get(&loader->seen, identity)) {
        loader->file_count++;
        return;
    }
    map_put(loader->pool, &loader->seen, identity, loader);
    if (S_ISDIR(status.st_mode)) {
        Names inside = list_folder(loader->pool, path);
        EACH (inner, inside)
            load_path(loader, *inner, false);
        return;
    }
    loader->file_count++;
    load_text(loader, (RuleFile){path, file_read(loader->pool, path, MAX_RULE_FILE_BYTES)});
}

// Gives whether the shipped rules are wanted.
static bool load_users_rules(Loader *loader, const RuleSources *sources) {
    bool wants_builtin = sources->paths.count == 0 && sources->texts.count == 0;
    EACH (path, sources->paths) {
        loader->file_count = 0;
        if (same_text(*path, "builtin")) {
            wants_builtin = true;
            continue;
        }
        load_path(loader, *path, true);
        if (loader->file_count == 0)
            fail("%s: the folder holds no rule files, whose names end in .yaml or .yml", *path);
    }
    EACH (text, sources->texts)
        load_text(loader, *text);
    return wants_builtin;
}

static void refuse_twice(Pool *pool, Map *places, const char *what, const char *name, const Place *place) {
    const Place *first = map_get(places, name);
    if (first) {
        bool users_first = place->file->is_builtin && !first->file->is_builtin;
        const Place *other = users_first ? place : first;
        fail_at(pool, users_first ? first : place, "there is a %s%s named '%s' already, at %s",
                other->file->is_builtin ? "shipped " : "", what, name, place_name(pool, other));
    }
    map_put(pool, places, name, (void *)place);
}

static bool is_listed(Names names, const char *name) {
    EACH (listed, names)
        if (same_text(*listed, name))
            return true;
    return false;
}

// A user's rule may take the name of a shipped one that is disabled or not asked for.
static void choose_rules(Pool *pool, RuleSet *set, Names disabled, bool wants_builtin) {
    EACH (name, disabled)
        rule_named(pool, set, *name);
    Map places = {0}, shipped = {0};
    EACH (rule, set->rules)
        if ((*rule)->place.file->is_builtin && wants_builtin)
            map_put(pool, &shipped, (*rule)->name, *rule);
    int kept = 0;
    EACH (entry, set->rules) {
        Rule *rule = *entry;
        bool is_builtin = rule->place.file->is_builtin;
        if (is_listed(disabled, rule->name) && (is_builtin || !map_get(&shipped, rule->name)))
            continue;
        if (is_builtin && !wants_builtin && (rule->stage < STAGE_EXPORT || map_get(&places, rule->name)))
            continue;
        refuse_twice(pool, &places, "rule", rule->name, &rule->place);
        rule->index = kept;
        set->rules.items[kept++] = rule;
    }
    set->rules.count = kept;
}

static int by_turn(const void *first, const void *second) {
    const Rule *a = *(Rule *const *)first, *b = *(Rule *const *)second;
    if (a->stage != b->stage)
        return (int)a->stage - (int)b->stage;
    return a->priority != b->priority ? b->priority - a->priority : a->index - b->index;
}

const RuleSet *rules_load(Pool *pool, const RuleSources *sources) {
    RuleSet *set = NEW(pool, RuleSet);
    pool_expect(pool, SHIPPED_RULES_BYTES);
    set->ops = op_table_new(pool, sources->ops);
    EACH (action, sources->actions)
        PUSH(pool, set->actions, *action);
    Loader loader = {pool, set};
    bool wants_builtin = load_users_rules(&loader, sources);
    for (const EmbeddedFile *file = embedded_rules; file->path; file++) {
        const Bytes whole = {file->text, file->size};
        load_text(&loader,
                  (RuleFile){file->path, sources->wants_builtin_tests ? whole : without_tests(pool, whole),
                             .is_builtin = true});
    }
    choose_rules(pool, set, sources->disabled, wants_builtin);

    Map places[2] = {0};
    EACH (entry, set->patterns) {
        Pattern *pattern = *entry;
        pattern->index = (int)(entry - set->patterns.items);
        refuse_twice(pool, &places[pattern->place.file->is_builtin], "pattern", pattern->name,
                     &pattern->place);
        compile_pattern(pool, set, pattern);
        EACH (clause, pattern->alternatives)
            check_sense(pool, set, clause, (Lines){0});
    }
    EACH (rule, set->rules) {
        compile_rule(pool, set, *rule);
        check_sense(pool, set, &(*rule)->clause, (*rule)->replacements);
    }
    make_sieves(set);
    if (set->rules.count)
        qsort((void *)set->rules.items, (size_t)set->rules.count, sizeof(Rule *), by_turn);
    for (int i = 0; i < set->rules.count; i++)
        set->rules.items[i]->index = i;
    return set;
}

const Rule *rule_named(Pool *pool, const RuleSet *set, const char *name) {
    Names names = {0};
    EACH (rule, set->rules) {
        if (same_text((*rule)->name, name))
            return *rule;
        PUSH(pool, names, (*rule)->name);
    }
    fail("there is no rule named '%s'%s", name, did_you_mean(pool, name, names));
}
