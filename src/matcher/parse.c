// Text to expressions, one function for each production.
#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <stdlib.h>

#include "matcher/syntax.h"

enum { MAX_NESTING = 100 };

typedef struct Parser {
    Pool *pool;
    Place place; // `offset` is the next character
    int depth;
} Parser;

// Loosest first. Within a level, longer spellings come before their prefixes.
enum { LEVEL_OR, LEVEL_AND, LEVEL_NOT, LEVEL_COMPARISON, LEVEL_SUM, LEVEL_PRODUCT, LEVEL_UNARY };

static const struct {
    const char *spelling;
    int level;
} operators[] = {
    [OPERATOR_OR] = {"or", LEVEL_OR},
    [OPERATOR_AND] = {"and", LEVEL_AND},
    [OPERATOR_EQUAL] = {"==", LEVEL_COMPARISON},
    [OPERATOR_UNEQUAL] = {"!=", LEVEL_COMPARISON},
    [OPERATOR_FITS] = {"=~", LEVEL_COMPARISON},
    [OPERATOR_AT_MOST] = {"<=", LEVEL_COMPARISON},
    [OPERATOR_AT_LEAST] = {">=", LEVEL_COMPARISON},
    [OPERATOR_LESS] = {"<", LEVEL_COMPARISON},
    [OPERATOR_GREATER] = {">", LEVEL_COMPARISON},
    [OPERATOR_IN] = {"in", LEVEL_COMPARISON},
    [OPERATOR_ADD] = {"+", LEVEL_SUM},
    [OPERATOR_SUBTRACT] = {"-", LEVEL_SUM},
    [OPERATOR_MULTIPLY] = {"*", LEVEL_PRODUCT},
    [OPERATOR_FLOOR_DIVIDE] = {"//", LEVEL_PRODUCT},
    [OPERATOR_DIVIDE] = {"/", LEVEL_PRODUCT},
    [OPERATOR_MODULO] = {"%", LEVEL_PRODUCT},
};

Expr *expr_new(Pool *pool, ExprKind kind, const Place *place) {
    Expr *expr = NEW(pool, Expr);
    *expr = (Expr){.kind = kind,
                   .place = *place,
                   .length = place->scalar ? (int)strlen(place->scalar + place->offset) : 0};
    return expr;
}

void expr_add(Pool *pool, Expr *expr, Expr *added) {
    int position = 0;
    EACH (other, expr->operands)
        position += !other->keyword;
    PUSH(pool, expr->operands, (Operand){added, .position = position});
}

const char *expr_text(Pool *pool, const Expr *expr) {
    return expr->place.scalar
               ? pool_substring(pool, expr->place.scalar + expr->place.offset, (size_t)expr->length)
               : "";
}

// ---- Tokens

static bool is_word_character(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

static const char *next(Parser *parser) {
    while (isspace((unsigned char)parser->place.scalar[parser->place.offset]))
        parser->place.offset++;
    return parser->place.scalar + parser->place.offset;
}

static bool accept(Parser *parser, const char *token) {
    const char *at = next(parser);
    if (*at != *token || !starts_with(at, token) ||
        (is_word_character(*token) && is_word_character(at[strlen(token)])))
        return false;
    parser->place.offset += (int)strlen(token);
    return true;
}

static _Noreturn void expected(Parser *parser, const char *what) {
    if (!*next(parser))
        fail_at(parser->pool, &parser->place, "expected %s, but the expression ends here", what);
    if (strchr("&|!", *next(parser)))
        fail_at(parser->pool, &parser->place, "expected %s; conditions are joined by `and`, `or` and `not`",
                what);
    fail_at(parser->pool, &parser->place, "expected %s", what);
}

static const char *take(Parser *parser, size_t length) {
    const char *text = pool_substring(parser->pool, parser->place.scalar + parser->place.offset, length);
    parser->place.offset += (int)length;
    return text;
}

static size_t word_length(const char *text) {
    size_t length = 0;
    while (is_word_character(text[length]))
        length++;
    return length;
}

static const char *word(Parser *parser) {
    if (!word_length(next(parser)))
        expected(parser, "a name");
    return take(parser, word_length(next(parser)));
}

// The text up to the next of the same delimiter. Backslashes are kept, for the sake of regular expressions.
static const char *delimited(Parser *parser) {
    const char *start = next(parser), *end = start + 1;
    while (*end && *end != *start)
        end += *end == '\\' && end[1] ? 2 : 1;
    if (!*end)
        fail_at(parser->pool, &parser->place, "this %c is never closed", *start);
    parser->place.offset += (int)(end - start) + 1;
    return pool_substring(parser->pool, start + 1, (size_t)(end - start - 1));
}

static Expr *begin(Parser *parser, ExprKind kind) {
    next(parser);
    return expr_new(parser->pool, kind, &parser->place);
}

static Expr *end(const Parser *parser, Expr *expr) {
    expr->length = parser->place.offset - expr->place.offset;
    while (expr->length && isspace((unsigned char)expr->place.scalar[expr->place.offset + expr->length - 1]))
        expr->length--;
    return expr;
}

static void descend(Parser *parser) {
    if (++parser->depth > MAX_NESTING)
        fail_at(parser->pool, &parser->place, "the expression nests more than %d deep", MAX_NESTING);
}

// Starts an expression whose first operand has been read.
static Expr *around(Parser *parser, ExprKind kind, Expr *first) {
    descend(parser);
    Expr *expr = expr_new(parser->pool, kind, &first->place);
    expr_add(parser->pool, expr, first);
    return expr;
}

// ---- Productions

static Expr *expression(Parser *parser);

// A program that embeds this one may have set a locale with a decimal comma.
static double read_decimal(const char *text, char **end) {
    locale_t plain = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0);
    if (!plain)
        fail_out_of_memory();
    double number = strtod_l(text, end, plain);
    freelocale(plain);
    return number;
}

