/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_JOINED_H
#define __PERF_STITCH_JOINED_H

struct perf_sample;
struct thread;
struct unwind_stack;

/**
 * callchain__stitch - Complete a cut stack, for the --stitch of report, script and top.
 * @stack: The stack as unwind__sample() left it.
 * @thread: The sampled thread.
 * @sample: The sample. Call this for each one, cut or not, in the order of time.
 *
 * A file is read ahead, so the result is that of perf stitch. In a pipe and in
 * perf top, only earlier samples can help.
 *
 * Return: 0 or a negative errno.
 */
int callchain__stitch(struct unwind_stack *stack, struct thread *thread,
		      struct perf_sample *sample);

#endif /* __PERF_STITCH_JOINED_H */
