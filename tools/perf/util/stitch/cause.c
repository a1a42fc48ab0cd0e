// SPDX-License-Identifier: GPL-2.0
/* From a stack's stop and frames to the cause of its being cut, and the code to blame. */
#include "stitch/cause.h"

#include <string.h>
#include <linux/kernel.h>
#include <linux/perf_event.h>

#include "callchain.h"
#include "callchain-origin.h"
#include "callchain-read.h"
#include "dso.h"
#include "dso-image.h"
#include "evsel.h"
#include "jit/generated.h"
#include "map.h"
#include "off_cpu.h"
#include "sample.h"
#include "symbol.h"
#include "thread.h"
#include "unwind-cfi/arch.h"
#ifdef HAVE_LIBDW_SUPPORT
#include "unwind-cfi/lookup.h"
#include "unwind-cfi/rule.h"
#endif

static const struct {
	const char *name, *symptom;
} causes[STACK_CAUSE_MAX] = {
	[STACK_CAUSE_NO_CALLCHAIN] = {
		"no-callchain", "were recorded without their callers" },
	[STACK_CAUSE_NO_USER_STACK] = {
		"no-user-stack", "were taken in the kernel, when there was no user stack" },
	[STACK_CAUSE_UNMAPPED] = {
		"unmapped", "end at an address that is in no recorded mapping" },
	[STACK_CAUSE_NO_FRAME_POINTER] = {
		"no-frame-pointer", "have frame pointers that lead to no known root" },
	[STACK_CAUSE_CHAIN_LIMIT] = {
		"chain-limit", "end at the kernel's limit on the number of frames" },
	[STACK_CAUSE_BRANCH_LIMIT] = {
		"branch-limit", "end where the CPU's record of calls does" },
	[STACK_CAUSE_SHORT_DUMP] = {
		"short-dump", "end where the stack dump does" },
	[STACK_CAUSE_FULL_DUMP] = {
		"full-dump", "are deeper than the stack dump that was asked for" },
	[STACK_CAUSE_LARGEST_DUMP] = {
		"largest-dump", "are deeper than the largest stack dump, of 64 KB" },
	[STACK_CAUSE_TOO_DEEP] = {
		"too-deep", "are deeper than 64 KB and than the kernel's 127 frames" },
	[STACK_CAUSE_UNTOUCHED_PAGE] = {
		"untouched-page",
		"end in a large frame, whose untouched pages the kernel does not copy" },
	[STACK_CAUSE_ABSENT_PAGE] = {
		"absent-page", "end at a page of the stack that was not in memory" },
	[STACK_CAUSE_MISSING_FILE] = {
		"missing-file", "end in a file that is missing or has changed" },
	[STACK_CAUSE_GENERATED_CODE] = {
		"generated-code", "end in generated code that could not be unwound" },
	[STACK_CAUSE_NO_TABLES] = {
		"no-tables", "end in code that has no unwind table" },
	[STACK_CAUSE_BAD_FRAME] = {
		"bad-frame", "end at a frame that makes no sense" },
	[STACK_CAUSE_SKID] = {
		"skid", "were read too long after their precise event" },
	[STACK_CAUSE_OTHER_STACK] = {
		"other-stack", "have their callers on another stack" },
	[STACK_CAUSE_READER_LIMIT] = {
		"reader-limit", "end at a limit on the number of frames" },
	[STACK_CAUSE_STITCH_LIMIT] = {
		"stitch-limit",
		"have more than " __stringify(CALLCHAIN_STITCH_MAX_STACK) " frames" },
	[STACK_CAUSE_UNREAD_WAIT] = {
		"unread-wait", "are of waits whose stack could not be read, or not all of it" },
	[STACK_CAUSE_UNSAMPLED] = {
		"unsampled", "stand for time on a CPU that has no sample" },
};

const char *stack_cause__name(enum stack_cause cause)
{
	return causes[cause].name;
}

const char *stack_cause__symptom(enum stack_cause cause)
{
	return causes[cause].symptom;
}

bool stack_cause__has_place(enum stack_cause cause)
{
	return cause != STACK_CAUSE_NO_CALLCHAIN && cause != STACK_CAUSE_UNREAD_WAIT &&
	       cause != STACK_CAUSE_UNSAMPLED;
}

u64 callchain_cursor_node__lookup_ip(const struct callchain_cursor_node *node)
{
	return node->return_address ? node->ip - 1 : node->ip;
}