static Expr *number(Parser *parser) {
    Expr *expr = begin(parser, EXPR_LITERAL);
    const char *start = next(parser);
    char *stop;
    errno = 0;
    expr->literal = datum_int(strtoll(start, &stop, 10));
    if (errno || (*stop && strchr(".eE", *stop) && !starts_with(stop, "...")))
        expr->literal = datum_float(read_decimal(start, &stop));
    parser->place.offset += (int)(stop - start);
    return end(parser, expr);
}

// argument := "..." | "**" | [name "="] expression ["..."]
static void argument(Parser *parser, Expr *call) {
    if (call->kind == EXPR_OP && accept(parser, "...")) {
        call->has_more_inputs = true;
        return;
    }
    if (call->kind == EXPR_OP && accept(parser, "**")) {
        call->has_more_attrs = true;
        return;
    }
    const char *after = next(parser) + word_length(next(parser));
    after += strspn(after, " ");
    const char *keyword = NULL;
    if (call->kind != EXPR_LIST && after[0] == '=' && after[1] != '=' && after[1] != '~') {
        keyword = word(parser);
        accept(parser, "=");
    }
    expr_add(parser->pool, call, expression(parser));
    Operand *added = &call->operands.items[call->operands.count - 1];
    added->keyword = keyword;
    added->is_spread = !keyword && call->kind != EXPR_CALL && accept(parser, "...");
}

// arguments := [argument {"," argument} [","]] close
static Expr *arguments(Parser *parser, Expr *call, const char *close) {
    while (!accept(parser, close)) {
        argument(parser, call);
        if (!accept(parser, ",") && !starts_with(next(parser), close))
            expected(parser, pool_format(parser->pool, "',' or '%s'", close));
    }
    return end(parser, call);
}

// op := (name {"|" name} | "/" regex "/" | "_") "(" arguments
static Expr *op(Parser *parser) {
    Expr *expr = begin(parser, EXPR_OP);
    if (*next(parser) == '/')
        expr->regex = regex_compile(parser->pool, &expr->place, delimited(parser), true);
    else if (!accept(parser, "_"))
        do {
            const char *name = word(parser);
            PUSH(parser->pool, expr->ops, name);
        } while (accept(parser, "|"));
    if (!accept(parser, "("))
        expected(parser, "'(' after an op");
    return arguments(parser, expr, ")");
}

// named := "true" | "false" | "none" | "_" | name | name "(" arguments | op
static Expr *named(Parser *parser) {
    const char *start = next(parser), *after = start + word_length(start);
    after += strspn(after, " ");
    if (*after == '|' || (*after == '(' && !islower((unsigned char)*start)))
        return op(parser);
    Expr *expr = begin(parser, EXPR_LITERAL);
    const char *name = word(parser);
    if (accept(parser, "(")) {
        expr->kind = EXPR_CALL;
        expr->name = name;
        return arguments(parser, expr, ")");
    }
    if (!strcasecmp(name, "true") || !strcasecmp(name, "false")) {
        expr->literal = datum_bool(tolower(*name) == 't');
    } else if (same_text(name, "none")) {
        expr->literal = NONE_DATUM;
    } else {
        expr->kind = same_text(name, "_") ? EXPR_ANY : EXPR_NAME;
        expr->name = name;
    }
    return end(parser, expr);
}

