// SPDX-License-Identifier: GPL-2.0
#include "waits/wait.h"

#include <string.h>

#include "evsel.h"
#include "off_cpu.h"
#include "sample.h"

static const struct {
	const char *name, *frame;
} states[WAIT_STATE_MAX] = {
	[WAIT_UNKNOWN]		= { "unknown", "[off CPU]" },
	[WAIT_RUNNABLE]		= { "runnable", "[waiting for a CPU]" },
	[WAIT_SLEEPING]		= { "sleeping", "[sleeping]" },
	[WAIT_BLOCKED]		= { "blocked", "[blocked on I/O or the kernel]" },
	[WAIT_NOT_RUNNABLE]	= { "not-runnable", "[sleeping or blocked]" },
	[WAIT_LOST]		= { "lost", "[records lost]" },
};

const char *wait_state__name(enum wait_state state)
{
	return states[state].name;
}

const char *wait_state__frame(enum wait_state state)
{
	return states[state].frame;
}

bool evsel__has_all_waits(struct evsel *evsel)
{
	const struct perf_event_attr *attr = &evsel->core.attr;

	return attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES &&
	       attr->context_switch && evsel__name_is(evsel, OFFCPU_EVENT);
}

bool evsel__is_wait_event(struct evsel *evsel)
{
	return evsel__has_all_waits(evsel) ||
	       (evsel__is_bpf_output(evsel) && evsel__name_is(evsel, OFFCPU_EVENT));
}

enum wait_state perf_sample__wait_state(const struct perf_sample *sample)
{
	u32 state;

	if (!evsel__has_all_waits(sample->evsel) || sample->raw_size < sizeof(state))
		return WAIT_UNKNOWN;

	memcpy(&state, sample->raw_data, sizeof(state));
	return state < WAIT_STATE_MAX ? state : WAIT_UNKNOWN;
}
