// SPDX-License-Identifier: GPL-2.0
/* The names of origins and stops, and their encoding in a callchain. */
#include "callchain-origin.h"

#include <linux/kernel.h>
#include <linux/perf_event.h>

#include "callchain-read.h"
#include "event.h"

#define STOP_RUN_MIN	2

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

unsigned int callchain__encode(const struct unwind_stack *stack, u64 *ips, unsigned int room)
{
	const unsigned int longest_stop = STOP_RUN_MIN + CALLCHAIN_STOP_MAX - 1;
	enum callchain_origin implied = CALLCHAIN_ORIGIN_MAX;
	enum callchain_stop stop = stack->stop;
	unsigned int nr = 0;

	if (room < longest_stop)
		return 0;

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
	u64 run = 0;

	for (u64 i = ip_callchain__user_start(chain); i < chain->nr; i++) {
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
