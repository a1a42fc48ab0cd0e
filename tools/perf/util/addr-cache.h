/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ADDR_CACHE_H
#define __PERF_ADDR_CACHE_H

#include <stddef.h>
#include <linux/hash.h>
#include <linux/kernel.h>
#include <linux/types.h>

/**
 * DOC: Address caches
 *
 * Stacks repeat the same few addresses, so what was worked out about one is
 * kept in a table of fixed size. Each key has one slot, and pushes out whatever
 * was there. A cache must therefore hold only what can be worked out again.
 *
 * A cache is for one thread at a time.
 */

/**
 * struct addr_key - What a value is cached under.
 * @space: What gives @addr its meaning, such as a maps__code_id(). Never 0.
 * @addr: The address.
 * @extra: Whatever else the value depends on.
 */
struct addr_key {
	u64 space, addr, extra;
};

/**
 * struct addr_cache_type - The constant part of a cache.
 * @name: What the values are, in the plural, for the counters that -v shows.
 * @bits: There are 2 to the @bits slots.
 * @value_size: The size of a value, in bytes.
 * @exit: If set, releases a value that is pushed out.
 */
struct addr_cache_type {
	const char *name;
	unsigned int bits;
	size_t value_size;
	void (*exit)(void *value);
};

/**
 * struct addr_cache - A cache. All zeroes is an empty one.
 * @type: Its type, once it has @slots.
 * @slots: Each is a struct addr_key, followed by a value.
 * @hits: The number of times that addr_cache__find() found a value.
 * @misses: The number of times that it did not.
 */
struct addr_cache {
	const struct addr_cache_type *type;
	char *slots;
	u64 hits, misses;
};

static inline size_t addr_cache_type__slot_size(const struct addr_cache_type *type)
{
	return sizeof(struct addr_key) + PERF_ALIGN(type->value_size, sizeof(u64));
}

static inline struct addr_key *addr_cache__slot(const struct addr_cache *cache,
						const struct addr_cache_type *type,
						struct addr_key key)
{
	size_t i = hash_64(key.space + key.addr + key.extra * GOLDEN_RATIO_64, type->bits);

	return (struct addr_key *)(cache->slots + i * addr_cache_type__slot_size(type));
}

/* The value of @key, which is good until the next store, or NULL. */
static inline void *addr_cache__find(struct addr_cache *cache, const struct addr_cache_type *type,
				     struct addr_key key)
{
	struct addr_key *slot = cache->slots ? addr_cache__slot(cache, type, key) : NULL;

	if (slot && slot->addr == key.addr && slot->space == key.space &&
	    slot->extra == key.extra) {
		cache->hits++;
		return slot + 1;
	}
	cache->misses++;
	return NULL;
}

/* Copy @value into the cache. Returns the copy, or NULL if there is no memory. */
void *addr_cache__store(struct addr_cache *cache, const struct addr_cache_type *type,
			struct addr_key key, const void *value);

/* Empty the cache, and show its counters under -v. */
void addr_cache__exit(struct addr_cache *cache);

#endif /* __PERF_ADDR_CACHE_H */
