// SPDX-License-Identifier: GPL-2.0
/* Skid that no simulated program has: in, into and out of the kernel, and without binaries. */
#include <elf.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "tests.h"
#include "util/callchain-origin.h"
#include "util/debug.h"
#include "util/event.h"
#include "util/evsel.h"
#include "util/hist.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/maps.h"
#include "util/sample.h"
#include "util/thread.h"
#include "util/unwind.h"
#include "hists_common.h"

#define K		PERF_CONTEXT_KERNEL
#define U		PERF_CONTEXT_USER
#define IN_KERNEL	(PERF_RECORD_MISC_KERNEL | PERF_RECORD_MISC_EXACT_IP)
#define IN_USER		(PERF_RECORD_MISC_USER | PERF_RECORD_MISC_EXACT_IP)

#define SCHEDULE	FAKE_IP_KERNEL_SCHEDULE
#define FAULT		FAKE_IP_KERNEL_PAGE_FAULT
#define OPEN		FAKE_IP_KERNEL_SYS_PERF_EVENT_OPEN
#define MAIN		FAKE_IP_PERF_MAIN
#define RUN		FAKE_IP_PERF_RUN_COMMAND
#define RECORD		FAKE_IP_PERF_CMD_RECORD

#define FRAME(ip, origin)	{ ip, CALLCHAIN_ORIGIN_##origin }

static const struct skid_case {
	const char *name;
	u16 misc;
	u64 ip, chain[8];
	struct {
		u64 ip;
		enum callchain_origin origin;
	} want[6];
} cases[] = {
	{ "no skid", IN_USER, RUN, { U, RUN, MAIN + 9 },
	  { FRAME(RUN, IP), FRAME(MAIN + 9, FP) } },
	{ "not precise", PERF_RECORD_MISC_USER, RUN, { U, RECORD, MAIN + 9 },
	  { FRAME(RECORD, IP), FRAME(MAIN + 9, FP) } },
	{ "within a function", IN_USER, RUN, { U, RUN + 4, MAIN + 9 },
	  { FRAME(RUN, IP), FRAME(MAIN + 9, FP) } },
	{ "into a call", IN_USER, RUN, { U, RECORD, RUN + 9, MAIN + 9 },
	  { FRAME(RUN, IP), FRAME(MAIN + 9, REPAIRED) } },
	{ "out of a call", IN_USER, RECORD, { U, RUN + 9, MAIN + 9 },
	  { FRAME(RECORD, PRECISE), FRAME(RUN + 9, IP), FRAME(MAIN + 9, FP) } },
	{ "into the kernel", IN_USER, RUN, { K, FAULT, U, RUN + 4, MAIN + 9 },
	  { FRAME(RUN, IP), FRAME(MAIN + 9, FP) } },
	{ "into a call in the kernel", IN_KERNEL, FAULT,
	  { K, SCHEDULE, FAULT + 9, OPEN + 9, U, RUN, MAIN + 9 },
	  { FRAME(FAULT, IP), FRAME(OPEN + 9, REPAIRED), FRAME(RUN, IP), FRAME(MAIN + 9, FP) } },
	{ "out of the kernel", IN_KERNEL, FAULT, { U, RUN, MAIN + 9 },
	  { FRAME(FAULT, PRECISE), FRAME(RUN, IP), FRAME(MAIN + 9, FP) } },
};

static bool is_wanted(const struct unwind_stack *stack, const struct skid_case *c)
{
	unsigned int nr = 0, in_kernel = 0;

	for (; c->want[nr].ip; nr++) {
		in_kernel += c->want[nr].ip >= FAKE_MAP_KERNEL;
		if (nr >= stack->nr || stack->frames[nr].ip != c->want[nr].ip ||
		    stack->frames[nr].origin != c->want[nr].origin)
			return false;
	}
	return nr == stack->nr && in_kernel == stack->user;
}

static bool run_case(const struct skid_case *c, struct thread *thread, struct evsel *evsel)
{
	u64 words[1 + ARRAY_SIZE(c->chain)];
	struct unwind_stack stack;
	struct perf_sample sample = {
		.evsel = evsel,
		.ip = c->ip,
		.misc = c->misc,
		.cpumode = c->misc & PERF_RECORD_MISC_CPUMODE_MASK,
		.callchain = (struct ip_callchain *)words,
	};
	bool ok;

	for (words[0] = 0; c->chain[words[0]]; words[0]++)
		words[1 + words[0]] = c->chain[words[0]];

	unwind_stack__init(&stack, PERF_MAX_STACK_DEPTH);
	ok = !unwind__sample(&stack, thread, &sample, /*symbols=*/true) && is_wanted(&stack, c);
	for (unsigned int i = 0; !ok && i < stack.nr; i++) {
		pr_debug("%s: got %" PRIx64 " %s\n", c->name, stack.frames[i].ip,
			 callchain_origin__name(stack.frames[i].origin));
	}
	unwind_stack__exit(&stack);
	return ok;
}

/* The fake machine has its kernel among the maps of each process. */
static bool move_kernel_map(struct machine *machine, struct thread *thread)
{
	struct map *map = maps__find(thread__maps(thread), FAKE_MAP_KERNEL);
	bool moved = map && !maps__insert(machine__kernel_maps(machine), map);

	if (moved)
		maps__remove(thread__maps(thread), map);
	map__put(map);
	return moved;
}

static int test__unwind_skid(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct perf_event_attr attr = { .sample_type = PERF_SAMPLE_CALLCHAIN };
	struct evsel *evsel = evsel__new(&attr);
	struct thread *thread = NULL;
	struct machines machines;
	struct machine *machine;
	int ret = TEST_FAIL;

	TEST_ASSERT_VAL("no machines", !machines__init(&machines, NULL));
	machine = setup_fake_machine(&machines);
	if (machine)
		thread = machine__findnew_thread(machine, FAKE_PID_PERF1, FAKE_PID_PERF1);
	if (thread && evsel && move_kernel_map(machine, thread)) {
		thread__set_e_machine(thread, EM_X86_64);
		ret = TEST_OK;
		for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
			if (!run_case(&cases[i], thread, evsel))
				ret = TEST_FAIL;
		}
	}

	thread__put(thread);
	machines__exit(&machines);
	evsel__put(evsel);
	return ret;
}

DEFINE_SUITE("Repair skid by symbols", unwind_skid);
