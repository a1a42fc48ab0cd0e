/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CODE_TARGETS_H
#define __PERF_CODE_TARGETS_H

#include <stdbool.h>
#include <linux/types.h>

/**
 * DOC: Finding the branches to an address
 *
 * The code is searched for direct calls and jumps, and not decoded, which is much
 * quicker. Other bytes hardly ever pass for a branch to just the address that is
 * asked for.
 */

struct dso_image;

/**
 * struct branch_scan - A search of some code for direct branches.
 * @code: The code.
 * @size: Its length.
 * @next: The offset of the instruction after the branch that was found.
 * @start: The offset of that branch.
 * @target: The offset that it leads to, which may lie outside @code.
 * @is_call: It is a call.
 */
struct branch_scan {
	const u8 *code;
	u32 size, next, start;
	s64 target;
	bool is_call;
};

/* Find the first branch that starts at or after the offset @from. Returns false if none does. */
bool x86__scan_branches(struct branch_scan *scan, u32 from);
bool arm64__scan_branches(struct branch_scan *scan, u32 from);

/* The same for x86's short jumps, which those do not find, to the offset @target. */
bool x86__scan_short_jumps(struct branch_scan *scan, u32 from, u32 target);

/**
 * struct branch_iter - Lists the branches of a file that lead to one address.
 * @image: The file.
 * @target: The address, as the file was linked.
 * @pos: The next entry of the file's index to look at.
 * @end: The entry to stop at.
 * @near: After those, the offset from which to look for short jumps.
 */
struct branch_iter {
	const struct dso_image *image;
	u64 target;
	const u32 *pos, *end;
	u32 near;
};

/* The first use for a file reads all of its dso_image__code_size() bytes of code. */
void branch_iter__init(struct branch_iter *iter, const struct dso_image *image, u64 target);
u64 dso_image__code_size(const struct dso_image *image);

/* Get the address after the next branch. Returns false if there are no more. */
bool branch_iter__next(struct branch_iter *iter, u64 *next, bool *is_call);

/*
 * Without an index, list the return addresses of the calls to @target from @start
 * to @end. Returns how many there are, which may be more than the @max in @ras.
 */
unsigned int dso_image__find_calls(const struct dso_image *image, u64 start, u64 end, u64 target,
				   u64 *ras, unsigned int max);

#endif /* __PERF_CODE_TARGETS_H */
