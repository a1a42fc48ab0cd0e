/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_TAILS_H
#define __PERF_STITCH_TAILS_H

#include "u64-map.h"

struct unwind_stack;

/**
 * struct join_tails - The joined frames of a file's samples. All zeroes is an empty table.
 * @frames: Each distinct frame, by its address and its callers. Stacks share them.
 * @by_sample: The innermost joined frame of each sample that joining has changed.
 *
 * It takes up to 64 bytes for each such sample, which has some 8,000 in the file.
 */
struct join_tails {
	struct u64_map frames, by_sample;
};

/* Keep the joined frames of @stack, and why it ends, under @key. Returns 0 or -ENOMEM. */
int join_tails__add(struct join_tails *tails, u64 key, const struct unwind_stack *stack);

/* Push what was kept under @key, if anything, onto the cut @stack. */
void join_tails__complete(const struct join_tails *tails, u64 key, struct unwind_stack *stack);

void join_tails__exit(struct join_tails *tails);

#endif /* __PERF_STITCH_TAILS_H */