bool perf_sample__is_unwound(const struct perf_sample *sample)
{
	if (ip_callchain__is_stitched(sample->callchain))
		return ip_callchain__cut(sample->callchain) != CALLCHAIN_CUT_NO_DUMP;
	return perf_sample__has_dump(sample);
}

/* The outermost frame that lies in a map and, if that is given, satisfies @wanted. */
static const struct callchain_cursor_node *
find_outermost(const struct callchain_cursor *cursor,
	       bool (*wanted)(const struct callchain_cursor_node *node))
{
	const struct callchain_cursor_node *node = cursor->first, *found = NULL;

	for (u64 i = 0; i < cursor->nr; i++, node = node->next) {
		if (!node->ms.map || (wanted && !wanted(node)))
			continue;
		found = node;
		if (callchain_param.order == ORDER_CALLER)
			break;
	}
	return found;
}

static bool is_not_by_frame_pointer(const struct callchain_cursor_node *node)
{
	return node->origin != CALLCHAIN_ORIGIN_FP;
}

static bool is_from_dump(const struct callchain_cursor_node *node)
{
	return node->origin != CALLCHAIN_ORIGIN_JOINED && node->origin != CALLCHAIN_ORIGIN_FP;
}

static bool is_in_missing_file(const struct callchain_cursor_node *node)
{
	struct dso *dso = map__dso(node->ms.map);

	return !dso__kernel(dso) && !dso__is_generated(dso) && !dso__image(dso);
}

/* The kernel's chain may have led out of the missing file, and ended in one that is here. */
static const struct callchain_cursor_node *missing_file(const struct callchain_cursor *cursor)
{
	const struct callchain_cursor_node *last = find_outermost(cursor, is_not_by_frame_pointer);

	if (last && is_in_missing_file(last))
		return last;
	return find_outermost(cursor, is_in_missing_file) ?: last;
}

#ifdef HAVE_LIBDW_SUPPORT
/* Look the frame's unwind rule up. Returns false if perf has no rules for such code. */
static bool find_rule(const struct callchain_cursor_node *node, const struct cfi_rule **rule)
{
	struct dso *dso = map__dso(node->ms.map);
	struct thread *thread = node->ms.thread;
	const struct unwind_arch *arch;

	if (!thread || dso__kernel(dso) || dso__is_generated(dso))
		return false;

	arch = unwind_arch__find(thread__e_machine(thread, /*machine=*/NULL, /*e_flags=*/NULL));
	if (!arch)
		return false;

	*rule = maps__cfi_lookup(thread__maps(thread), arch,
				 callchain_cursor_node__lookup_ip(node)).rule;
	return true;
}

static bool lacks_rule(const struct callchain_cursor_node *node)
{
	const struct cfi_rule *rule;

	return find_rule(node, &rule) && !rule && !is_in_missing_file(node);
}

static bool lacks_frame_record(const struct callchain_cursor_node *node)
{
	const struct cfi_rule *rule;

	/* A leaf needs none, and the kernel's chain does not reach as far as joining does. */
	if (node->origin == CALLCHAIN_ORIGIN_IP || node->origin == CALLCHAIN_ORIGIN_PRECISE ||
	    node->origin == CALLCHAIN_ORIGIN_JOINED)
		return false;

	return find_rule(node, &rule) && rule && !rule->frame_record && !rule->signal;
}
#else
static bool lacks_rule(const struct callchain_cursor_node *node __maybe_unused)
{
	return false;
}

static bool lacks_frame_record(const struct callchain_cursor_node *node __maybe_unused)
{
	return true;
}
#endif

bool callchain_cursor__keeps_frame_pointers(const struct callchain_cursor *cursor)
{
	return !find_outermost(cursor, lacks_frame_record);
}

static enum stack_cause dump_end_cause(const struct callchain_cursor *cursor,
				       const struct callchain_cursor_node **culprit)
{
	if (cursor->cut & CALLCHAIN_CUT_FULL)
		return STACK_CAUSE_FULL_DUMP;
	if (cursor->cut & CALLCHAIN_CUT_LARGEST)
		return cursor->nr >= PERF_MAX_STACK_DEPTH ? STACK_CAUSE_TOO_DEEP :
							    STACK_CAUSE_LARGEST_DUMP;
	if (!(cursor->cut & (CALLCHAIN_CUT_UNTOUCHED | CALLCHAIN_CUT_ABSENT)))
		return STACK_CAUSE_SHORT_DUMP;

	/* Without a rule, it was only a guess that the caller lies where the dump ends. */
	if (lacks_rule(*culprit))
		return STACK_CAUSE_NO_TABLES;
	if (cursor->cut & CALLCHAIN_CUT_ABSENT)
		return STACK_CAUSE_ABSENT_PAGE;

	*culprit = find_outermost(cursor, is_from_dump) ?: *culprit;
	return STACK_CAUSE_UNTOUCHED_PAGE;
}

