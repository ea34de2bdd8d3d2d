// Hash tables in a Pool. A zeroed Map is empty. Keys are not copied, so they must outlive the map.
#pragma once

#include "base/pool.h"

typedef struct Map {
    struct MapEntry *entries;
} Map;

// Gives NULL for an absent key.
void *map_get(const Map *map, const char *key);
void *map_get_bytes(const Map *map, const void *key, size_t size);

// Adds the key or changes its value.
void map_put(Pool *pool, Map *map, const char *key, void *value);
void map_put_bytes(Pool *pool, Map *map, const void *key, size_t size, void *value);
// Where the key's value is kept. A key that is new gets NULL.
void **map_place(Pool *pool, Map *map, const void *key, size_t size);
// Spares a map that has its first key from being rebuilt as it grows to `count`.
void map_reserve(Pool *pool, Map *map, size_t count);
