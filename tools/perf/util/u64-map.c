// SPDX-License-Identifier: GPL-2.0
#include "u64-map.h"

#include <errno.h>
#include <stdlib.h>
#include <linux/log2.h>

#include "huge-alloc.h"

static int u64_map__grow(struct u64_map *map)
{
	struct u64_map bigger = { .nr = map->nr, .bits = map->bits ? map->bits + 1 : 6 };
	struct u64_map_slot *slot;

	/* A table that gets a huge page anyway may as well fill it. */
	if (u64_map__capacity(&bigger) * sizeof(*slot) == HUGE_ZALLOC_MIN)
		bigger.bits = ilog2(HUGE_PAGE_SIZE / sizeof(*slot));

	bigger.slots = huge_zalloc(u64_map__capacity(&bigger) * sizeof(*slot));
	if (!bigger.slots)
		return -ENOMEM;

	u64_map__for_each(map, slot)
		*u64_map__slot(&bigger, slot->key) = *slot;
	free(map->slots);
	*map = bigger;
	return 0;
}

int u64_map__set(struct u64_map *map, u64 key, void *value)
{
	struct u64_map_slot *slot;

	if (map->nr >= u64_map__capacity(map) / 4 * 3 && u64_map__grow(map))
		return -ENOMEM;

	slot = u64_map__slot(map, key);
	if (!slot->value)
		map->nr++;
	*slot = (struct u64_map_slot){ key, value };
	return 0;
}

void *u64_map__add_zeroed(struct u64_map *map, u64 key, size_t size)
{
	void *value = calloc(1, size);

	if (!value || u64_map__set(map, key, value)) {
		free(value);
		return NULL;
	}
	return value;
}

void u64_map__free_all(struct u64_map *map)
{
	struct u64_map_slot *slot;

	u64_map__for_each(map, slot)
		free(slot->value);
	u64_map__exit(map);
}

void u64_map__exit(struct u64_map *map)
{
	free(map->slots);
	*map = (struct u64_map){};
}
