// SPDX-License-Identifier: GPL-2.0
#include "stitch/selection.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <perf/cpumap.h>
#include <linux/kernel.h>

#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "sample.h"
#include "session.h"
#include "symbol_conf.h"
#include "thread.h"
#include "time-utils.h"

static struct {
	const char *event, *cpus, *times;
} wanted;

const struct option selection_options[] = {
	OPT_STRING('e', "event", &wanted.event, "name", "take only this event's samples"),
	OPT_STRING(0, "pid", &symbol_conf.pid_list_str, "pid[,pid...]",
		   "take only the samples of these processes"),
	OPT_STRING(0, "tid", &symbol_conf.tid_list_str, "tid[,tid...]",
		   "take only the samples of these threads"),
	OPT_STRING('c', "comms", &symbol_conf.comm_list_str, "comm[,comm...]",
		   "take only the samples of threads with these names"),
	OPT_STRING('C', "cpu", &wanted.cpus, "cpu", "take only the samples of these CPUs"),
	OPT_STRING(0, "time", &wanted.times, "start,stop",
		   "take only the samples of this span of time"),
	OPT_END()
};

int selection__init(struct selection *selection, struct perf_session *session)
{
	int size;

	if (wanted.cpus) {
		selection->cpus = perf_cpu_map__new(wanted.cpus);
		if (!selection->cpus) {
			pr_err("--cpu takes a list such as 0,2-3, not '%s'.\n", wanted.cpus);
			return -EINVAL;
		}
	}
	if (!wanted.times)
		return 0;
	return perf_time__parse_for_ranges(wanted.times, session, &selection->times, &size,
					   &selection->nr_times);
}

void selection__exit(struct selection *selection)
{
	perf_cpu_map__put(selection->cpus);
	free(selection->times);
}

bool selection__names_events(void)
{
	return wanted.event;
}

/* "cycles" also stands for "cycles:u" and "cycles/period=1000/". */
bool selection__names(struct evsel *evsel)
{
	const char *name = evsel__name(evsel);

	return wanted.event && !strncmp(name, wanted.event, strlen(wanted.event)) &&
	       strchr(":/", name[strlen(wanted.event)]);
}

int selection__check(struct perf_session *session)
{
	u64 fields = evlist__combined_sample_type(session->evlist);
	struct evsel *evsel;

	if (wanted.cpus && !(fields & PERF_SAMPLE_CPU)) {
		pr_err("The samples do not say which CPU they are from. Record with --sample-cpu.\n");
		return -EINVAL;
	}
	if (wanted.times && !(fields & PERF_SAMPLE_TIME)) {
		pr_err("The samples have no time. Record with -T.\n");
		return -EINVAL;
	}

	if (!wanted.event)
		return 0;

	evlist__for_each_entry(session->evlist, evsel) {
		if (selection__names(evsel))
			return 0;
	}
	pr_err("The input has no event '%s'. It has:\n", wanted.event);
	evlist__for_each_entry(session->evlist, evsel)
		pr_err("  %s\n", evsel__name(evsel));
	return -EINVAL;
}

bool selection__is_narrow(void)
{
	return wanted.cpus || wanted.times || symbol_conf.pid_list_str ||
	       symbol_conf.tid_list_str || symbol_conf.comm_list_str;
}

bool selection__has_place(const struct selection *selection, const struct perf_sample *sample,
			  struct thread *thread)
{
	struct perf_cpu cpu = { sample->cpu };

	if (selection->cpus && !perf_cpu_map__has(selection->cpus, cpu))
		return false;
	return !thread__is_filtered(thread);
}

bool selection__has_time(const struct selection *selection, u64 time)
{
	return !perf_time__ranges_skip_sample(selection->times, selection->nr_times, time);
}

u64 selection__overlap(const struct selection *selection, u64 time, u64 ns)
{
	u64 sum = 0;

	for (int i = 0; i < selection->nr_times; i++) {
		u64 start = max(selection->times[i].start, time - min(ns, time));
		u64 end = min(selection->times[i].end ?: time, time);

		if (start < end)
			sum += end - start;
	}
	return selection->nr_times ? sum : ns;
}
