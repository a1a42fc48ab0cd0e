/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WALKER_STORE_H
#define __PERF_WALKER_STORE_H

/* Walks wait here for their samples, which come by way of perf record, and later. */

#include <stdbool.h>
#include <stddef.h>
#include <linux/list.h>
#include <linux/rbtree.h>
#include <linux/refcount.h>
#include <linux/types.h>

#include "bpf_skel/stack_walker.h"

/* In bytes: past this backlog the kernel is to send no pages, so that stacks may be cut. */
#define WALK_STORE_CONGESTED	(256UL << 20)
/* Likewise: past this one, the oldest walks go. */
#define WALK_STORE_MAX		(WALK_STORE_CONGESTED + (64UL << 20))

/* In bytes: the size of a piece that is a whole page. */
#define WALK_PAGE_SIZE		4096
#define WALK_RECENT_PAGES_BITS	10

/* A page of a stack. The outer ones seldom change, so many walks share one. */
struct walk_page {
	refcount_t refcnt;
	__u64 data[WALK_PAGE_SIZE / sizeof(u64)];
};

/**
 * struct walk_record - A record of the kernel's that is a run of struct walk_piece.
 * @node: In its walk.
 * @size: Its length, as the kernel sent it.
 * @page: If it is one piece of a page, this has that piece's data.
 * @data: The rest of it.
 */
struct walk_record {
	struct list_head node;
	size_t size;
	struct walk_page *page;
	u64 data[];
};

/**
 * struct kernel_walk - All that the kernel has sent for one sample.
 * @node: In the store.
 * @records: Its struct walk_record, in the order in which they came.
 * @size: The bytes that all this would take, if it shared no page.
 * @end: The last record.
 */
struct kernel_walk {
	struct rb_node node;
	struct list_head records;
	size_t size;
	struct walk_end end;
};

void kernel_walk__delete(struct kernel_walk *walk);

/**
 * struct walk_store - The walks that have not been taken. All zeroes is an empty one.
 * @walks: By time.
 * @size: The sum of their sizes.
 * @recent_pages: By a hash of their contents.
 * @exact_times: A walk has the very time of its sample, and not one just before.
 */
struct walk_store {
	struct rb_root_cached walks;
	size_t size;
	struct walk_page *recent_pages[1 << WALK_RECENT_PAGES_BITS];
	bool exact_times;
};

void walk_store__exit(struct walk_store *store);

/**
 * walk_store__add - Take in a record of a ring.
 * @store: The store.
 * @partial: That ring's walk that has not ended yet, or NULL. It is updated.
 * @data: The record.
 * @size: Its length.
 *
 * Return: 0 or -ENOMEM.
 */
int walk_store__add(struct walk_store *store, struct kernel_walk **partial, const void *data,
		    size_t size);

/* What a sample and its walk have in common. */
struct walk_id {
	u64 time, ip, sp;
	u32 tid;
};

/*
 * Give the caller the walk of a sample, or NULL. Samples are to come in the order
 * of time: much older walks are dropped, as those of samples that were lost.
 */
struct kernel_walk *walk_store__take(struct walk_store *store, const struct walk_id *id);

#endif /* __PERF_WALKER_STORE_H */
