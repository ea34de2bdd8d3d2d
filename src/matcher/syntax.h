// Expressions, as `match`, `where`, `let` and `replace` all write them, and where in a file each stands.
#pragma once

#include "matcher/action.h"

typedef struct RuleFile {
    const char *path;
    Bytes content;
    bool is_builtin;
} RuleFile;

// A YAML scalar's line and column, from 0, and a position in the text that it stands for.
typedef struct Place {
    const RuleFile *file;
    int line, column;
    const char *scalar;
    int offset;
} Place;

// "path:line:column", counted from 1.
const char *place_name(Pool *pool, const Place *place);
// The line of the file, and a caret under the place.
const char *place_excerpt(Pool *pool, const Place *place);
_Noreturn void fail_at(Pool *pool, const Place *place, const char *format, ...) PRINTF_LIKE(3, 4);

typedef enum ExprKind {
    EXPR_LITERAL, // a number, a string, true, false or none
    EXPR_ANY,     // _
    EXPR_NAME,
    EXPR_OUTPUT, // operand 0, output operand 1
    EXPR_LIST,
    EXPR_INDEX,
    EXPR_OP,   // Op(...), A|B(...), /pattern/(...) or _(...)
    EXPR_CALL, // of an action or a named pattern
    EXPR_NOT,
    EXPR_NEGATE,
    EXPR_BINARY,
    EXPR_CHOICE, // operand 0 if operand 1 else operand 2
} ExprKind;

typedef enum Operator {
    OPERATOR_OR,
    OPERATOR_AND,
    OPERATOR_EQUAL,
    OPERATOR_UNEQUAL,
    OPERATOR_FITS, // =~
    OPERATOR_AT_MOST,
    OPERATOR_AT_LEAST,
    OPERATOR_LESS,
    OPERATOR_GREATER,
    OPERATOR_IN,
    OPERATOR_ADD,
    OPERATOR_SUBTRACT,
    OPERATOR_MULTIPLY,
    OPERATOR_FLOOR_DIVIDE,
    OPERATOR_DIVIDE,
    OPERATOR_MODULO,
} Operator;

typedef struct Expr Expr;
typedef struct Pattern Pattern;
typedef struct Regex Regex;

enum { ANY_POSITION = -1 };

typedef struct Operand {
    Expr *expr;
    const char *keyword; // `keyword=expr`
    bool is_spread;      // `expr...`: a list that stands for any number of inputs
    int position;        // which input or parameter; ANY_POSITION for an edge that fits any input
} Operand;

// What a pattern can fit: a node of these ops, or whatever the arguments for these parameters fit.
typedef struct Sieve {
    OpSet ops;
    uint32_t parameters;
} Sieve;

// What the search reads at each step comes first. `sieve`, `slot`, `action`, `pattern` and `parameter_count`
// are set when the rule is compiled.
struct Expr {
    Sieve sieve;
    ExprKind kind;
    int slot;
    LIST(Operand) operands;
    const Action *action;
    const Pattern *pattern;
    int parameter_count; // the action's

    Operator operation;
    Datum literal;
    const char *name; // of an EXPR_NAME or EXPR_CALL
    Names ops;        // an EXPR_OP fits these; with none and no regex, it fits any
    const Regex *regex;
    bool has_more_inputs, has_more_attrs; // `...` and `**`

    int length; // of its text
    Place place;
};

static inline Expr *operand(const Expr *expr, int index) {
    return expr->operands.items[index].expr;
}

// Parses `place->scalar`.
Expr *parse_expression(Pool *pool, const Place *place);
Expr *expr_new(Pool *pool, ExprKind kind, const Place *place);
// Adds an operand at the next position.
void expr_add(Pool *pool, Expr *expr, Expr *added);
// As it was written.
const char *expr_text(Pool *pool, const Expr *expr);

// Whether an EXPR_OP names the op.
bool op_fits(const Expr *expr, const char *op);

// With `whole`, the pattern must fit all of a text, not just some part.
const Regex *regex_compile(Pool *pool, const Place *place, const char *pattern, bool whole);
bool regex_fits(const Regex *regex, const char *text);

// Whether this is the `next` of a Carry. It is built last, since it depends on the Carry itself.
static inline bool is_deferred_input(const Expr *op, const Operand *input) {
    return input->position == 1 && !input->keyword && same_text(op->ops.items[0], "Carry");
}
