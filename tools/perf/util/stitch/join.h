/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_JOIN_H
#define __PERF_STITCH_JOIN_H

#include "unwind-stack.h"

/* A joiner that holds more than this many bytes asks to be trimmed. */
#define CALLCHAIN_JOIN_MAX_BYTES	(64UL << 20)

struct callchain_join;
struct join_site;

/**
 * struct join_point - Where and when a stack was cut. Trimming voids it.
 * @site: Its outermost frame with a known CFA; NULL if there is nothing to join.
 * @ip: The address in that frame.
 * @state: The hash of that frame's registers.
 * @time: The sample's place among all that the joiner has seen.
 * @beyond: How many frames the stack has past that frame, from frame pointers.
 */
struct join_point {
	struct join_site *site;
	u64 ip;
	u32 state, time, beyond;
};

struct callchain_join *callchain_join__new(void);
void callchain_join__delete(struct callchain_join *join);

/**
 * callchain_join__learn - Remember who called each frame of a stack.
 * @join: The joiner. Stacks must come to it in the order of time.
 * @thread: A number for the thread, which is never used again after exit or exec.
 * @stack: The stack as it was unwound, never one that has been joined.
 * @point: Where @stack was cut.
 *
 * Return: 0 or -ENOMEM.
 */
int callchain_join__learn(struct callchain_join *join, u64 thread,
			  const struct unwind_stack *stack, struct join_point *point);

/**
 * join_point__complete - Add the callers that other samples have shown.
 * @point: Where @stack was cut. The more the joiner has learnt since, the better.
 * @stack: The stack. Only the addresses of its frames matter.
 *
 * Stops, with "dump-end", at a frame whose caller is unknown or in doubt.
 */
void join_point__complete(const struct join_point *point, struct unwind_stack *stack);

size_t callchain_join__bytes(const struct callchain_join *join);

/* Forget all but the latest of the past, to well under CALLCHAIN_JOIN_MAX_BYTES. */
void callchain_join__trim(struct callchain_join *join);

#endif /* __PERF_STITCH_JOIN_H */
