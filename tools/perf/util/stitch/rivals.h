/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_RIVALS_H
#define __PERF_STITCH_RIVALS_H

#include "u64-map.h"

struct callchain_cursor;
struct findings;

/**
 * DOC: Rival callers
 *
 * A stitched file says that a join was contested, but not by whom. Its other
 * stacks show that. Given
 *
 *	main calm work fill
 *	main noisy work fill
 *	           work fill deep	(cut, and contested)
 *
 * the rivals are calm and noisy: the callers that work() was measured to have
 * while it made that same call.
 */

/**
 * struct rivals - Who called whom. All zeroes is an empty one.
 * @calls: Each call site, with each caller of the function that it is in.
 * @contests: Each call site at which a contested stack ends.
 * @stacks: How many stacks have been added.
 */
struct rivals {
	struct u64_map calls, contests;
	u64 stacks;
};

/* Learn from a stack that has its outermost frame first. Returns 0 or -ENOMEM. */
int rivals__add(struct rivals *rivals, const struct callchain_cursor *cursor, u64 weight);

/*
 * Add a finding by dso and function for where contested stacks end. Its parts, by
 * the same, are the rivals, with the stacks that show each. Returns 0 or -ENOMEM.
 */
int rivals__list(struct rivals *rivals, struct findings *contested);

void rivals__exit(struct rivals *rivals);

#endif /* __PERF_STITCH_RIVALS_H */
