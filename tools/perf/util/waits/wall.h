/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WAITS_WALL_H
#define __PERF_WAITS_WALL_H

/**
 * DOC: Wall-clock time
 *
 * The waits of a thread have their lengths, so the rest of its time was on a CPU.
 * A sample of a clock event gets its period of that. What the clock did not sample,
 * such as the kernel under cpu-clock:u, is left over. A sample of any other event
 * gets all that has gone by since the one before. So the weights of a thread, and
 * what it has left over, add up to its elapsed time.
 */

#include <stdbool.h>
#include <linux/types.h>

#include "u64-map.h"
#include "waits/wait.h"

struct perf_sample;

/**
 * struct wall_clock - The time of each thread. Starts zeroed, but for the first two.
 * @left_over: Takes time on a CPU that no sample stands for. Returns 0 or an errno.
 * @has_all_waits: The recording has. If not, nothing is known to be left over.
 * @threads: Private.
 */
struct wall_clock {
	int (*left_over)(struct wall_clock *clock, struct wait_task task, u64 time, u64 ns);
	bool has_all_waits;
	struct u64_map threads;
};

/* These return 0 or a negative errno. They must be called in the order of time. */

/* Set *@ns to the weight of a sample, which is a wait or is of the one CPU event. */
int wall_clock__weigh(struct wall_clock *clock, const struct perf_sample *sample, bool is_wait,
		      u64 *ns);
/* The accounting for the thread of @id begins, or ends. */
int wall_clock__span(struct wall_clock *clock, const struct perf_sample *id, bool begins);
/* The recording ends. */
int wall_clock__finish(struct wall_clock *clock);

void wall_clock__exit(struct wall_clock *clock);

#endif /* __PERF_WAITS_WALL_H */
