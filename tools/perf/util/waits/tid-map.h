/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WAITS_TID_MAP_H
#define __PERF_WAITS_TID_MAP_H

#include <linux/compiler.h>

#include "hashmap.h"

static inline size_t tid_hash(long tid, void *ctx __maybe_unused)
{
	return tid;
}

static inline bool tid_equal(long a, long b, void *ctx __maybe_unused)
{
	return a == b;
}

#endif /* __PERF_WAITS_TID_MAP_H */
