// The options of all commands, and the parsing of a command line.
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

typedef enum ValueKind {
    NO_VALUE,
    ONE_STRING,
    COMMA_LIST,
    NAME_AND_FILE,
    NAME_AND_VALUE,
    ONE_OF,
    NUMBER
} ValueKind;

typedef struct OptionSpec {
    const char *name;
    ValueKind kind;
    const char *value; // as help shows it; for ONE_OF, the choices
    const char *about;
    int64_t least, most; // of a NUMBER
} OptionSpec;

// getopt_long gives an option's number plus this, to keep clear of letters.
enum { FIRST_CODE = 256 };

static const OptionSpec specs[OPTION_COUNT] = {
    [OPTION_INPUT] = {"input", NAME_AND_FILE, "NAME=FILE.npy", "feed this tensor, which may be an inner one"},
    [OPTION_OUTPUT] = {"output", NAME_AND_FILE, "NAME=FILE.npy", "write this tensor to a file"},
    [OPTION_RULES] = {"rules", ONE_STRING, "PATH",
                      "use this rule file or folder; `builtin` is the shipped set"},
    [OPTION_DISABLE] = {"disable", COMMA_LIST, "RULE", "leave this rule out"},
    [OPTION_NO_REWRITE] = {"no-rewrite", NO_VALUE, "", "run the graph op by op, as it stands"},
    [OPTION_INPUTS] = {"inputs", COMMA_LIST, "a,b", "the inputs; the graph is cut at an inner tensor"},
    [OPTION_OUTPUTS] = {"outputs", COMMA_LIST, "x,y", "the outputs; by default, what nothing reads"},
    [OPTION_SHAPE] = {"shape", NAME_AND_VALUE, "x=1,49,40",
                      "fix the free sizes of an input; ? leaves one free"},
    [OPTION_SET] = {"set", NAME_AND_VALUE, "x=VALUE", "turn an input into a constant"},
    [OPTION_SIGNATURE] = {"signature", ONE_STRING, "KEY", "which of a SavedModel's signatures to use"},
    [OPTION_TARGET] = {"target", ONE_OF, "tensorflow|stock|runtime|ready", "who is to read the output"},
    [OPTION_TRACE] = {"trace", NO_VALUE, "", "print each rewrite, numbered, to standard error"},
    [OPTION_STOP_AFTER] = {"stop-after", NUMBER, "N", "make only the first N rewrites", 0, INT32_MAX - 1},
    [OPTION_VERIFY] = {"verify", NO_VALUE, "",
                       "run the graph before and after, and write nothing if they differ"},
    [OPTION_BOXES] = {"boxes", NUMBER, "N", "fold scopes until about N boxes are left; 30 by default", 1,
                      5000},
    [OPTION_UPDATE] = {"update", NO_VALUE, "", "write each golden folder's want anew"},
    [OPTION_STRICT] = {"strict", NO_VALUE, "", "fail a rule that lacks a `fires` or a `misses` test"},
    [OPTION_THREADS] = {"threads", NUMBER, "N", "how many threads; by default, one for each CPU", 1, 256},
    [OPTION_MAX_STEPS] = {"max-steps", NUMBER, "N", "the most loop steps in a run; 10000000 by default", 1,
                          INT64_MAX},
    [OPTION_MAX_MEMORY] = {"max-memory", NUMBER, "MIB", "the most memory for a run; 4096 by default", 1,
                           INT32_MAX},
    [OPTION_RUNS] = {"runs", NUMBER, "N", "time N runs, rather than a second's worth", 1, 10000000},
    [OPTION_SEED] = {"seed", NUMBER, "N", "for the inputs that are made up", 0, INT64_MAX},
    [OPTION_PROFILE] = {"profile", NO_VALUE, "", "give the time of each node too"},
    [OPTION_JSON] = {"json", NO_VALUE, "", "print one JSON object"},
    [OPTION_QUIET] = {"quiet", NO_VALUE, "", "print no report and no progress"},
    [OPTION_HELP] = {"help", NO_VALUE, "", "show this help"},
    [OPTION_VERSION] = {"version", NO_VALUE, "", "show the version"},
};

const char *option_name(Option option) {
    return specs[option].name;
}

const char *option_value(const Arguments *arguments, Option option) {
    const Strings *values = &arguments->values[option];
    return values->count ? values->items[values->count - 1] : NULL;
}

