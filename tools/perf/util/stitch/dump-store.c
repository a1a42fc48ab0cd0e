// SPDX-License-Identifier: GPL-2.0
/*
 * The store is filled a segment at a time. The writer always takes the first one
 * that is free, so a reader that keeps up leaves it a few that stay in the cache.
 */
#include "stitch/dump-store.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <linux/kernel.h>

#define SEGMENT_BYTES	DUMP_STORE_DUMP_MAX
#define NR_SEGMENTS	(DUMP_STORE_BYTES / SEGMENT_BYTES)

/**
 * struct dump_store - All of it is shared.
 * @nr_dumps: For each segment, how many of its dumps have not been released.
 * @nr_busy: How many segments have any.
 * @segment: The one that the writer is filling.
 * @filled: How far it has got there.
 * @data: The segments, DUMP_STORE_BYTES in all.
 */
struct dump_store {
	atomic_uint nr_dumps[NR_SEGMENTS];
	atomic_int nr_busy;
	u32 segment, filled;
	char data[] __aligned(64);
};

#define MAPPED_BYTES	(sizeof(struct dump_store) + DUMP_STORE_BYTES)

struct dump_store *dump_store__new(void)
{
	struct dump_store *store = mmap(NULL, MAPPED_BYTES, PROT_READ | PROT_WRITE,
					MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	return store == MAP_FAILED ? NULL : store;
}

void dump_store__delete(struct dump_store *store)
{
	if (store)
		munmap(store, MAPPED_BYTES);
}

static bool dump_store__next_segment(struct dump_store *store)
{
	for (u32 i = 0; i < NR_SEGMENTS; i++) {
		if (!atomic_load(&store->nr_dumps[i])) {
			store->segment = i;
			store->filled = 0;
			return true;
		}
	}
	return false;
}

bool dump_store__put(struct dump_store *store, const void *data, u32 size,
		     struct dump_ticket *ticket)
{
	if (store->filled + size >= SEGMENT_BYTES && !dump_store__next_segment(store))
		return false;

	ticket->offset = store->segment * SEGMENT_BYTES + store->filled;
	ticket->size = size;
	memcpy(store->data + ticket->offset, data, size);
	store->filled += PERF_ALIGN(size, sizeof(u64));

	if (atomic_fetch_add(&store->nr_dumps[store->segment], 1) == 0)
		atomic_fetch_add(&store->nr_busy, 1);
	return true;
}

u64 dump_store__used(const struct dump_store *store)
{
	return (u64)atomic_load(&store->nr_busy) * SEGMENT_BYTES;
}

void *dump_store__get(struct dump_store *store, struct dump_ticket ticket)
{
	return store->data + ticket.offset;
}

void dump_store__release(struct dump_store *store, struct dump_ticket ticket)
{
	if (atomic_fetch_sub(&store->nr_dumps[ticket.offset / SEGMENT_BYTES], 1) == 1)
		atomic_fetch_sub(&store->nr_busy, 1);
}
