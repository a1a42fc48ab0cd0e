// SPDX-License-Identifier: GPL-2.0
#include "walker/store.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/hash.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

/* A walk that is this much older than the current sample will get none of its own. */
#define ORPHAN_NS	(100 * NSEC_PER_MSEC)

#define to_walk(rb)	rb_entry(rb, struct kernel_walk, node)

static void walk_page__put(struct walk_page *page)
{
	if (page && refcount_dec_and_test(&page->refcnt))
		free(page);
}

/* To fill fresh memory takes longer than the kernel takes to send the next copy of a stack. */
static struct walk_page *walk_store__findnew_page(struct walk_store *store, const __u64 *data)
{
	struct walk_page **recent, *page;
	u64 sum = 0;

	for (size_t i = 0; i < ARRAY_SIZE(page->data); i++)
		sum += data[i];

	recent = &store->recent_pages[hash_64(sum, WALK_RECENT_PAGES_BITS)];
	if (!*recent || memcmp((*recent)->data, data, WALK_PAGE_SIZE)) {
		page = malloc(sizeof(*page));
		if (!page)
			return NULL;

		refcount_set(&page->refcnt, 1);
		memcpy(page->data, data, WALK_PAGE_SIZE);
		walk_page__put(*recent);
		*recent = page;
	}
	refcount_inc(&(*recent)->refcnt);
	return *recent;
}

static struct walk_record *walk_record__new(struct walk_store *store,
					    const struct walk_piece *first, size_t size)
{
	bool is_page = first->size == WALK_PAGE_SIZE && size == sizeof(*first) + WALK_PAGE_SIZE;
	size_t own = is_page ? sizeof(*first) : size;
	struct walk_record *record = malloc(sizeof(*record) + own);

	if (!record)
		return NULL;

	record->size = size;
	memcpy(record->data, first, own);
	record->page = is_page ? walk_store__findnew_page(store, first->data) : NULL;
	if (is_page && !record->page)
		zfree(&record);
	return record;
}

static void kernel_walk__clear(struct kernel_walk *walk)
{
	struct walk_record *record, *next;

	list_for_each_entry_safe(record, next, &walk->records, node) {
		walk_page__put(record->page);
		free(record);
	}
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
	for (size_t i = 0; i < ARRAY_SIZE(store->recent_pages); i++) {
		walk_page__put(store->recent_pages[i]);
		store->recent_pages[i] = NULL;
	}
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

	record = walk_record__new(store, first, size);
	if (!record)
		return -ENOMEM;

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