void print_option_help(Option option) {
    enum { COLUMN = 24 };
    const OptionSpec *spec = &specs[option];
    int width = printf("  --%s%s%s", spec->name, *spec->value ? " " : "", spec->value);
    printf("%*s  %s\n", width < COLUMN ? COLUMN - width : 0, "", spec->about);
}

// ---- Values

static void append(Strings *strings, const char *item) {
    strings->items = allocated(realloc(strings->items, ((size_t)strings->count + 2) * sizeof item));
    strings->items[strings->count++] = item;
    strings->items[strings->count] = NULL;
}

static bool refuse(Option option, const char *value) {
    const OptionSpec *spec = &specs[option];
    if (spec->kind == NUMBER)
        print_error("--%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'", spec->name,
                    spec->least, spec->most, value);
    else
        print_error("--%s takes %s, not '%s'", spec->name, spec->value, value);
    return false;
}

static bool is_one_of(const char *value, const char *choices) {
    size_t length = strlen(value);
    for (const char *at = choices; *at; at += *at == '|') {
        size_t choice = strcspn(at, "|");
        if (choice == length && strncmp(at, value, length) == 0)
            return true;
        at += choice;
    }
    return false;
}

static bool take_number(Arguments *arguments, Option option, const char *value) {
    char *end = NULL;
    errno = 0;
    int64_t number = arguments->numbers[option] = strtoll(value, &end, 10);
    return (!errno && !*end && number >= specs[option].least && number <= specs[option].most) ||
           refuse(option, value);
}

static bool take_list(Arguments *arguments, Option option, char *value) {
    if (!value[strspn(value, ", ")])
        return refuse(option, value);
    char *rest = NULL;
    for (char *item = strtok_r(value, ", ", &rest); item; item = strtok_r(NULL, ", ", &rest))
        append(&arguments->values[option], item);
    return true;
}

static bool take_value(Arguments *arguments, Option option, char *value) {
    ValueKind kind = specs[option].kind;
    char *equals = strchr(value, '=');
    bool needs_name = kind == NAME_AND_FILE || kind == NAME_AND_VALUE;
    if (!*value || (needs_name && (!equals || equals == value)) || (kind == NAME_AND_FILE && !equals[1]) ||
        (kind == ONE_OF && !is_one_of(value, specs[option].value)))
        return refuse(option, value);
    if (kind == NUMBER)
        return take_number(arguments, option, value);
    if (kind == COMMA_LIST)
        return take_list(arguments, option, value);
    if (kind == NAME_AND_FILE) {
        *equals = 0;
        append(&arguments->files[option], equals + 1);
    }
    append(&arguments->values[option], value);
    return true;
}

// ---- The command line

static bool take_option(Arguments *arguments, int code, const char *word) {
    if (code == 'h' || code == 'q')
        code = FIRST_CODE + (code == 'h' ? OPTION_HELP : OPTION_QUIET);
    if (code >= FIRST_CODE) {
        Option option = (Option)(code - FIRST_CODE);
        arguments->has[option] = true;
        return specs[option].kind == NO_VALUE || take_value(arguments, option, optarg);
    }
    if (code == ':')
        print_error("%s needs a value", word);
    else if (optopt >= FIRST_CODE)
        print_error("--%s takes no value", specs[optopt - FIRST_CODE].name);
    else if (optopt)
        print_error("there is no option '-%c'", optopt);
    else
        print_error("there is no option '%s'", word);
    return false;
}

bool parse_arguments(Arguments *arguments, int argc, char **argv) {
    struct option options[OPTION_COUNT + 1] = {0};
    for (int i = 0; i < OPTION_COUNT; i++)
        options[i] = (struct option){
            specs[i].name, specs[i].kind == NO_VALUE ? no_argument : required_argument, NULL, FIRST_CODE + i};
    // The "-" has operands come in their place, with the code 1; the ":" leaves the messages to us.
    for (int code; (code = getopt_long(argc, argv, "-:hq", options, NULL)) != -1;) {
        if (code == 1)
            append(&arguments->operands, optarg);
        else if (!take_option(arguments, code, argv[optind - 1]))
            return false;
    }
    for (int i = optind; i < argc; i++)
        append(&arguments->operands, argv[i]);
    return true;
}

void free_arguments(Arguments *arguments) {
    free(arguments->operands.items);
    for (int i = 0; i < OPTION_COUNT; i++) {
        free(arguments->values[i].items);
        free(arguments->files[i].items);
    }
}
