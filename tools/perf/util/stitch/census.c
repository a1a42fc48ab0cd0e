// SPDX-License-Identifier: GPL-2.0
#include "stitch/census.h"

#include <errno.h>
#include <internal/evsel.h>
#include <linux/kernel.h>

#include "addr_location.h"
#include "callchain.h"
#include "callchain-origin.h"
#include "event.h"
#include "evlist.h"
#include "evsel.h"
#include "machine.h"
#include "sample.h"
#include "thread.h"

void lost_samples__add(struct lost_samples *lost, const union perf_event *event)
{
	if (event->header.type == PERF_RECORD_LOST)
		lost->in_ring += event->lost.lost;
	/* What a filter has dropped was not wanted. */
	else if (!(event->header.misc & PERF_RECORD_MISC_LOST_SAMPLES_BPF))
		lost->by_event += event->lost_samples.lost;
}

u64 lost_samples__count(const struct lost_samples *lost)
{
	return max(lost->in_ring, lost->by_event);
}

int perf_sample__resolve_stack(struct perf_sample *sample, struct machine *machine,
			       struct callchain_cursor *cursor, struct thread **thread)
{
	bool dumps = sample->evsel->core.attr.sample_type & PERF_SAMPLE_STACK_USER;
	struct addr_location al;
	int err = 0;

	*thread = NULL;
	addr_location__init(&al);
	if (machine__resolve(machine, &al, sample) < 0) {
		err = -ENOMEM;
		goto out;
	}
	*thread = thread__get(al.thread);

	callchain_cursor_reset(cursor);
	if (sample->callchain || dumps)
		err = thread__resolve_callchain(al.thread, cursor, sample, /*parent=*/NULL,
						/*root_al=*/NULL, CALLCHAIN_STITCH_MAX_STACK);

	if (!err && !cursor->nr) {
		struct map_symbol ms = { .thread = al.thread, .map = al.map, .sym = al.sym };
		/* Where dumps were asked for, only a task with no user stack gives none. */
		bool kernel_only = dumps && sample->cpumode == PERF_RECORD_MISC_KERNEL;

		if (cursor->stop == CALLCHAIN_STOP_ROOT && !kernel_only)
			cursor->stop = CALLCHAIN_STOP_NO_UNWIND_INFO;
		err = callchain_cursor_append(cursor, sample->ip, &ms, /*branch=*/false,
					      /*flags=*/NULL, /*nr_loop_iter=*/0, /*iter_cycles=*/0,
					      /*branch_from=*/0, /*srcline=*/NULL);
	}
out:
	addr_location__exit(&al);
	return err;
}

unsigned int perf_sample__count_members(const struct perf_sample *sample)
{
	struct evsel *evsel = sample->evsel;
	u64 format = evsel->core.attr.read_format;
	struct sample_read_value *value = sample->read.group.values;
	unsigned int members = 1;
	bool per_thread;

	if (!(evsel->core.attr.sample_type & PERF_SAMPLE_READ) || !(format & PERF_FORMAT_GROUP))
		return members;

	/* The session has dealt with the first. */
	per_thread = perf_evsel__attr_has_per_thread_sample_period(&evsel->core);
	for (u64 i = 1; i < sample->read.group.nr; i++) {
		struct perf_sample_id *sid;
		u64 *last;

		value = next_sample_read_value(value, format);
		sid = evlist__id2sid(evsel->evlist, value->id);
		last = sid ? perf_sample_id__get_period_storage(sid, sample->tid, per_thread) :
			     NULL;
		if (last && sid->evsel && *last != value->value) {
			*last = value->value;
			members++;
		}
	}
	return members;
}
