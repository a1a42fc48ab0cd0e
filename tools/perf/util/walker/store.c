// SPDX-License-Identifier: GPL-2.0
#include "walker/store.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

/* A walk that is this much older than the current sample will get none of its own. */
#define ORPHAN_NS	(100 * NSEC_PER_MSEC)

#define to_walk(rb)	rb_entry(rb, struct kernel_walk, node)

static void kernel_walk__clear(struct kernel_walk *walk)
{
	struct walk_record *record, *next;

	list_for_each_entry_safe(record, next, &walk->records, node)
		free(record);
	INIT_LIST_HEAD(&walk->records);
	walk->size = sizeof(*walk);
}

void kernel_walk__delete(struct kernel_walk *walk)
{
	if (walk)
		kernel_walk__clear(walk);
	free(walk);
}

static struct kernel_walk *walk_store__remove(struct walk_store *store, struct kernel_walk *walk)
{
	rb_erase_cached(&walk->node, &store->walks);
	store->size -= walk->size;
	return walk;
}

static struct kernel_walk *walk_store__oldest(const struct walk_store *store)
{
	return rb_entry_safe(rb_first_cached(&store->walks), struct kernel_walk, node);
}

static void walk_store__drop_oldest(struct walk_store *store)
{
	kernel_walk__delete(walk_store__remove(store, walk_store__oldest(store)));
}

void walk_store__exit(struct walk_store *store)
{
	while (store->size)
		walk_store__drop_oldest(store);
}

static bool is_older(struct rb_node *a, const struct rb_node *b)
{
	return to_walk(a)->end.time < to_walk(b)->end.time;
}

static void walk_store__end(struct walk_store *store, struct kernel_walk *walk,
			    const struct walk_end *end)
{
	/* Some of them are another walk's, whose end was lost. */
	if (walk->end.nr_records != end->nr_records)
		kernel_walk__clear(walk);

	walk->end = *end;
	rb_add_cached(&walk->node, &store->walks, is_older);
	store->size += walk->size;
	while (store->size > WALK_STORE_MAX)
		walk_store__drop_oldest(store);
}

int walk_store__add(struct walk_store *store, struct kernel_walk **partial, const void *data,
		    size_t size)
{
	const struct walk_piece *first = data;
	struct kernel_walk *walk = *partial;
	struct walk_record *record;

	if (!walk) {
		walk = zalloc(sizeof(*walk));
		if (!walk)
			return -ENOMEM;

		INIT_LIST_HEAD(&walk->records);
		walk->size = sizeof(*walk);
		*partial = walk;
	}

	if (!first->size) {
		walk_store__end(store, walk, data);
		*partial = NULL;
		return 0;
	}

	record = malloc(sizeof(*record) + size);
	if (!record)
		return -ENOMEM;

	record->size = size;
	memcpy(record->data, data, size);
	list_add_tail(&record->node, &walk->records);
	walk->size += sizeof(*record) + size;
	walk->end.nr_records++;
	return 0;
}

/* The last walk that is not later than @time, or NULL. */
static struct rb_node *walk_store__last_until(const struct walk_store *store, u64 time)
{
	struct rb_node *node = store->walks.rb_root.rb_node, *last = NULL;

	while (node) {
		if (to_walk(node)->end.time <= time) {
			last = node;
			node = node->rb_right;
		} else {
			node = node->rb_left;
		}
	}
	return last;
}

struct kernel_walk *walk_store__take(struct walk_store *store, const struct walk_id *id)
{
	while (store->size && walk_store__oldest(store)->end.time + ORPHAN_NS < id->time)
		walk_store__drop_oldest(store);

	for (struct rb_node *node = walk_store__last_until(store, id->time); node;
	     node = rb_prev(node)) {
		struct kernel_walk *walk = to_walk(node);

		if (store->exact_times && walk->end.time != id->time)
			break;
		if (walk->end.tid != id->tid)
			continue;
		if (walk->end.ip == id->ip && walk->end.sp == id->sp)
			return walk_store__remove(store, walk);
		/* A thread's walk and its sample have no other walk of that thread between them. */
		if (!store->exact_times)
			break;
	}
	return NULL;
}
