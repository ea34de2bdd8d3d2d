#include "base/pool.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, FIRST_BLOCK = 4096, HUGE_PAGE = 2 << 20, MOST_SPARE_ROOM = 64 << 20 };

// AddressSanitizer sees an overrun only where each object is a block of its own.
#ifdef __SANITIZE_ADDRESS__
enum { SHARE_BLOCKS = false };
#else
enum { SHARE_BLOCKS = true };
#endif

// Takes the first cache line of each block.
typedef struct Block {
    struct Block *next;
    size_t size;
} Block;

typedef struct Deferred {
    void (*release)(void *);
    void *resource;
    struct Deferred *next;
} Deferred;

struct Pool {
    char *free, *end; // what is left of the newest block
    size_t total;     // of the blocks in use
    Block *blocks, *spares;
    bool is_recycled; // its blocks then come in powers of two, so that few spares serve all sizes
    Deferred *deferred;
    Pool *children, *sibling, **link;
};

Pool *pool_new(Pool *parent) {
    Pool *pool = calloc(1, sizeof *pool);
    if (!pool)
        fail_out_of_memory();
    if (parent) {
        pool->sibling = parent->children;
        if (pool->sibling)
            pool->sibling->link = &pool->sibling;
        pool->link = &parent->children;
        parent->children = pool;
    }
    return pool;
}

// Lets go of all but the blocks, which become spares.
static void empty(Pool *pool) {
    for (Pool *child = pool->children, *next; child; child = next) {
        next = child->sibling;
        pool_free(child);
    }
    for (Deferred *deferred = pool->deferred; deferred; deferred = deferred->next)
        deferred->release(deferred->resource);
    for (Block *block = pool->blocks, *next; block; block = next) {
        next = block->next;
        block->next = pool->spares;
        pool->spares = block;
    }
    *pool = (Pool){.spares = pool->spares, .sibling = pool->sibling, .link = pool->link};
}

void pool_recycle(Pool *pool) {
    empty(pool);
    pool->is_recycled = true;
}

void pool_clear(Pool *pool) {
    empty(pool);
    for (Block *block = pool->spares, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    pool->spares = NULL;
}

void pool_free(Pool *pool) {
    if (!pool)
        return;
    pool_clear(pool);
    if (pool->link)
        *pool->link = pool->sibling;
    if (pool->sibling)
        pool->sibling->link = pool->link;
    free(pool);
}

// Large blocks ask for huge pages: they are filled with far fewer faults, and spread evenly over the cache.
static Block *new_block(size_t size) {
    bool is_huge = size >= HUGE_PAGE;
    void *memory = NULL;
    if (posix_memalign(&memory, is_huge ? HUGE_PAGE : CACHE_LINE, size))
        fail_out_of_memory();
    if (is_huge)
        madvise(memory, size - size % HUGE_PAGE, MADV_HUGEPAGE);
    Block *block = memory;
    block->size = size;
    return block;
}

// NULL if there is none of that size.
static Block *take_spare(Pool *pool, size_t size) {
    Block **link = &pool->spares;
    while (*link && (*link)->size != size)
        link = &(*link)->next;
    Block *block = *link;
    if (block)
        *link = block->next;
    return block;
}

// A block has as much room to spare as the pool has used. Room that is never touched takes no memory.
static size_t next_block_size(const Pool *pool, size_t bytes) {
    if (bytes > PTRDIFF_MAX / 2)
        fail_out_of_memory();
    size_t size = CACHE_LINE + bytes;
    if (!SHARE_BLOCKS && !pool->is_recycled)
        return size;
    if (SHARE_BLOCKS)
        size += pool->total < MOST_SPARE_ROOM ? pool->total : MOST_SPARE_ROOM;
    if (SHARE_BLOCKS && !pool->is_recycled && (size >= HUGE_PAGE / 2 || bytes >= HUGE_PAGE / 4))
        return size + (-size & (HUGE_PAGE - 1));
    size_t power = SHARE_BLOCKS ? FIRST_BLOCK : CACHE_LINE;
    while (power < size)
        power *= 2;
    return power;
}

static void add_block(Pool *pool, size_t bytes) {
    const size_t size = next_block_size(pool, bytes);
    Block *block = take_spare(pool, size);
    if (!block)
        block = new_block(size);
    block->next = pool->blocks;
    pool->blocks = block;
    pool->total += size;
    pool->free = (char *)block + CACHE_LINE;
    pool->end = SHARE_BLOCKS ? (char *)block + size : pool->free + bytes;
}

static inline void *take(Pool *pool, size_t bytes, size_t alignment) {
    size_t padding = -(uintptr_t)pool->free & (alignment - 1);
    size_t room = (size_t)(pool->end - pool->free);
    if (padding >= room || bytes > room - padding) {
        add_block(pool, bytes);
        padding = 0;
    }
    void *memory = pool->free + padding;
    pool->free += padding + bytes;
    return memory;
}

void pool_expect(Pool *pool, size_t bytes) {
    if (SHARE_BLOCKS && bytes >= HUGE_PAGE / 2 && bytes > (size_t)(pool->end - pool->free))
        add_block(pool, bytes);
}

void *pool_alloc(Pool *pool, size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes))
        fail_out_of_memory();
    return memset(take(pool, bytes, alignof(max_align_t)), 0, bytes);
}

void *pool_buffer(Pool *pool, size_t bytes) {
    return take(pool, bytes, CACHE_LINE);
}

void *pool_copy(Pool *pool, const void *data, size_t bytes) {
    void *copy = take(pool, bytes, alignof(max_align_t));
    return bytes ? memcpy(copy, data, bytes) : copy;
}

char *pool_string(Pool *pool, const char *text) {
    return pool_substring(pool, text, strlen(text));
}

char *pool_substring(Pool *pool, const char *text, size_t length) {
    char *copy = take(pool, length + 1, 1);
    if (length)
        memcpy(copy, text, length);
    copy[length] = 0;
    return copy;
}

char *pool_format(Pool *pool, const char *format, ...) {
    char usual[256];
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(usual, sizeof usual, format, arguments);
    va_end(arguments);
    if (length < sizeof usual)
        return pool_substring(pool, usual, length);
    char *text = take(pool, length < SIZE_MAX ? length + 1 : length, 1);
    va_start(arguments, format);
    vsnprintf(text, length + 1, format, arguments);
    va_end(arguments);
    return text;
}

typedef struct Deferral {
    Pool *pool;
    Deferred deferred;
} Deferral;

static void note_deferral(void *argument) {
    Deferral *deferral = argument;
    deferral->pool->deferred = pool_copy(deferral->pool, &deferral->deferred, sizeof(Deferred));
}

void pool_defer(Pool *pool, void (*release)(void *), void *resource) {
    Deferral deferral = {pool, {release, resource, pool->deferred}};
    Error error;
    if (!attempt(note_deferral, &deferral, &error)) {
        release(resource);
        fail_again(&error);
    }
}
