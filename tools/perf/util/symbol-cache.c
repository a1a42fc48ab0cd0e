// SPDX-License-Identifier: GPL-2.0
#include "symbol-cache.h"

#include <stdatomic.h>

#include "addr-cache.h"
#include "dso.h"
#include "jit/dso-jit.h"
#include "machine.h"
#include "map.h"
#include "maps.h"
#include "srcline.h"
#include "thread.h"

struct resolved {
	struct symbol *sym;
	struct inline_node *inlines;
	bool has_inlines;
};

static const struct addr_cache_type cache_type = {
	.name = "symbols",
	.bits = 15,
	.value_size = sizeof(struct resolved),
};

/*
 * Symbols come and go where no machine is at hand. So this count of flushes is
 * part of each key, which leaves the older entries of all machines unreachable.
 */
static atomic_uint epoch;
/* Whether an entry is of this epoch. Loading a dso then flushes once, not for each symbol. */
static atomic_bool in_use;

void symbol_cache__flush(void)
{
	if (in_use) {
		in_use = false;
		epoch++;
	}
}

/* Returns the entry for @addr, or @spare if it cannot be cached. */
static struct resolved *resolve(struct thread *thread, struct map *map, u64 addr,
				struct resolved *spare)
{
	struct addr_cache *cache = &maps__machine(thread__maps(thread))->symbol_cache;
	/* Only compared: freeing a dso flushes the cache. */
	const void *dso = RC_CHK_ACCESS(map__dso(map));
	struct addr_key key = {
		.space = (uintptr_t)dso,
		.addr = addr,
		.extra = epoch,
	};
	struct resolved *cached = addr_cache__find(cache, &cache_type, key);

	if (cached)
		return cached;

	/* This may load the dso's symbols, and so start a new epoch. */
	*spare = (struct resolved){ .sym = map__find_symbol(map, addr) };
	if (!in_use)
		in_use = true;
	key.extra = epoch;
	return addr_cache__store(cache, &cache_type, key, spare) ?: spare;
}

struct symbol *symbol_cache__find(struct thread *thread, struct map *map, u64 addr)
{
	struct resolved spare;
	struct symbol *sym = resolve(thread, map, addr, &spare)->sym;

	sym = machine__past_jit_symbol(maps__machine(thread__maps(thread)), map, addr) ?: sym;
	return sym;
}

static struct inline_node *find_inlines(struct map *map, u64 addr, struct symbol *sym)
{
	struct dso *dso = map__dso(map);
	struct inline_node *node;

	addr = map__rip_2objdump(map, addr);
	node = inlines__tree_find(dso__inlined_nodes(dso), addr);
	if (!node) {
		node = dso__parse_addr_inlines(dso, addr, sym);
		if (node)
			inlines__tree_insert(dso__inlined_nodes(dso), node);
	}
	return node;
}

struct inline_node *symbol_cache__inlines(struct thread *thread, struct map *map, u64 addr,
					  struct symbol *sym)
{
	struct resolved spare, *resolved = resolve(thread, map, addr, &spare);

	if (!resolved->has_inlines) {
		resolved->inlines = find_inlines(map, addr, sym);
		resolved->has_inlines = true;
	}
	return resolved->inlines;
}
