/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WAITS_STACK_H
#define __PERF_WAITS_STACK_H

/*
 * A wait's stack is held as it was taken. Most short waits get no sample, and so are
 * never unwound.
 */

#include <linux/types.h>

struct kernel_walk;
struct perf_sample;
struct regs_dump;
struct wait_stack;

/* Copy the stack of @sample. This takes @walk over, which may be NULL, also if it fails. */
struct wait_stack *wait_stack__new(const struct perf_sample *sample, struct kernel_walk *walk);
struct wait_stack *wait_stack__get(struct wait_stack *stack);
void wait_stack__put(struct wait_stack *stack);

/* Make @sample, with @regs, point at the stack. Returns its walk, or NULL. */
const struct kernel_walk *wait_stack__lend(struct wait_stack *stack, struct perf_sample *sample,
					   struct regs_dump *regs);

#endif /* __PERF_WAITS_STACK_H */
