// Shares work among OpenMP's threads. Who does what is settled ahead, so results never depend on timing,
// and each thread finds its own weights in its own cache on the next run.
#pragma once

#include <stdatomic.h>
#include <stddef.h>

#include "kernels/staffing.h"

enum { CACHE_LINE = 64, LINE_FLOATS = CACHE_LINE / sizeof(float) };

typedef struct Range {
    ptrdiff_t first, end;
} Range;

static inline ptrdiff_t least(ptrdiff_t a, ptrdiff_t b) {
    return a < b ? a : b;
}

static inline ptrdiff_t most(ptrdiff_t a, ptrdiff_t b) {
    return a > b ? a : b;
}

static inline ptrdiff_t divide_up(ptrdiff_t count, ptrdiff_t unit) {
    return (count + unit - 1) / unit;
}

static inline ptrdiff_t round_up(ptrdiff_t count, ptrdiff_t unit) {
    return divide_up(count, unit) * unit;
}

static inline ptrdiff_t range_size(Range range) {
    return range.end - range.first;
}

// One of `parts` nearly equal pieces of the numbers below `count`.
static inline Range range_part(ptrdiff_t count, ptrdiff_t part, ptrdiff_t parts) {
    return (Range){count * part / parts, count * (part + 1) / parts};
}

// Lays a buffer of `floats` behind the `*total` that are taken, on a cache line of its own. Gives its offset.
static inline ptrdiff_t reserve_floats(ptrdiff_t *total, ptrdiff_t floats) {
    ptrdiff_t offset = round_up(*total, LINE_FLOATS);
    *total = offset + round_up(floats, LINE_FLOATS);
    return offset;
}

// Leaves room after a buffer that one thread writes, or the processor would read ahead into the next
// thread's.
static inline void reserve_gap(ptrdiff_t *total) {
    reserve_floats(total, 33 * LINE_FLOATS);
}

// As reserve_floats(), for pointers or indices, which take the room of two floats each.
static inline ptrdiff_t reserve_words(ptrdiff_t *total, ptrdiff_t words) {
    return reserve_floats(total, 2 * words);
}

// Starts fetching memory that another core wrote, or that lies far away.
static inline void prefetch_floats(const float *first, ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i += LINE_FLOATS)
        __builtin_prefetch(first + i);
}

// Starts taking back memory that another core has read, so that writing it will not wait.
static inline void reclaim_floats(float *first, ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i += LINE_FLOATS) {
#ifdef __x86_64__
        __asm__ volatile("prefetchw %0" : : "m"(first[i]));
#else
        __builtin_prefetch(first + i, 1);
#endif
    }
}

// How many floats fit the largest cache that a core has to itself.
ptrdiff_t cache_floats(void);

// How many of `threads` repay the cost of starting them, for so many multiplications of whole vectors.
int threads_worth(double vector_operations, int threads);

// Runs `work` on this thread, with helpers standing by for the calls below, which then start far sooner.
// `work` must return, not fail.
void parallel_session(Staffing *staffing, void (*work)(void *), void *argument);

// Calls `task` with each index below `count`, each on its own thread if that many are free.
void parallel_for(int count, void (*task)(const void *context, int index), const void *context);

// As parallel_for, for tasks that wait for one another. Either each call gets one index and all run at once,
// or a single call gets them all.
void parallel_team(int count, void (*tasks)(const void *context, Range indices), const void *context);

// How far a thread has come, for others to wait on. What it wrote before a post is seen after the wait.
typedef struct Progress {
    _Alignas(CACHE_LINE) atomic_ptrdiff_t count;
    char apart[3 * CACHE_LINE]; // neighbouring lines are fetched together
} Progress;

static inline void progress_post(Progress *progress, ptrdiff_t count) {
    atomic_store_explicit(&progress->count, count, memory_order_release);
}

void progress_wait(const Progress *progress, ptrdiff_t count);
