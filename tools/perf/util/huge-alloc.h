/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_HUGE_ALLOC_H
#define __PERF_HUGE_ALLOC_H

#include <stdlib.h>
#include <sys/mman.h>

/*
 * malloc() for a large buffer that is filled from its start. What is never
 * touched costs nothing, and huge pages spare the rest its page faults.
 */
static inline void *huge_alloc(size_t size)
{
	void *buf;

	if (posix_memalign(&buf, 2 * 1024 * 1024, size))
		return NULL;

	madvise(buf, size, MADV_HUGEPAGE);
	return buf;
}

#endif /* __PERF_HUGE_ALLOC_H */
