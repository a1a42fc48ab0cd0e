// SPDX-License-Identifier: GPL-2.0
/* The names of origins and stops, and their encoding in a callchain. */
#include "callchain-origin.h"

#include <linux/kernel.h>
#include <linux/perf_event.h>

#include "callchain-read.h"
#include "event.h"

#define STOP_RUN_MIN	2

/* What a run of PERF_CONTEXT_KERNEL of each length says. Files hold these: append only. */
static const enum callchain_cut cut_by_run[] = {
	[0]  = CALLCHAIN_CUT_UNKNOWN,
	[1]  = CALLCHAIN_CUT_FULL,
	[2]  = CALLCHAIN_CUT_FULL | CALLCHAIN_CUT_CONTESTED,
	[3]  = CALLCHAIN_CUT_FULL | CALLCHAIN_CUT_UNPROVEN,
	[4]  = CALLCHAIN_CUT_UNTOUCHED,
	[5]  = CALLCHAIN_CUT_UNTOUCHED | CALLCHAIN_CUT_CONTESTED,
	[6]  = CALLCHAIN_CUT_UNTOUCHED | CALLCHAIN_CUT_UNPROVEN,
	[7]  = CALLCHAIN_CUT_LARGEST,
	[8]  = CALLCHAIN_CUT_LARGEST | CALLCHAIN_CUT_CONTESTED,
	[9]  = CALLCHAIN_CUT_LARGEST | CALLCHAIN_CUT_UNPROVEN,
	[10] = CALLCHAIN_CUT_ABSENT,
	[11] = CALLCHAIN_CUT_ABSENT | CALLCHAIN_CUT_CONTESTED,
	[12] = CALLCHAIN_CUT_ABSENT | CALLCHAIN_CUT_UNPROVEN,
	[13] = CALLCHAIN_CUT_NO_DUMP,
};

const char *callchain_origin__name(enum callchain_origin origin)
{
	static const char * const names[CALLCHAIN_ORIGIN_MAX] = {
		[CALLCHAIN_ORIGIN_IP]		= "ip",
		[CALLCHAIN_ORIGIN_CFI]		= "cfi",
		[CALLCHAIN_ORIGIN_JOINED]	= "joined",
		[CALLCHAIN_ORIGIN_FP]		= "fp",
		[CALLCHAIN_ORIGIN_PRECISE]	= "precise",
		[CALLCHAIN_ORIGIN_REPAIRED]	= "repaired",
		[CALLCHAIN_ORIGIN_LBR]		= "lbr",
		[CALLCHAIN_ORIGIN_CODE]		= "code",
	};

	return names[origin];
}

const char *callchain_stop__name(enum callchain_stop stop)
{
	static const char * const names[CALLCHAIN_STOP_MAX] = {
		[CALLCHAIN_STOP_ROOT]		= "root",
		[CALLCHAIN_STOP_DUMP_END]	= "dump-end",
		[CALLCHAIN_STOP_NO_UNWIND_INFO]	= "no-unwind-info",
		[CALLCHAIN_STOP_NO_BINARY]	= "no-binary",
		[CALLCHAIN_STOP_MAX_STACK]	= "max-stack",
		[CALLCHAIN_STOP_BAD_FRAME]	= "bad-frame",
		[CALLCHAIN_STOP_OTHER_STACK]	= "other-stack",
	};

	return names[stop];
}

bool ip_callchain__is_stitched(const struct ip_callchain *chain)
{
	return chain && chain->nr >= STOP_RUN_MIN &&
	       chain->ips[chain->nr - 1] == PERF_CONTEXT_USER &&
	       chain->ips[chain->nr - 2] == PERF_CONTEXT_USER;
}

u64 ip_callchain__stitched_start(const struct ip_callchain *chain)
{
	u64 start = ip_callchain__user_start(chain);

	while (start && chain->ips[start - 1] == PERF_CONTEXT_KERNEL)
		start--;
	return start;
}

