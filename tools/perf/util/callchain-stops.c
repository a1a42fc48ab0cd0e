// SPDX-License-Identifier: GPL-2.0
/* Count why stacks end, and tell the user what to do about it. */
#include "callchain-stops.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "callchain.h"
#include "callchain-origin.h"
#include "dso.h"
#include "evsel.h"
#include "jit/generated.h"
#include "map.h"
#include "sample.h"
#include "stitch/runtime.h"

/* Fewer cut stacks than this do little to a profile. */
#define NOTICE_MIN_PERCENT	5
/* A runtime keeps its frames if so many stacks get through its code for each that does not. */
#define THROUGH_PER_BREAK	10

static bool callchain_cursor__has_generated(const struct callchain_cursor *cursor)
{
	const struct callchain_cursor_node *node = cursor->first;
	struct dso *last = NULL;

	for (u64 i = 0; i < cursor->nr; i++, node = node->next) {
		/* Between two frames of generated code there is a step by frame pointer. */
		if (node->origin != CALLCHAIN_ORIGIN_FP || !node->ms.map ||
		    map__dso(node->ms.map) == last)
			continue;
		last = map__dso(node->ms.map);
		if (dso__is_generated(last))
			return true;
	}
	return false;
}

static u64 event_bit(const struct perf_sample *sample)
{
	return 1ULL << (sample->evsel->core.idx % 64);
}

static void callchain_stops__count(struct callchain_stops *stops, const struct perf_sample *sample,
				   enum callchain_stop stop, u64 weight)
{
	const struct perf_event_attr *attr = &sample->evsel->core.attr;

	stops->total += weight;
	stops->nr[stop] += weight;

	stops->context.env = evsel__env(sample->evsel);
	if (perf_sample__is_unwound(sample)) {
		stops->context.unwound = true;
		stops->unwound_events |= event_bit(sample);
	}
	if (!attr->exclude_kernel)
		stops->kernel_events |= event_bit(sample);
	if (attr->sample_type & PERF_SAMPLE_STACK_USER) {
		stops->dump_size = max(stops->dump_size, attr->sample_stack_user);
		stops->context.unjoined = !callchain_param.stitch;
	}
}

const struct stack_break *callchain_stops__add_cut(struct callchain_stops *stops,
						   const struct perf_sample *sample,
						   const struct callchain_cursor *cursor, u64 weight,
						   const struct callchain_cursor_node **culprit)
{
	enum stack_cause cause = callchain_cursor__cause(cursor, sample, culprit);
	struct dso *dso = *culprit ? map__dso((*culprit)->ms.map) : NULL;
	u64 key = u64_map__key(u64_map__key(dso ? (uintptr_t)RC_CHK_ACCESS(dso) : 0, cause),
			       cursor->stop);
	struct stack_break *brk = u64_map__find(&stops->breaks, key);

	if (!brk) {
		brk = u64_map__add_zeroed(&stops->breaks, key, sizeof(*brk));
		if (!brk)
			return NULL;

		brk->stop = cursor->stop;
		brk->cause = cause;
		brk->dso = dso__get(dso);
		if (dso__is_generated(dso))
			brk->runtime = thread__runtime((*culprit)->ms.thread);
	}
	brk->events |= event_bit(sample);
	brk->samples += weight;
	if ((cause == STACK_CAUSE_LARGEST_DUMP || cause == STACK_CAUSE_OTHER_STACK) &&
	    callchain_cursor__keeps_frame_pointers(cursor))
		brk->with_frame_pointers += weight;
	stops->by_cause[cause] += weight;
	callchain_stops__count(stops, sample, cursor->stop, weight);
	return brk;
}

void callchain_stops__add_whole(struct callchain_stops *stops, const struct perf_sample *sample,
				const struct callchain_cursor *cursor, u64 weight)
{
	if (perf_sample__is_unwound(sample) && callchain_cursor__has_generated(cursor))
		stops->through_generated += weight;
	callchain_stops__count(stops, sample, cursor->stop, weight);
}

