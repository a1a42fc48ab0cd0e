/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_SELECTION_H
#define __PERF_STITCH_SELECTION_H

/* Which samples the user has asked for, by perf's usual options. */

#include <stdbool.h>
#include <subcmd/parse-options.h>
#include <linux/types.h>

struct evsel;
struct perf_cpu_map;
struct perf_sample;
struct perf_session;
struct perf_time_interval;
struct thread;

/* -e, --pid, --tid, --comms, --cpu and --time, for OPT_PARENT(). */
extern const struct option selection_options[];

/**
 * struct selection - What those options mean in one recording. Starts zeroed.
 * @cpus: NULL for all.
 * @times: Likewise.
 * @nr_times: Their number.
 */
struct selection {
	struct perf_cpu_map *cpus;
	struct perf_time_interval *times;
	int nr_times;
};

/* Returns 0, or a negative errno after printing the cause. */
int selection__init(struct selection *selection, struct perf_session *session);
void selection__exit(struct selection *selection);

/* The same, for what can be checked only once a pipe's events are known. */
int selection__check(struct perf_session *session);

/* Does -e name any event; and does it name this one? */
bool selection__names_events(void);
bool selection__names(struct evsel *evsel);

/* Is any option but -e given? */
bool selection__is_narrow(void);

bool selection__has_place(const struct selection *selection, const struct perf_sample *sample,
			  struct thread *thread);
bool selection__has_time(const struct selection *selection, u64 time);

/* How much is selected of the @ns before @time. */
u64 selection__overlap(const struct selection *selection, u64 time, u64 ns);

#endif /* __PERF_STITCH_SELECTION_H */
