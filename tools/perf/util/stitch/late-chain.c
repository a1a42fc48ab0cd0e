// SPDX-License-Identifier: GPL-2.0
#include "stitch/late-chain.h"

#include <errno.h>

#include "callchain-origin.h"
#include "event.h"
#include "evsel.h"
#include "machine.h"
#include "sample.h"
#include "thread.h"
#include "unwind.h"

bool evsel__has_late_chains(const struct evsel *evsel)
{
	const struct perf_event_attr *attr = &evsel->core.attr;

	/* These accept the modifier, and ignore it. */
	if (attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_TRACEPOINT)
		return false;

	return attr->precise_ip && (attr->sample_type & PERF_SAMPLE_CALLCHAIN) &&
	       !(attr->sample_type & PERF_SAMPLE_STACK_USER) && !attr->exclude_callchain_user &&
	       !evsel__has_branch_callstack(evsel);
}

/* A sample in the kernel takes the kernel's symbols, and is left to whoever reads it. */
static bool perf_sample__is_late(const struct perf_sample *sample)
{
	const struct ip_callchain *chain = sample->callchain;

	if (!chain || sample->cpumode != PERF_RECORD_MISC_USER ||
	    !evsel__has_late_chains(sample->evsel) || ip_callchain__is_stitched(chain))
		return false;

	/* The chain starts with a context marker. */
	return chain->nr > 1 && chain->ips[1] != sample->ip;
}

int perf_sample__mend_late_chain(struct perf_sample *sample, struct machine *machine,
				 struct ip_callchain *chain, unsigned int room)
{
	struct unwind_stack stack;
	struct thread *thread;
	int ret;

	if (!perf_sample__is_late(sample))
		return 0;

	thread = machine__findnew_thread(machine, sample->pid, sample->tid);
	if (!thread)
		return -ENOMEM;

	unwind_stack__init(&stack, CALLCHAIN_STITCH_MAX_STACK);
	ret = unwind__sample(&stack, thread, sample, /*symbols=*/true);
	if (!ret && stack.nr && stack.frames[0].ip == sample->ip) {
		stack.cut = CALLCHAIN_CUT_NO_DUMP;
		chain->nr = callchain__encode(&stack, chain->ips, room);
		ret = 1;
	}

	unwind_stack__exit(&stack);
	thread__put(thread);
	return ret;
}
