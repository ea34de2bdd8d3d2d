#include "base/map.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#define HASH_FUNCTION(key, size, hash) ((hash) = (unsigned)XXH3_64bits(key, size))
#define uthash_malloc(size) pool_alloc(pool, 1, size)
#define uthash_free(memory, size)
#define uthash_fatal(message) fail_out_of_memory()
#include <uthash.h>

// Short chains cost some memory, and save a cache miss for each entry that a search would pass.
#undef HASH_BKT_CAPACITY_THRESH
#define HASH_BKT_CAPACITY_THRESH 6U

typedef struct MapEntry {
    void *value;
    UT_hash_handle hh;
} MapEntry;

static MapEntry *find(const Map *map, const void *key, size_t size) {
    MapEntry *entry;
    HASH_FIND(hh, map->entries, key, size, entry);
    return entry;
}

void *map_get_bytes(const Map *map, const void *key, size_t size) {
    MapEntry *entry = find(map, key, size);
    return entry ? entry->value : NULL;
}

void **map_place(Pool *pool, Map *map, const void *key, size_t size) {
    MapEntry *entry;
    unsigned hash;
    HASH_VALUE(key, size, hash);
    HASH_FIND_BYHASHVALUE(hh, map->entries, key, size, hash, entry);
    if (!entry) {
        entry = NEW(pool, MapEntry);
        HASH_ADD_KEYPTR_BYHASHVALUE(hh, map->entries, key, size, hash, entry);
    }
    return &entry->value;
}

void map_reserve(Pool *pool, Map *map, size_t count) {
    while (map->entries && map->entries->hh.tbl->num_buckets < count)
        HASH_EXPAND_BUCKETS(hh, map->entries->hh.tbl, unused);
}

void map_put_bytes(Pool *pool, Map *map, const void *key, size_t size, void *value) {
    *map_place(pool, map, key, size) = value;
}

void *map_get(const Map *map, const char *key) {
    return map_get_bytes(map, key, strlen(key));
}

void map_put(Pool *pool, Map *map, const char *key, void *value) {
    map_put_bytes(pool, map, key, strlen(key), value);
}
