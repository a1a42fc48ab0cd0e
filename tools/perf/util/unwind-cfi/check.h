/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNWIND_CFI_CHECK_H
#define __PERF_UNWIND_CFI_CHECK_H

#include "addr-cache.h"
#include "unwind-cfi/lookup.h"

struct code;

/**
 * struct cfi_frame - A frame's rule, held against the code.
 * @at: The lookup. A root has the stop "root", and no other frame has.
 * @possible: The frame is in code, and a call there can have led to its callee.
 * @planted: Its address follows no call, but ends a coroutine.
 * @is_plain: A stride can go on from here.
 */
struct cfi_frame {
	struct cfi_lookup at;
	bool possible, planted, is_plain;
};

/* The machine's cache of these. A caller is under its code ID, return address and callee. */
static const struct addr_cache_type checked_frames = {
	.name = "checked frames",
	.bits = 14,
	.value_size = sizeof(struct cfi_frame),
};

/**
 * code__check_caller - Look a return address up, and judge it.
 * @code: The process.
 * @ra: The return address.
 * @callee: The start of the function that would return there; 0 if unknown.
 *
 * This is done for each frame of each sample, and usually costs one probe of a cache.
 *
 * Return: The frame.
 */
struct cfi_frame code__check_caller(const struct code *code, u64 ra, u64 callee);

/* The same for a frame that was stopped at @ip, and so has no callee. */
struct cfi_frame code__check_leaf(const struct code *code, u64 ip);

/* Can zero be the return address of the function that starts at @func? */
bool code__check_zero(const struct code *code, u64 func);

#endif /* __PERF_UNWIND_CFI_CHECK_H */
