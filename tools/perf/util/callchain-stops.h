/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CALLCHAIN_STOPS_H
#define __PERF_CALLCHAIN_STOPS_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

#include "stitch/cure.h"
#include "u64-map.h"
#include "unwind-stack.h"

/**
 * struct stack_break - The stacks that are cut for one cause, in one dso.
 * @stop: Their stop.
 * @cause: The cause.
 * @dso: A reference to the code that is to blame, or NULL.
 * @runtime: What made that code, if it is generated.
 * @events: The events that they are of, each as a bit by its index.
 * @samples: How many there are.
 * @with_frame_pointers: How many of them have frame pointers, where that matters.
 */
struct stack_break {
	enum callchain_stop stop;
	enum stack_cause cause;
	struct dso *dso;
	const struct runtime *runtime;
	u64 events, samples, with_frame_pointers;
};

/**
 * struct callchain_stops - Why the stacks of a recording end. Starts zeroed.
 * @total: The number of stacks.
 * @nr: How many end for each reason.
 * @by_cause: How many are cut for each cause.
 * @through_generated: How many are whole, and were unwound through generated code.
 * @unwound_events: The events that have, or had, dumps.
 * @kernel_events: Those that sample the kernel.
 * @breaks: Each struct stack_break.
 * @dump_size: The largest stack dump that was asked for; 0 if none is left.
 * @context: What the samples show of how they were recorded.
 */
struct callchain_stops {
	u64 total;
	u64 nr[CALLCHAIN_STOP_MAX];
	u64 by_cause[STACK_CAUSE_MAX];
	u64 through_generated, unwound_events, kernel_events;
	struct u64_map breaks;
	u32 dump_size;
	struct cure_context context;
};

/* Count the stack of @sample, which is in @cursor. Returns 0 or -ENOMEM. */
int callchain_stops__add(struct callchain_stops *stops, const struct perf_sample *sample,
			 const struct callchain_cursor *cursor);

/* Count a stack whose stop is "root" as @weight of them. */
void callchain_stops__add_whole(struct callchain_stops *stops, const struct perf_sample *sample,
				const struct callchain_cursor *cursor, u64 weight);

/**
 * callchain_stops__add_cut - The same, for a stack whose stop is not "root".
 * @stops: The counts.
 * @sample: The sample.
 * @cursor: Its stack.
 * @weight: How many it counts as.
 * @culprit: Set as by callchain_cursor__cause().
 *
 * Return: What it was counted under, or NULL if there is no memory.
 */
const struct stack_break *callchain_stops__add_cut(struct callchain_stops *stops,
						   const struct perf_sample *sample,
						   const struct callchain_cursor *cursor,
						   u64 weight,
						   const struct callchain_cursor_node **culprit);

/* Leaves @stops zeroed. Its session must still exist. */
void callchain_stops__exit(struct callchain_stops *stops);

/* What stacks with this stop do, to follow "stacks": "end where the dump does". */
const char *callchain_stop__symptom(enum callchain_stop stop);

/* What to do about @brk, once all stacks are counted. */
const char *callchain_stops__cure(const struct callchain_stops *stops,
				  const struct stack_break *brk);

/**
 * callchain_stops__notice - Say what cuts most stacks, and the cure, if many are cut.
 * @stops: The counts.
 * @separator: What to put between the two sentences.
 * @buf: Where to write.
 * @size: The size of @buf.
 *
 * Return: Whether there was anything to say.
 */
bool callchain_stops__notice(const struct callchain_stops *stops, char separator, char *buf,
			     size_t size);

#endif /* __PERF_CALLCHAIN_STOPS_H */
