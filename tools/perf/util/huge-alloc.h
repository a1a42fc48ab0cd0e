/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_HUGE_ALLOC_H
#define __PERF_HUGE_ALLOC_H

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <linux/kernel.h>

#define HUGE_PAGE_SIZE	(2UL * 1024 * 1024)
/* In bytes: huge_zalloc() takes whole huge pages from this size on. */
#define HUGE_ZALLOC_MIN	(HUGE_PAGE_SIZE / 8)

/*
 * malloc() for a large buffer that is filled from its start. What is never
 * touched costs nothing, and huge pages spare the rest its page faults.
 */
static inline void *huge_alloc(size_t size)
{
	void *buf;

	if (posix_memalign(&buf, HUGE_PAGE_SIZE, size))
		return NULL;

	madvise(buf, size, MADV_HUGEPAGE);
	return buf;
}

/*
 * calloc() for a hash table. Each page of one is first read and then written, which
 * is two faults; from this size on, clearing a whole huge page costs less.
 */
static inline void *huge_zalloc(size_t size)
{
	void *table;

	if (size < HUGE_ZALLOC_MIN)
		return calloc(1, size);

	table = huge_alloc(PERF_ALIGN(size, HUGE_PAGE_SIZE));
	return table ? memset(table, 0, size) : NULL;
}

#endif /* __PERF_HUGE_ALLOC_H */
