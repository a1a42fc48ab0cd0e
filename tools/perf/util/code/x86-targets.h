/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CODE_X86_TARGETS_H
#define __PERF_CODE_X86_TARGETS_H

#include <stdbool.h>
#include <linux/types.h>

struct dso_image;

/**
 * struct branch_iter - Lists the x86 calls and jumps with a 32-bit offset to one address.
 * @image: The file.
 * @target: The address, as the file was linked.
 * @pos: The next entry of the file's index to look at.
 * @end: The entry to stop at.
 *
 * The code is searched and not decoded, which is much quicker. Other bytes
 * hardly ever pass for a branch to just the address that is asked for.
 */
struct branch_iter {
	const struct dso_image *image;
	u64 target;
	const u32 *pos, *end;
};

/* The first use for a file reads all its code. */
void branch_iter__init(struct branch_iter *iter, const struct dso_image *image, u64 target);

/* Get the address after the next branch. Returns false if there are no more. */
bool branch_iter__next(struct branch_iter *iter, u64 *next, bool *is_call);

#endif /* __PERF_CODE_X86_TARGETS_H */