enum callchain_cut ip_callchain__cut(const struct ip_callchain *chain)
{
	u64 run = ip_callchain__user_start(chain) - ip_callchain__stitched_start(chain);

	return run < ARRAY_SIZE(cut_by_run) ? cut_by_run[run] : CALLCHAIN_CUT_UNKNOWN;
}

/* The origin that a frame has when no run comes before it. */
static enum callchain_origin origin_after(enum callchain_origin origin)
{
	return origin == CALLCHAIN_ORIGIN_IP || origin == CALLCHAIN_ORIGIN_PRECISE ?
	       CALLCHAIN_ORIGIN_CFI : origin;
}

static unsigned int put_run(u64 *ips, unsigned int nr, unsigned int len)
{
	while (len--)
		ips[nr++] = PERF_CONTEXT_USER;
	return nr;
}

static unsigned int cut_run(const struct unwind_stack *stack)
{
	if (stack->stop == CALLCHAIN_STOP_ROOT ||
	    (stack->stop != CALLCHAIN_STOP_DUMP_END && stack->cut != CALLCHAIN_CUT_NO_DUMP))
		return 0;

	for (unsigned int run = 0; run < ARRAY_SIZE(cut_by_run); run++) {
		if (cut_by_run[run] == stack->cut)
			return run;
	}
	return 0;
}

unsigned int callchain__encode(const struct unwind_stack *stack, u64 *ips, unsigned int room)
{
	const unsigned int longest_stop = STOP_RUN_MIN + CALLCHAIN_STOP_MAX - 1;
	enum callchain_origin implied = CALLCHAIN_ORIGIN_MAX;
	enum callchain_stop stop = stack->stop;
	unsigned int nr = 0, cut = cut_run(stack);

	if (room < longest_stop)
		return 0;

	while (nr < cut && cut + longest_stop <= room)
		ips[nr++] = PERF_CONTEXT_KERNEL;

	for (unsigned int i = stack->user; i < stack->nr; i++) {
		const struct unwind_frame *frame = &stack->frames[i];
		unsigned int run = frame->origin == implied ? 0 : frame->origin + 1;
		u64 ip = unwind_frame__lookup_ip(frame);

		if (ip >= PERF_CONTEXT_MAX) {
			stop = CALLCHAIN_STOP_BAD_FRAME;
			break;
		}
		if (nr + run + 1 + longest_stop > room) {
			stop = CALLCHAIN_STOP_MAX_STACK;
			break;
		}
		nr = put_run(ips, nr, run);
		ips[nr++] = ip;
		implied = origin_after(frame->origin);
	}
	return put_run(ips, nr, STOP_RUN_MIN + stop);
}

void callchain__decode(struct unwind_stack *stack, const struct ip_callchain *chain)
{
	enum callchain_origin origin = CALLCHAIN_ORIGIN_CFI;
	u64 user = ip_callchain__user_start(chain);
	u64 run = 0;

	stack->cut = ip_callchain__cut(chain);

	for (u64 i = user; i < chain->nr; i++) {
		bool leaf = stack->nr == stack->user;
		u64 ip = chain->ips[i];

		if (ip == PERF_CONTEXT_USER) {
			run++;
			continue;
		}
		if (ip >= PERF_CONTEXT_MAX) {
			stack->stop = CALLCHAIN_STOP_BAD_FRAME;
			return;
		}
		/* What a later version may add is at least not taken for measured. */
		if (run)
			origin = run <= CALLCHAIN_ORIGIN_MAX ? run - 1 : CALLCHAIN_ORIGIN_JOINED;
		if (!unwind_stack__push(stack, ip + !leaf, origin, leaf))
			return;
		origin = origin_after(origin);
		run = 0;
	}
	run -= STOP_RUN_MIN;
	stack->stop = run < CALLCHAIN_STOP_MAX ? run : CALLCHAIN_STOP_BAD_FRAME;
}
