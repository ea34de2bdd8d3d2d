// Growing arrays in a Pool. A zeroed list is empty.
#pragma once

#include "base/pool.h"

#define LIST(Type)                                                                                           \
    struct {                                                                                                 \
        Type *items;                                                                                         \
        int count, capacity;                                                                                 \
    }

#define PUSH(pool, list, ...)                                                                                \
    ((list).items = list_reserve(pool, (list).items, (list).count, &(list).capacity, sizeof *(list).items),  \
     (list).items[(list).count] = (__VA_ARGS__), (void)(list).count++)

#define POP(list) ((list).items[--(list).count])

// `item` points at each element in turn. The list must not grow meanwhile.
#define EACH(item, list)                                                                                     \
    for (__typeof__(*(list).items) *item = (list).items; item && item < (list).items + (list).count; item++)

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

typedef LIST(const char *) Names;

void *list_grow(Pool *pool, const void *items, int count, int *capacity, size_t item_size);

// Gives the items, moved if need be so that one more fits.
static inline void *list_reserve(Pool *pool, void *items, int count, int *capacity, size_t item_size) {
    return count < *capacity ? items : list_grow(pool, items, count, capacity, item_size);
}
