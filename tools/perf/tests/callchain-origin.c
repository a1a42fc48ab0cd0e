// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "callchain-origin.h"
#include "debug.h"
#include "event.h"
#include "tests.h"

#define USER		PERF_CONTEXT_USER
#define KERNEL		PERF_CONTEXT_KERNEL
#define MAX_FRAMES	300
#define ROOM		(MAX_FRAMES * (CALLCHAIN_ORIGIN_MAX + 1) + 16)

/* Files that users have stored hold exactly this. */
static int test__format(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const u64 want[] = {
		USER, 0x1000, 0x1fff, 0x3000, USER, USER, USER, USER, 0x3fff,
		USER, USER, USER, 0x4fff, 0x5fff, USER, USER, USER,
	};
	struct unwind_stack stack;
	u64 ips[64];

	unwind_stack__init(&stack, 8);
	unwind_stack__push(&stack, 0x1000, CALLCHAIN_ORIGIN_IP, true);
	unwind_stack__push(&stack, 0x2000, CALLCHAIN_ORIGIN_CFI, false);
	unwind_stack__push(&stack, 0x3000, CALLCHAIN_ORIGIN_CFI, true);
	unwind_stack__push(&stack, 0x4000, CALLCHAIN_ORIGIN_FP, false);
	unwind_stack__push(&stack, 0x5000, CALLCHAIN_ORIGIN_JOINED, false);
	unwind_stack__push(&stack, 0x6000, CALLCHAIN_ORIGIN_JOINED, false);
	stack.stop = CALLCHAIN_STOP_DUMP_END;

	TEST_ASSERT_VAL("length",
			callchain__encode(&stack, ips, ARRAY_SIZE(ips)) == ARRAY_SIZE(want));
	TEST_ASSERT_VAL("entries", !memcmp(ips, want, sizeof(want)));
	return TEST_OK;
}

/* So do these lengths of the run between the kernel's frames and the user's. */
static int test__cut(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const enum callchain_cut dumps[] = {
		CALLCHAIN_CUT_FULL, CALLCHAIN_CUT_UNTOUCHED, CALLCHAIN_CUT_LARGEST,
		CALLCHAIN_CUT_ABSENT,
	};
	static const enum callchain_cut joins[] = {
		0, CALLCHAIN_CUT_CONTESTED, CALLCHAIN_CUT_UNPROVEN,
	};
	static const u64 user_part[] = { USER, 0x1000, USER, USER, USER };
	const unsigned int kernel_len = 2;
	u64 words[64] = { 0, KERNEL, 0xffffffff81000000 };
	struct ip_callchain *chain = (void *)words;
	u64 *ips = chain->ips + kernel_len;
	struct unwind_stack in, out;

	unwind_stack__init(&in, 8);
	unwind_stack__push(&in, 0x1000, CALLCHAIN_ORIGIN_IP, true);
	in.stop = CALLCHAIN_STOP_DUMP_END;

	for (unsigned int i = 0; i < ARRAY_SIZE(dumps) * ARRAY_SIZE(joins); i++) {
		unsigned int run = i + 1, nr;

		in.cut = dumps[i / ARRAY_SIZE(joins)] | joins[i % ARRAY_SIZE(joins)];
		nr = callchain__encode(&in, ips, 32);
		TEST_ASSERT_VAL("length", nr == run + ARRAY_SIZE(user_part));
		TEST_ASSERT_VAL("the run", ips[0] == KERNEL && ips[run - 1] == KERNEL);
		TEST_ASSERT_VAL("the rest", !memcmp(ips + run, user_part, sizeof(user_part)));

		chain->nr = kernel_len + nr;
		TEST_ASSERT_VAL("start", ip_callchain__stitched_start(chain) == kernel_len);
		unwind_stack__init(&out, 8);
		callchain__decode(&out, chain);
		TEST_ASSERT_VAL("decoded", out.nr == 1 && out.stop == in.stop && out.cut == in.cut);
	}

	in.stop = CALLCHAIN_STOP_NO_UNWIND_INFO;
	in.cut = CALLCHAIN_CUT_NO_DUMP;
	chain->nr = kernel_len + callchain__encode(&in, ips, 32);
	TEST_ASSERT_VAL("the run for no dump", ips[12] == KERNEL && ips[13] == USER);
	TEST_ASSERT_VAL("no dump", ip_callchain__cut(chain) == CALLCHAIN_CUT_NO_DUMP);

	in.stop = CALLCHAIN_STOP_ROOT;
	callchain__encode(&in, ips, 32);
	TEST_ASSERT_VAL("a whole stack has a run", ips[0] == USER);
	return TEST_OK;
}

static bool round_trips(const struct unwind_stack *in, unsigned int room)
{
	static u64 words[1 + ROOM];
	struct ip_callchain *chain = (void *)words;
	struct unwind_stack out;
	bool ok;

	chain->nr = callchain__encode(in, chain->ips, room);
	if (chain->nr > room || !ip_callchain__is_stitched(chain))
		return false;

	unwind_stack__init(&out, MAX_FRAMES);
	callchain__decode(&out, chain);
	if (out.nr == in->nr)
		ok = out.stop == in->stop;
	else
		ok = out.nr < in->nr && room < ROOM && out.stop == CALLCHAIN_STOP_MAX_STACK;

	for (unsigned int i = 0; ok && i < out.nr; i++) {
		ok = out.frames[i].origin == in->frames[i].origin &&
		     unwind_frame__lookup_ip(&out.frames[i]) ==
			     unwind_frame__lookup_ip(&in->frames[i]);
	}
	unwind_stack__exit(&out);
	return ok;
}

static int test__round_trip(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	unsigned int seed = 1;

	for (int round = 0; round < 2000; round++) {
		int nr = rand_r(&seed) % MAX_FRAMES, origin = CALLCHAIN_ORIGIN_IP;
		struct unwind_stack stack;
		bool ok;

		unwind_stack__init(&stack, MAX_FRAMES);
		while (nr--) {
			if (rand_r(&seed) % 4 == 0)
				origin = rand_r(&seed) % CALLCHAIN_ORIGIN_MAX;
			unwind_stack__push(&stack, 1ULL + rand_r(&seed), origin,
					   rand_r(&seed) % 8 == 0);
		}
		stack.stop = rand_r(&seed) % CALLCHAIN_STOP_MAX;
		stack.cut = rand_r(&seed) % 2 ? CALLCHAIN_CUT_UNTOUCHED : CALLCHAIN_CUT_UNKNOWN;

		ok = round_trips(&stack, ROOM) && round_trips(&stack, 8 + rand_r(&seed) % 400);
		unwind_stack__exit(&stack);
		TEST_ASSERT_VAL("a stack did not come back", ok);
	}
	return TEST_OK;
}

static struct test_case tests__callchain_origin[] = {
	TEST_CASE("The format", format),
	TEST_CASE("Why a dump ended, and why it was not joined", cut),
	TEST_CASE("Any stack comes back, or a marked prefix of it", round_trip),
	{ .name = NULL, }
};

struct test_suite suite__callchain_origin = {
	.desc = "Origins and stops in a callchain",
	.test_cases = tests__callchain_origin,
};
