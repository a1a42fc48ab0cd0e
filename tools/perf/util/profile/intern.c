// SPDX-License-Identifier: GPL-2.0
#include "profile/intern.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/hash.h>
#include <linux/kernel.h>
#include <linux/log2.h>
#include <linux/zalloc.h>

#define MIN_BITS	6
/* An index must fit an int. */
#define MAX_BITS	31

static void *intern_table__item(const struct intern_table *table, u32 index)
{
	return table->items + index * table->item_size;
}

/* The slot that has @key, or the free one that would get it. */
static u32 *intern_table__slot(const struct intern_table *table, const void *key)
{
	u32 mask = (1U << table->bits) - 1, i;
	u64 hash = 0;

	for (size_t done = 0; done < table->key_size; done += sizeof(u32)) {
		u32 word;

		memcpy(&word, key + done, sizeof(word));
		hash = ((hash ^ hash >> 32) + word) * GOLDEN_RATIO_64;
	}

	for (i = hash >> (64 - table->bits); table->slots[i]; i = (i + 1) & mask) {
		if (!memcmp(intern_table__item(table, table->slots[i] - 1), key, table->key_size))
			break;
	}
	return &table->slots[i];
}

static int intern_table__grow(struct intern_table *table)
{
	u32 bits = table->bits ? table->bits + 1 : MIN_BITS;
	void *items;
	u32 *slots;

	if (bits > MAX_BITS)
		return -ENOMEM;

	items = reallocarray(table->items, 1UL << (bits - 1), table->item_size);
	if (!items)
		return -ENOMEM;
	table->items = items;

	slots = calloc(1UL << bits, sizeof(*slots));
	if (!slots)
		return -ENOMEM;
	free(table->slots);
	table->slots = slots;
	table->bits = bits;

	for (u32 i = 0; i < table->nr; i++)
		*intern_table__slot(table, intern_table__item(table, i)) = i + 1;
	return 0;
}

int intern_table__add(struct intern_table *table, const void *item)
{
	u32 *slot;

	if (table->nr == (1U << table->bits) / 2 && intern_table__grow(table))
		return -ENOMEM;

	slot = intern_table__slot(table, item);
	if (!*slot) {
		memcpy(intern_table__item(table, table->nr), item, table->item_size);
		*slot = ++table->nr;
	}
	return *slot - 1;
}

void intern_table__exit(struct intern_table *table)
{
	zfree(&table->items);
	zfree(&table->slots);
	table->nr = 0;
	table->bits = 0;
}

static size_t text_hash(long key, void *ctx __maybe_unused)
{
	return str_hash((const char *)key);
}

static bool text_equal(long key1, long key2, void *ctx __maybe_unused)
{
	return !strcmp((const char *)key1, (const char *)key2);
}

void hashmap__init_for_strings(struct hashmap *map)
{
	hashmap__init(map, text_hash, text_equal, /*ctx=*/NULL);
}

void string_table__init(struct string_table *table)
{
	*table = (struct string_table){};
	hashmap__init_for_strings(&table->index);
}

int string_table__add(struct string_table *table, const char *text)
{
	char *copy;
	long index;

	if (hashmap__find(&table->index, text, &index))
		return index;

	if (!table->nr || is_power_of_2(table->nr)) {
		char **texts = reallocarray(table->texts, 2UL * table->nr + 1, sizeof(*texts));

		if (!texts)
			return -ENOMEM;
		table->texts = texts;
	}

	copy = strdup(text);
	if (!copy || hashmap__add(&table->index, copy, (long)table->nr)) {
		free(copy);
		return -ENOMEM;
	}
	table->texts[table->nr] = copy;
	return table->nr++;
}

void string_table__exit(struct string_table *table)
{
	while (table->nr)
		free(table->texts[--table->nr]);
	zfree(&table->texts);
	hashmap__clear(&table->index);
}
