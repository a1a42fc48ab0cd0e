// SPDX-License-Identifier: GPL-2.0
#include "symbol-cache.h"

#include <stdatomic.h>

#include <linux/hash.h>

#include "dso.h"
#include "map.h"
#include "srcline.h"

#define CACHE_BITS 15

struct slot {
	/* Only compared: freeing a dso flushes the cache. */
	const void *dso;
	u64 addr;
	struct symbol *sym;
	struct inline_node *inlines;
	unsigned int epoch;
	bool has_inlines;
};

static struct slot slots[1 << CACHE_BITS];
static atomic_uint epoch;
/* Whether a slot is of this epoch. Loading a dso then flushes once, not for each symbol. */
static atomic_bool in_use;

void symbol_cache__flush(void)
{
	if (in_use) {
		in_use = false;
		epoch++;
	}
}

static struct slot *find_slot(struct map *map, u64 addr)
{
	const void *dso = RC_CHK_ACCESS(map__dso(map));
	struct slot *slot = &slots[hash_64(addr + (uintptr_t)dso, CACHE_BITS)];
	struct symbol *sym;

	if (slot->dso == dso && slot->addr == addr && slot->epoch == epoch)
		return slot;

	sym = map__find_symbol(map, addr);
	if (!in_use)
		in_use = true;
	*slot = (struct slot){ .dso = dso, .addr = addr, .sym = sym, .epoch = epoch };
	return slot;
}

struct symbol *symbol_cache__find(struct map *map, u64 addr)
{
	return find_slot(map, addr)->sym;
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

struct inline_node *symbol_cache__inlines(struct map *map, u64 addr, struct symbol *sym)
{
	struct slot *slot = find_slot(map, addr);

	if (!slot->has_inlines) {
		slot->inlines = find_inlines(map, addr, sym);
		slot->has_inlines = true;
	}
	return slot->inlines;
}
