/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CODE_CALLS_H
#define __PERF_CODE_CALLS_H

#include <stdbool.h>
#include <linux/types.h>

struct code;

/**
 * enum code_link - Can a function's frame have some return address?
 * @CODE_LINK_NO: No call before the address leads there.
 * @CODE_LINK_MAYBE: The call goes through a pointer, or the code is unknown.
 * @CODE_LINK_YES: The call leads there, directly or by tail calls.
 */
enum code_link {
	CODE_LINK_NO,
	CODE_LINK_MAYBE,
	CODE_LINK_YES,
};

/* Judge the return address @ra for the function that starts at @func, or 0 if that is unknown. */
enum code_link code__link(const struct code *code, u64 ra, u64 func);

/* The same for callers that end a stack on "no": is that certain, whatever built the code? */
bool code__rules_out(const struct code *code, u64 ra, u64 func);

/* Where the call before @ra leads; 0 if it goes through a pointer, as those to the PLT do. */
u64 code__callee(const struct code *code, u64 ra);

/**
 * code__calls_in - List the return addresses of a function's calls.
 * @code: The code.
 * @func: The start of the function.
 * @tail_calls: Whether to add those of the functions that it jumps to.
 * @ras: Where to put them.
 * @max: The capacity of @ras.
 *
 * Return: How many there are, which may be more than @max.
 */
unsigned int code__calls_in(const struct code *code, u64 func, bool tail_calls,
			    u64 *ras, unsigned int max);

/* The same for the direct calls in @func's file that lead to it, also by one tail call. */
unsigned int code__calls_to(const struct code *code, u64 func, u64 *ras, unsigned int max);

#endif /* __PERF_CODE_CALLS_H */
