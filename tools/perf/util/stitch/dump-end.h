/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_DUMP_END_H
#define __PERF_STITCH_DUMP_END_H

#include "unwind-stack.h"

struct perf_sample;
struct thread;

/**
 * perf_sample__dump_end - Why is a stack dump no longer than it is?
 * @sample: A sample with a dump.
 * @thread: The sampled thread.
 * @stack: What was unwound from it, which stops at "dump-end".
 *
 * Return: One of the flags that describe a dump.
 */
enum callchain_cut perf_sample__dump_end(struct perf_sample *sample, struct thread *thread,
					 const struct unwind_stack *stack);

#endif /* __PERF_STITCH_DUMP_END_H */
