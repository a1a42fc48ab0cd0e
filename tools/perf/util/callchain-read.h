/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CALLCHAIN_READ_H
#define __PERF_CALLCHAIN_READ_H

#include <stdbool.h>
#include <linux/types.h>

struct callchain_cursor;
struct ip_callchain;
struct perf_sample;
struct thread;
struct unwind_stack;

/* What a bare "--call-graph dwarf" sets, which so chooses no size. */
#define DUMP_DEFAULT_BYTES	8192

/* The index of the context marker that starts the user part; chain->nr if none does. */
u64 ip_callchain__user_start(const struct ip_callchain *chain);

/* Are the sample's user space frames to be found by unwinding its stack dump? */
bool perf_sample__has_dump(const struct perf_sample *sample);

/**
 * callchain__read - Turn the callchain that the kernel recorded into frames.
 * @stack: An empty stack, to be filled.
 * @thread: The sampled thread.
 * @sample: The sample.
 * @user: Whether to read the part in user space too.
 * @symbols: Whether symbols may be loaded. They tell which kernel frames an
 *	interrupt stopped, and whether a chain of frame pointers is whole.
 */
void callchain__read(struct unwind_stack *stack, struct thread *thread,
		     struct perf_sample *sample, bool user, bool symbols);

/* Does a chain of frame pointers end in a function that threads start in, by its name? */
bool unwind_stack__reaches_root(const struct unwind_stack *stack, struct thread *thread);

/* Does a resolved stack end in a function that threads start in? */
bool callchain_cursor__reaches_root(const struct callchain_cursor *cursor);

#endif /* __PERF_CALLCHAIN_READ_H */
