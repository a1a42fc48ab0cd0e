// SPDX-License-Identifier: GPL-2.0
#include "addr-cache.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "debug.h"
#include "huge-alloc.h"

static void release_slot(const struct addr_cache_type *type, struct addr_key *slot)
{
	if (type->exit && slot->space)
		type->exit(slot + 1);
}

void *addr_cache__store(struct addr_cache *cache, const struct addr_cache_type *type,
			struct addr_key key, const void *value)
{
	struct addr_key *slot;

	if (!cache->slots) {
		cache->slots = huge_zalloc(addr_cache_type__slot_size(type) << type->bits);
		if (!cache->slots)
			return NULL;
		cache->type = type;
	}

	slot = addr_cache__slot(cache, type, key);
	release_slot(type, slot);
	*slot = key;
	return memcpy(slot + 1, value, type->value_size);
}

void addr_cache__exit(struct addr_cache *cache)
{
	const struct addr_cache_type *type = cache->type;

	if (!cache->slots)
		return;

	pr_debug("Cache of %s: %" PRIu64 " hits, %" PRIu64 " misses\n", type->name, cache->hits,
		 cache->misses);

	for (size_t i = 0; type->exit && i < 1UL << type->bits; i++)
		release_slot(type, (void *)cache->slots + i * addr_cache_type__slot_size(type));
	free(cache->slots);
	memset(cache, 0, sizeof(*cache));
}
