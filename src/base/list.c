#include "base/list.h"

#include <limits.h>
#include <string.h>

void *list_grow(Pool *pool, const void *items, int count, int *capacity, size_t item_size) {
    if (count > INT_MAX / 2)
        fail_out_of_memory();
    int larger = count < 2 ? 4 : 2 * count;
    void *moved = pool_alloc(pool, (size_t)larger, item_size);
    if (count)
        memcpy(moved, items, (size_t)count * item_size);
    *capacity = larger;
    return moved;
}
