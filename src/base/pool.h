// Memory that is released all at once. A pool belongs to one thread at a time.
#pragma once

#include <stddef.h>

#include "base/error.h"

typedef struct Pool Pool;

// A pool goes with its parent (which may be NULL) at the latest, so a failure cannot leak a child.
Pool *pool_new(Pool *parent);
void pool_free(Pool *pool);
// Releases all that the pool holds, and keeps it ready for use.
void pool_clear(Pool *pool);
// As pool_clear(), but the memory stays for what comes next: work that the pool has seen before allocates
// nothing.
void pool_recycle(Pool *pool);

// Says that about so much is to come. If that is a lot, it then comes in huge pages from the start.
void pool_expect(Pool *pool, size_t bytes);
// Zeroed memory for `count` objects.
void *pool_alloc(Pool *pool, size_t count, size_t size);
// Memory for bulk data: not zeroed, and aligned to a cache line.
void *pool_buffer(Pool *pool, size_t bytes);
void *pool_copy(Pool *pool, const void *data, size_t bytes);

char *pool_string(Pool *pool, const char *text);
char *pool_substring(Pool *pool, const char *text, size_t length);
char *pool_format(Pool *pool, const char *format, ...) PRINTF_LIKE(2, 3);

// Has the pool call `release(resource)` when it goes, latest first. If that cannot be noted, calls it and
// fails.
void pool_defer(Pool *pool, void (*release)(void *), void *resource);

#define NEW(pool, Type) ((Type *)pool_alloc(pool, 1, sizeof(Type)))
#define NEW_ARRAY(pool, Type, count) ((Type *)pool_alloc(pool, (size_t)(count), sizeof(Type)))
