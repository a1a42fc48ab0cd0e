/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_U64_MAP_H
#define __PERF_U64_MAP_H

#include <linux/hash.h>
#include <linux/types.h>

/**
 * struct u64_map - A map from numbers to pointers, which only grows.
 * @slots: The table, with linear probing. A NULL value marks a free slot.
 * @nr: How many slots are in use.
 * @bits: There are 2 to the @bits slots; 0 in an empty map, which is all zeroes.
 *
 * Unwinding looks hundreds of thousands of cold keys up. Each costs one cache
 * miss here, where struct hashmap takes three and an allocation.
 */
struct u64_map {
	struct u64_map_slot {
		u64 key;
		void *value;
	} *slots;
	u32 nr, bits;
};

/*
 * One key for two numbers, or for a key and a number. Among a million such
 * keys, two are the same by chance once in about 40 million maps.
 */
static inline u64 u64_map__key(u64 first, u64 second)
{
	first *= GOLDEN_RATIO_64;
	first = (first ^ first >> 32) * GOLDEN_RATIO_64;
	return (first ^ first >> 32) + second;
}

static inline size_t u64_map__capacity(const struct u64_map *map)
{
	return map->bits ? (size_t)1 << map->bits : 0;
}

/* The first used slot from @slot on, or NULL. */
static inline struct u64_map_slot *u64_map__next(const struct u64_map *map,
						 struct u64_map_slot *slot)
{
	for (; slot && slot < map->slots + u64_map__capacity(map); slot++) {
		if (slot->value)
			return slot;
	}
	return NULL;
}

#define u64_map__for_each(map, slot) \
	for (slot = u64_map__next(map, (map)->slots); slot; slot = u64_map__next(map, slot + 1))

/* The slot that has @key, or the free one that would get it. The map has slots. */
static inline struct u64_map_slot *u64_map__slot(const struct u64_map *map, u64 key)
{
	size_t i = hash_64(key, map->bits);

	while (map->slots[i].value && map->slots[i].key != key)
		i = (i + 1) & (u64_map__capacity(map) - 1);
	return &map->slots[i];
}

static inline void *u64_map__find(const struct u64_map *map, u64 key)
{
	return map->bits ? u64_map__slot(map, key)->value : NULL;
}

static inline void u64_map__prefetch(const struct u64_map *map, u64 key)
{
	if (map->bits)
		__builtin_prefetch(&map->slots[hash_64(key, map->bits)]);
}

/* Add or replace. @value is not NULL. Returns 0 or -ENOMEM. */
int u64_map__set(struct u64_map *map, u64 key, void *value);

/* Add a value of @size zero bytes, under a @key that has none. Returns it, or NULL. */
void *u64_map__add_zeroed(struct u64_map *map, u64 key, size_t size);

/* Empty the map. The values are the caller's to free. */
void u64_map__exit(struct u64_map *map);

/* As u64_map__exit(), after free() on each value. */
void u64_map__free_all(struct u64_map *map);

#endif /* __PERF_U64_MAP_H */
