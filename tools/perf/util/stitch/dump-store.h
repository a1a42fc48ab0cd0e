/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_DUMP_STORE_H
#define __PERF_STITCH_DUMP_STORE_H

/*
 * Through a pipe and the session's sorter, a stack dump would be copied four times.
 * So one process puts it in shared memory and sends a ticket, and the other unwinds
 * it where it lies. Neither ever waits for the other.
 */

#include <stdbool.h>
#include <linux/types.h>

struct dump_store;

/* Only as much of this is touched as the reader falls behind. */
#define DUMP_STORE_BYTES	(256UL << 20)
#define DUMP_STORE_DUMP_MAX	(1UL << 20)

/**
 * struct dump_ticket - Where a dump is.
 * @offset: From the start of the store.
 * @size: Its length.
 */
struct dump_ticket {
	u32 offset, size;
};

/* The store is shared with the children that are forked after this. Returns NULL or it. */
struct dump_store *dump_store__new(void);
void dump_store__delete(struct dump_store *store);

/* Copy at most DUMP_STORE_DUMP_MAX bytes in. Returns false if the store is full. */
bool dump_store__put(struct dump_store *store, const void *data, u32 size,
		     struct dump_ticket *ticket);

/* The bytes that cannot be used again yet. */
u64 dump_store__used(const struct dump_store *store);

void *dump_store__get(struct dump_store *store, struct dump_ticket ticket);

/* Dumps may be released in any order. */
void dump_store__release(struct dump_store *store, struct dump_ticket ticket);

#endif /* __PERF_STITCH_DUMP_STORE_H */
