// SPDX-License-Identifier: GPL-2.0
#include "waits/setup.h"

#include <errno.h>

#include "callchain.h"
#include "debug.h"
#include "event.h"
#include "evlist.h"
#include "evsel.h"
#include "off_cpu.h"
#include "parse-events.h"
#include "record.h"

int record_opts__prepare_waits(struct record_opts *opts)
{
	if (target__has_cpu(&opts->target)) {
		pr_err("--off-cpu follows threads: give it a command, -p or -t, and not -a, -C, -G or -u.\n");
		return -EINVAL;
	}
	if (callchain_param.record_mode != CALLCHAIN_DWARF) {
		pr_err("--off-cpu unwinds stacks, and does not go with --call-graph fp or lbr.\n");
		return -EINVAL;
	}

	opts->sample_time = true;
	opts->sample_time_set = true;
	opts->sample_identifier = true;
	return 0;
}

bool record_opts__sample_switches(const struct record_opts *opts)
{
	return !opts->all_user && perf_event_paranoid_check(1);
}

struct evsel *evlist__add_wait_event(struct evlist *evlist, const struct record_opts *opts)
{
	struct evsel *evsel;

	if (parse_event(evlist, "context-switches/period=1,name=" OFFCPU_EVENT "/")) {
		pr_err("Cannot add the event for --off-cpu.\n");
		return NULL;
	}

	evsel = evlist__last(evlist);
	evsel->core.attr.exclude_kernel = !record_opts__sample_switches(opts);
	evsel->core.attr.exclude_hv = evsel->core.attr.exclude_kernel;
	return evsel;
}

void evsel__config_wait_event(struct evsel *evsel, const struct record_opts *opts)
{
	struct perf_event_attr *attr = &evsel->core.attr;

	attr->context_switch = 1;
	if (!opts->no_samples)
		attr->sample_period = 1;
	evsel__set_sample_bit(evsel, PERIOD);
	evsel__set_sample_bit(evsel, RAW);
	evsel__reset_sample_bit(evsel, BRANCH_STACK);
	attr->branch_sample_type = 0;
	evsel__reset_sample_bit(evsel, REGS_INTR);
	attr->sample_regs_intr = 0;
}