int callchain_stops__add(struct callchain_stops *stops, const struct perf_sample *sample,
			 const struct callchain_cursor *cursor)
{
	const struct callchain_cursor_node *culprit;

	if (cursor->stop != CALLCHAIN_STOP_ROOT)
		return callchain_stops__add_cut(stops, sample, cursor, 1, &culprit) ? 0 : -ENOMEM;

	callchain_stops__add_whole(stops, sample, cursor, 1);
	return 0;
}

void callchain_stops__exit(struct callchain_stops *stops)
{
	struct u64_map_slot *slot;

	u64_map__for_each(&stops->breaks, slot) {
		struct stack_break *brk = slot->value;

		dso__put(brk->dso);
		free(brk);
	}
	u64_map__exit(&stops->breaks);
	memset(stops, 0, sizeof(*stops));
}

const char *callchain_stop__symptom(enum callchain_stop stop)
{
	static const char * const symptoms[CALLCHAIN_STOP_MAX] = {
		[CALLCHAIN_STOP_ROOT]		= "are whole",
		[CALLCHAIN_STOP_DUMP_END]	= "end where the stack dump does",
		[CALLCHAIN_STOP_NO_UNWIND_INFO]	= "end in code that could not be unwound",
		[CALLCHAIN_STOP_NO_BINARY]	= "end in a file that is missing or has changed",
		[CALLCHAIN_STOP_MAX_STACK]	= "end at a limit on the number of frames",
		[CALLCHAIN_STOP_BAD_FRAME]	= "end at a frame that makes no sense",
		[CALLCHAIN_STOP_OTHER_STACK]	= "have their callers on another stack",
	};

	return symptoms[stop];
}

const char *callchain_stops__cure(const struct callchain_stops *stops,
				  const struct stack_break *brk)
{
	struct cure_context context = stops->context;

	context.unwound = !(brk->events & ~stops->unwound_events);
	context.has_kernel = brk->events & stops->kernel_events;
	context.frame_pointers = 2 * brk->with_frame_pointers > brk->samples;
	context.through_generated = stops->through_generated >
				    THROUGH_PER_BREAK * stops->by_cause[STACK_CAUSE_GENERATED_CODE];
	return cure__for_cut(&context, brk->cause, brk->dso, brk->runtime);
}

/* The largest break of the commonest cause, or NULL. @cut is set to the stacks that count. */
static const struct stack_break *callchain_stops__worst(const struct callchain_stops *stops,
							u64 *cut)
{
	const struct stack_break *worst = NULL;
	struct u64_map_slot *slot;

	*cut = 0;
	u64_map__for_each(&stops->breaks, slot) {
		const struct stack_break *brk = slot->value;
		bool worse;

		/* Whoever sets a limit knows of it. */
		if (brk->stop == CALLCHAIN_STOP_MAX_STACK && !callchain_param.default_max_stack)
			continue;

		*cut += brk->samples;
		if (!worst)
			worse = true;
		else if (brk->cause == worst->cause)
			worse = brk->samples > worst->samples;
		else if (stops->by_cause[brk->cause] == stops->by_cause[worst->cause])
			worse = brk->cause < worst->cause;
		else
			worse = stops->by_cause[brk->cause] > stops->by_cause[worst->cause];
		if (worse)
			worst = brk;
	}
	return worst;
}

bool callchain_stops__notice(const struct callchain_stops *stops, char separator, char *buf,
			     size_t size)
{
	u64 cut, samples;
	const struct stack_break *worst = callchain_stops__worst(stops, &cut);
	const char *symptom;
	char full_dump[64];

	if (!worst || cut * 100 < stops->total * NOTICE_MIN_PERCENT)
		return false;

	symptom = stack_cause__symptom(worst->cause);
	if (worst->cause == STACK_CAUSE_FULL_DUMP && stops->dump_size >= 1024) {
		scnprintf(full_dump, sizeof(full_dump), "end where the %u KB dump does",
			  (stops->dump_size + 512) / 1024);
		symptom = full_dump;
	}

	samples = stops->by_cause[worst->cause];
	scnprintf(buf, size, "%" PRIu64 " of %" PRIu64 " stacks (%.1f%%) %s.%c%s", samples,
		  stops->total, 100.0 * samples / stops->total, symptom, separator,
		  callchain_stops__cure(stops, worst));
	return true;
}
