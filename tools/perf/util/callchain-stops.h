/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CALLCHAIN_STOPS_H
#define __PERF_CALLCHAIN_STOPS_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

#include "unwind-stack.h"

struct callchain_cursor;
struct callchain_cursor_node;
struct perf_sample;

/**
 * struct callchain_stops - Why the stacks of a recording end. Starts zeroed.
 * @total: The number of stacks.
 * @nr: How many end for each reason.
 * @in_jit: How many of those without unwind information end in generated code.
 * @dump_size: The largest stack dump that was asked for; 0 if none is left.
 * @joined: Cut stacks have been joined already, where that was possible.
 * @unwound: The frames come from unwind tables.
 * @from_branches: The frames come from the CPU's stack of calls.
 */
struct callchain_stops {
	u64 total;
	u64 nr[CALLCHAIN_STOP_MAX];
	u64 in_jit;
	u32 dump_size;
	bool joined, unwound, from_branches;
};

/* The outermost frame that lies in a map, which is where a stack broke; or NULL. */
const struct callchain_cursor_node *
callchain_cursor__outermost(const struct callchain_cursor *cursor);

/* Count the stack of @sample, which is in @cursor. */
void callchain_stops__add(struct callchain_stops *stops, const struct perf_sample *sample,
			  const struct callchain_cursor *cursor);

/* What stacks with this stop do, to follow "stacks": "end where the dump does". */
const char *callchain_stop__symptom(enum callchain_stop stop);

/* A sentence on what to do about the stacks that end for the reason @stop. */
const char *callchain_stops__cure(const struct callchain_stops *stops, enum callchain_stop stop,
				  bool in_jit);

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
