/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_PROFILE_INTERN_H
#define __PERF_PROFILE_INTERN_H

/* Tables that number distinct things from 0, in the order in which they are first seen. */

#include <stddef.h>
#include <linux/types.h>

#include "hashmap.h"

/**
 * struct intern_table - Structs, each of which starts with its key.
 * @items: The array of them, which moves as it grows.
 * @nr: Their number.
 * @bits: The logarithm of the number of slots. There is room for half as many items.
 * @slots: For finding an item by its key: its index plus one, or 0.
 * @item_size: The size of the struct.
 * @key_size: That of the key, which has no padding and is a multiple of four bytes.
 */
struct intern_table {
	void *items;
	u32 nr, bits;
	u32 *slots;
	size_t item_size, key_size;
};

/* An empty table of @type, whose key ends where the member @first_value starts. */
#define INTERN_TABLE(type, first_value) \
	((struct intern_table){ .item_size = sizeof(type), \
				.key_size = offsetof(type, first_value) })

/* The same for a @type that is all key. */
#define INTERN_KEYS(type) \
	((struct intern_table){ .item_size = sizeof(type), .key_size = sizeof(type) })

/* Returns the index of the item with the key of @item, which is added if new; or -ENOMEM. */
int intern_table__add(struct intern_table *table, const void *item);
void intern_table__exit(struct intern_table *table);

/* Make @map one whose keys are strings. */
void hashmap__init_for_strings(struct hashmap *map);

/**
 * struct string_table - Copies of strings.
 * @texts: The array of them.
 * @nr: Their number.
 * @index: Private.
 */
struct string_table {
	char **texts;
	u32 nr;
	struct hashmap index;
};

void string_table__init(struct string_table *table);
/* Returns the index of @text, or -ENOMEM. */
int string_table__add(struct string_table *table, const char *text);
void string_table__exit(struct string_table *table);

#endif /* __PERF_PROFILE_INTERN_H */