// primary := number | string | "(" expression ")" | "[" arguments | op | named
static Expr *primary(Parser *parser) {
    const char *at = next(parser);
    if (isdigit((unsigned char)*at) || (*at == '.' && isdigit((unsigned char)at[1])))
        return number(parser);
    if (is_word_character(*at))
        return named(parser);
    if (*at == '/')
        return op(parser);
    Expr *expr = begin(parser, *at == '[' ? EXPR_LIST : EXPR_LITERAL);
    if (*at == '"' || *at == '\'') {
        expr->literal = datum_string(delimited(parser));
        return end(parser, expr);
    }
    if (accept(parser, "["))
        return arguments(parser, expr, "]");
    if (!accept(parser, "("))
        expected(parser, "a name, a number, a string or an op");
    Expr *inner = expression(parser);
    if (!accept(parser, ")"))
        expected(parser, "')'");
    return inner;
}

// postfix := primary {":" primary | "[" expression "]"}
static Expr *postfix(Parser *parser) {
    Expr *expr = primary(parser);
    while (*next(parser) == ':' || *next(parser) == '[') {
        bool is_index = *take(parser, 1) == '[';
        expr = around(parser, is_index ? EXPR_INDEX : EXPR_OUTPUT, expr);
        expr_add(parser->pool, expr, is_index ? expression(parser) : primary(parser));
        if (is_index && !accept(parser, "]"))
            expected(parser, "']'");
        end(parser, expr);
    }
    return expr;
}

static Expr *at_level(Parser *parser, int level);

// negation := "not" negation | comparison        unary := "-" unary | postfix
static Expr *prefixed(Parser *parser, int level) {
    next(parser);
    Place start = parser->place;
    if (!accept(parser, level == LEVEL_NOT ? "not" : "-"))
        return level == LEVEL_NOT ? at_level(parser, level + 1) : postfix(parser);
    descend(parser);
    Expr *expr = expr_new(parser->pool, level == LEVEL_NOT ? EXPR_NOT : EXPR_NEGATE, &start);
    Expr *inner = prefixed(parser, level);
    if (expr->kind == EXPR_NEGATE && inner->kind == EXPR_LITERAL && datum_is_number(inner->literal)) {
        Datum size = inner->literal;
        expr->kind = EXPR_LITERAL;
        expr->literal = size.kind == DATUM_INT ? datum_int(-size.integer) : datum_float(-size.number);
    } else {
        expr_add(parser->pool, expr, inner);
    }
    return end(parser, expr);
}

// Gives -1 if none of that level is next.
static int accept_operator(Parser *parser, int level) {
    const char first = *next(parser);
    if (first == ',' || first == ')' || first == ']' || first == 0)
        return -1;
    for (int i = 0; i < COUNT_OF(operators); i++)
        if (operators[i].level == level && *operators[i].spelling == first &&
            accept(parser, operators[i].spelling))
            return i;
    return -1;
}

// level := tighter {operator tighter}
static Expr *at_level(Parser *parser, int level) {
    if (level == LEVEL_NOT || level == LEVEL_UNARY)
        return prefixed(parser, level);
    Expr *expr = at_level(parser, level + 1);
    for (int found, count = 0; (found = accept_operator(parser, level)) >= 0;) {
        if (level == LEVEL_COMPARISON && count++)
            fail_at(parser->pool, &expr->place, "comparisons do not chain: write `a < b and b < c`");
        expr = around(parser, EXPR_BINARY, expr);
        expr->operation = (Operator)found;
        expr_add(parser->pool, expr, at_level(parser, level + 1));
        end(parser, expr);
    }
    return expr;
}

// expression := level ["if" level "else" expression]
static Expr *expression(Parser *parser) {
    int depth = parser->depth;
    descend(parser);
    Expr *expr = at_level(parser, LEVEL_OR);
    if (accept(parser, "if")) {
        expr = around(parser, EXPR_CHOICE, expr);
        expr_add(parser->pool, expr, at_level(parser, LEVEL_OR));
        if (!accept(parser, "else"))
            expected(parser, "'else'");
        expr_add(parser->pool, expr, expression(parser));
        end(parser, expr);
    }
    parser->depth = depth;
    return expr;
}

Expr *parse_expression(Pool *pool, const Place *place) {
    Parser parser = {pool, *place};
    Expr *expr = expression(&parser);
    if (*next(&parser) == '=')
        fail_at(pool, &parser.place, "'=' only sets an attr; to compare, write '=='");
    if (*next(&parser) == ')' || *next(&parser) == ']')
        fail_at(pool, &parser.place, "this '%c' closes nothing", *next(&parser));
    if (*next(&parser))
        expected(&parser, "an operator or the end of the expression");
    return expr;
}
