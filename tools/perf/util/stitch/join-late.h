/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_JOIN_LATE_H
#define __PERF_STITCH_JOIN_LATE_H

/**
 * DOC: Late sightings
 *
 * No sample shows the caller of a frame that is larger than a dump, so the joiner
 * never gets past it. While the process lives, its stack can be read instead. That
 * is later than any sample at hand, so it completes none by itself. It is one more
 * sighting, without registers, which the joiner gets once the thread's samples have
 * caught up with it and judges like the others. What comes of it is marked as joined.
 * Where another call might lead there, it takes several, on both sides of a sample.
 */

#include <stdbool.h>
#include <linux/types.h>

struct callchain_join;
struct join_point;
struct late_reader;
struct perf_sample;
struct thread;
struct unwind_stack;

/*
 * If the user has chosen how much of a stack is dumped, no more of it is read. A reading
 * is dated by *@clock_lead, which is how far rdclock() is ahead of the samples' clock.
 */
struct late_reader *late_reader__new(bool size_is_chosen, const s64 *clock_lead);
void late_reader__delete(struct late_reader *reader);

/**
 * late_reader__see - Give the joiner a sighting that is due, and perhaps read another.
 * @reader: The reader.
 * @join: The joiner, which has just learnt @stack.
 * @thread: The sampled thread, of a process on this machine.
 * @sample: A sample with a dump.
 * @stack: What was unwound from it.
 * @point: Where that was cut.
 */
void late_reader__see(struct late_reader *reader, struct callchain_join *join,
		      struct thread *thread, struct perf_sample *sample,
		      const struct unwind_stack *stack, const struct join_point *point);

#endif /* __PERF_STITCH_JOIN_LATE_H */
