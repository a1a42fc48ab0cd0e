// SPDX-License-Identifier: GPL-2.0
/* Count why stacks end, and tell the user what to do about it. */
#include "callchain-stops.h"

#include <inttypes.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "callchain.h"
#include "callchain-origin.h"
#include "dso.h"
#include "evsel.h"
#include "jit/generated.h"
#include "map.h"
#include "sample.h"

/* Fewer cut stacks than this do little to a profile. */
#define NOTICE_MIN_PERCENT	5
#define MAX_DUMP_SIZE		65528

const struct callchain_cursor_node *
callchain_cursor__outermost(const struct callchain_cursor *cursor)
{
	const struct callchain_cursor_node *node = cursor->first, *found = NULL;

	for (u64 i = 0; i < cursor->nr; i++, node = node->next) {
		if (!node->ms.map)
			continue;
		found = node;
		if (callchain_param.order == ORDER_CALLER)
			break;
	}
	return found;
}

static bool callchain_cursor__is_unwound(const struct callchain_cursor *cursor)
{
	const struct callchain_cursor_node *node = cursor->first, *prev = NULL;

	/* One such frame may be the caller of an arm64 leaf, in a chain of frame pointers. */
	for (u64 i = 0; i < cursor->nr; i++, node = node->next) {
		if (node->origin != CALLCHAIN_ORIGIN_CFI)
			continue;
		if (prev && prev->ip != node->ip)
			return true;
		prev = node;
	}
	return false;
}

void callchain_stops__add(struct callchain_stops *stops, const struct perf_sample *sample,
			  const struct callchain_cursor *cursor)
{
	const struct perf_event_attr *attr = &sample->evsel->core.attr;

	stops->total++;
	stops->nr[cursor->stop]++;

	if (attr->sample_type & PERF_SAMPLE_STACK_USER)
		stops->dump_size = max(stops->dump_size, attr->sample_stack_user);
	stops->joined |= callchain_param.stitch || ip_callchain__is_stitched(sample->callchain);
	stops->from_branches |= evsel__has_branch_callstack(sample->evsel);
	if (!stops->unwound)
		stops->unwound = callchain_cursor__is_unwound(cursor);

	if (cursor->stop == CALLCHAIN_STOP_NO_UNWIND_INFO) {
		const struct callchain_cursor_node *node = callchain_cursor__outermost(cursor);

		stops->in_jit += node && dso__is_generated(map__dso(node->ms.map));
	}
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

static const char *callchain_stops__max_stack_cure(const struct callchain_stops *stops)
{
	if (stops->from_branches)
		return stops->joined ? "Record with --call-graph dwarf." :
				       "Try --stitch, or record with --call-graph dwarf.";
	if (!stops->unwound)
		return "Raise the sysctl kernel.perf_event_max_stack to record, "
		       "and --max-stack to report.";
	if (!stops->joined)
		return "Try --stitch, or a higher --max-stack.";
	return "A stitched stack holds " __stringify(CALLCHAIN_STITCH_MAX_STACK)
	       " frames, so only the outermost callers are lost.";
}

const char *callchain_stops__cure(const struct callchain_stops *stops, enum callchain_stop stop,
				  bool in_jit)
{
	switch (stop) {
	case CALLCHAIN_STOP_DUMP_END:
		if (stops->joined)
			return "Record with 'perf stitch record', "
			       "or with the largest dumps: --call-graph dwarf,65528.";
		if (stops->dump_size >= MAX_DUMP_SIZE)
			return "Try --stitch.";
		return "Try --stitch, or record with 'perf stitch record'.";
	case CALLCHAIN_STOP_NO_UNWIND_INFO:
		if (in_jit)
			return "Have the JIT keep frame pointers or describe its frames: "
			       "java -XX:+PreserveFramePointer, "
			       "node --perf-prof-unwinding-info --perf-prof, python -X perf_jit.";
		if (stops->unwound)
			return "Install that code's debug package, "
			       "or build it with -fasynchronous-unwind-tables.";
		return "Record with --call-graph dwarf, or build with -fno-omit-frame-pointer.";
	case CALLCHAIN_STOP_NO_BINARY:
		return "Bring the recorded files here with 'perf archive', "
		       "or point --symfs at them.";
	case CALLCHAIN_STOP_MAX_STACK:
		return callchain_stops__max_stack_cure(stops);
	case CALLCHAIN_STOP_BAD_FRAME:
		if (stops->unwound)
			return "The unwind tables may be wrong there: "
			       "check the CFI directives of any assembly.";
		return "Record with --call-graph dwarf, or build with -fno-omit-frame-pointer.";
	case CALLCHAIN_STOP_OTHER_STACK:
		return "A dump holds one stack: build with -fno-omit-frame-pointer "
		       "and record with --call-graph fp.";
	case CALLCHAIN_STOP_ROOT:
	case CALLCHAIN_STOP_MAX:
	default:
		return "";
	}
}

bool callchain_stops__notice(const struct callchain_stops *stops, char separator, char *buf,
			     size_t size)
{
	enum callchain_stop worst = CALLCHAIN_STOP_DUMP_END;
	char dump_end[64];
	const char *symptom;
	u64 cut = 0;

	for (enum callchain_stop stop = worst; stop < CALLCHAIN_STOP_MAX; stop++) {
		/* Whoever sets a limit knows of it. */
		if (stop == CALLCHAIN_STOP_MAX_STACK && !callchain_param.default_max_stack)
			continue;
		cut += stops->nr[stop];
		if (stops->nr[stop] > stops->nr[worst])
			worst = stop;
	}
	if (!cut || cut * 100 < stops->total * NOTICE_MIN_PERCENT)
		return false;

	symptom = callchain_stop__symptom(worst);
	if (worst == CALLCHAIN_STOP_DUMP_END && stops->dump_size >= 1024) {
		scnprintf(dump_end, sizeof(dump_end), "end where the %u KB dump does",
			  (stops->dump_size + 512) / 1024);
		symptom = dump_end;
	}

	scnprintf(buf, size, "%" PRIu64 " of %" PRIu64 " stacks (%.1f%%) %s.%c%s",
		  stops->nr[worst], stops->total, 100.0 * stops->nr[worst] / stops->total, symptom,
		  separator,
		  callchain_stops__cure(stops, worst, stops->in_jit * 2 > stops->nr[worst]));
	return true;
}
