// Building text for people to read.
#pragma once

#include <stdarg.h>
#include <string.h>

#include "base/list.h"

// Start with `Text text = {.pool = pool}`.
typedef struct Text {
    Pool *pool;
    char *data;
    size_t length, capacity;
} Text;

void text_add(Text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void text_add_list(Text *text, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
void text_add_bytes(Text *text, const void *bytes, size_t length);
// What has been added so far. Never NULL.
const char *text_string(const Text *text);

// Gives "; did you mean 'x'?" for the candidate nearest to `wrong`, or "" if none is near.
const char *did_you_mean(Pool *pool, const char *wrong, Names candidates);

// Most texts that are compared differ at once, which spares the call.
static inline bool same_text(const char *a, const char *b) {
    return a[0] == b[0] && (!a[0] || a[1] == b[1]) && strcmp(a, b) == 0;
}

static inline bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *text, const char *suffix);