static enum stack_cause max_stack_cause(const struct callchain_cursor *cursor,
					const struct perf_sample *sample)
{
	if (evsel__has_branch_callstack(sample->evsel))
		return STACK_CAUSE_BRANCH_LIMIT;
	if (!perf_sample__is_unwound(sample))
		return STACK_CAUSE_CHAIN_LIMIT;
	if (cursor->nr >= CALLCHAIN_STITCH_MAX_STACK || callchain_param.stitch ||
	    ip_callchain__is_stitched(sample->callchain))
		return STACK_CAUSE_STITCH_LIMIT;
	return STACK_CAUSE_READER_LIMIT;
}

/* Inside execve(), the registers still point at the stack that it is throwing away. */
static bool is_in_exec(const struct callchain_cursor *cursor, const struct perf_sample *sample,
		       const struct callchain_cursor_node *outermost)
{
	if (sample->cpumode != PERF_RECORD_MISC_KERNEL ||
	    outermost->origin != CALLCHAIN_ORIGIN_IP || !perf_sample__is_unwound(sample))
		return false;

	return cursor->stop == CALLCHAIN_STOP_OTHER_STACK ||
	       (outermost->ms.sym && strstr(outermost->ms.sym->name, "execve"));
}

/* Without the kernel's sample of a switch, a wait has two registers at best. */
static bool is_unread_wait(const struct callchain_cursor *cursor, const struct perf_sample *sample)
{
	if (!evsel__name_is(sample->evsel, OFFCPU_EVENT))
		return false;
	return !sample->ip || (sample->evsel->core.attr.exclude_kernel &&
			       cursor->stop == CALLCHAIN_STOP_BAD_FRAME);
}

enum stack_cause callchain_cursor__cause(const struct callchain_cursor *cursor,
					 const struct perf_sample *sample,
					 const struct callchain_cursor_node **culprit)
{
	const struct callchain_cursor_node *node = find_outermost(cursor, /*wanted=*/NULL);
	struct dso *dso = node ? map__dso(node->ms.map) : NULL;

	*culprit = node;
	if (is_unread_wait(cursor, sample))
		return STACK_CAUSE_UNREAD_WAIT;
	if (!sample->callchain && !perf_sample__has_dump(sample))
		return sample->ip || sample->period ? STACK_CAUSE_NO_CALLCHAIN :
						      STACK_CAUSE_UNSAMPLED;
	if (cursor->stop == CALLCHAIN_STOP_MAX_STACK)
		return max_stack_cause(cursor, sample);
	if (!dso)
		return STACK_CAUSE_UNMAPPED;
	if (dso__kernel(dso) || is_in_exec(cursor, sample, node))
		return STACK_CAUSE_NO_USER_STACK;
	if (!perf_sample__is_unwound(sample))
		return STACK_CAUSE_NO_FRAME_POINTER;

	switch (cursor->stop) {
	case CALLCHAIN_STOP_DUMP_END:
		return dump_end_cause(cursor, culprit);
	case CALLCHAIN_STOP_NO_BINARY:
		*culprit = missing_file(cursor) ?: node;
		return STACK_CAUSE_MISSING_FILE;
	case CALLCHAIN_STOP_OTHER_STACK:
		return STACK_CAUSE_OTHER_STACK;
	case CALLCHAIN_STOP_BAD_FRAME:
		if (node->origin == CALLCHAIN_ORIGIN_PRECISE)
			return STACK_CAUSE_SKID;
		return dso__is_generated(dso) ? STACK_CAUSE_GENERATED_CODE : STACK_CAUSE_BAD_FRAME;
	case CALLCHAIN_STOP_NO_UNWIND_INFO:
	case CALLCHAIN_STOP_ROOT:
	case CALLCHAIN_STOP_MAX_STACK:
	case CALLCHAIN_STOP_MAX:
	default:
		return dso__is_generated(dso) ? STACK_CAUSE_GENERATED_CODE : STACK_CAUSE_NO_TABLES;
	}
}
