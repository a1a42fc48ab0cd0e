/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WAITS_WAIT_H
#define __PERF_WAITS_WAIT_H

/**
 * DOC: Waits in a file
 *
 * A sample of the event "offcpu-time" stands for as many nanoseconds off the CPU as
 * its period says. They ended by its time, and after the thread's sample before. Its
 * raw data is a u32, the enum wait_state. With an IP of 0, the stack was not read.
 *
 * A thread's time was accounted for from each PERF_RECORD_UNTHROTTLE of that event
 * to the next PERF_RECORD_THROTTLE. What no sample covers, it spent on a CPU.
 */

#include <stdbool.h>
#include <linux/types.h>

struct evsel;
struct perf_sample;

/* A thread, and the CPU that it was last on. */
struct wait_task {
	u32 pid, tid, cpu;
};

/**
 * enum wait_state - Why a thread was not running.
 * @WAIT_UNKNOWN: The recording does not say.
 * @WAIT_RUNNABLE: It was preempted, or had been woken, and waited for a CPU.
 * @WAIT_SLEEPING: A signal could have woken it: it waited for a lock, a socket or a timer.
 * @WAIT_BLOCKED: None could, as during disk I/O. This is the "D" of ps(1).
 * @WAIT_NOT_RUNNABLE: One of the last two.
 * @WAIT_LOST: The kernel dropped records, so the thread may have done anything.
 * @WAIT_STATE_MAX: The number of states.
 *
 * Files hold these values: append only.
 */
enum wait_state {
	WAIT_UNKNOWN,
	WAIT_RUNNABLE,
	WAIT_SLEEPING,
	WAIT_BLOCKED,
	WAIT_NOT_RUNNABLE,
	WAIT_LOST,
	WAIT_STATE_MAX,
};

/* As in "sleeping", for scripts; and as in "[sleeping]", for the leaf of a stack. */
const char *wait_state__name(enum wait_state state);
const char *wait_state__frame(enum wait_state state);

/* Is this "offcpu-time", from perf stitch record or from perf record? */
bool evsel__is_wait_event(struct evsel *evsel);

/* Is it the former, which has states and leaves none of a thread's time out? */
bool evsel__has_all_waits(struct evsel *evsel);

enum wait_state perf_sample__wait_state(const struct perf_sample *sample);

#endif /* __PERF_WAITS_WAIT_H */
