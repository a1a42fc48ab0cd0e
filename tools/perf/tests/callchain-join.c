// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "debug.h"
#include "stitch/join.h"
#include "tests.h"

/*
 * A stack is a string, root first. Each letter is a function with a frame of the
 * same size. What comes before a '|' is beyond the dump, as is the return address
 * of the frame after it.
 */
#define TOP		0x7fff0000
#define FRAME_SIZE	0x100
#define MAX_DEPTH	64

static void make_stack(struct unwind_stack *stack, const char *text)
{
	const char *bar = strchr(text, '|'), *first = bar ? bar + 1 : text;

	unwind_stack__init(stack, MAX_DEPTH);
	for (int i = strlen(first); i--;) {
		bool leaf = !stack->nr;
		u64 func = 0x1000 * first[i];
		/* Each callee has a call site of its own. */
		struct unwind_frame *frame = unwind_stack__push(stack, func + first[i + 1],
								CALLCHAIN_ORIGIN_CFI, leaf);

		frame->func = func;
		frame->cfa = TOP - FRAME_SIZE * (i + (bar ? bar - text : 0));
	}
	stack->stop = bar ? CALLCHAIN_STOP_DUMP_END : CALLCHAIN_STOP_ROOT;
}

static int learn(struct callchain_join *join, u64 thread, const char *text,
		 struct join_point *point)
{
	struct unwind_stack stack;

	make_stack(&stack, text);
	return callchain_join__learn(join, thread, &stack, point);
}

/* The joined stack, with a '|' first if it is still cut. */
static const char *complete(const struct join_point *point, const char *text)
{
	static char result[MAX_DEPTH + 2];
	struct unwind_stack stack;
	char *at = result;

	make_stack(&stack, text);
	callchain_join__complete(NULL, point, NULL, &stack);
	if (stack.stop != CALLCHAIN_STOP_ROOT)
		*at++ = '|';
	while (stack.nr--)
		*at++ = stack.frames[stack.nr].ip / 0x1000;
	*at = '\0';
	return result;
}

static int test__cases(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	/* Samples in the order of time. '*' marks the one to join, '2' those of another thread. */
	static const struct {
		const char *name, *samples, *want;
	} cases[] = {
		{ "from the past", "abc *ab|cde", "abcde" },
		{ "from the future", "*ab|cde abc", "abcde" },
		{ "at another call of the function", "abcx *ab|cde", "abcde" },
		{ "through cut samples", "abc ab|cde *abcd|efg", "abcdefg" },
		{ "as far as is known", "ab|cde *abcd|efg", "|cdefg" },
		{ "not at another depth", "ac *ab|cde", "|cde" },
		{ "not at another function", "abx *ab|cde", "|cde" },
		{ "not from another thread", "2abc *ab|cde", "|cde" },
		{ "not between two callers", "abc *ab|cde axc", "|cde" },
		{ "up to the frame in doubt", "abcd *abc|de axcd", "|cde" },
		{ "within a long call", "axcd axcd abcd *ab|cde abcd axcd axcd", "abcde" },
		{ "within the last call", "axcd axcd abcd *ab|cde", "abcde" },
		{ "not where callers alternate", "abcd axcd abcd *ab|cde abcd axcd abcd", "|cde" },
		{ "by the nearest phase",
		  "axc abc abc abc abc abc abc *ab|cde abc abc abc abc abc axc", "abcde" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct callchain_join *join = callchain_join__new();
		char samples[128], *rest = samples, *text;
		struct join_point point = {}, unused;
		const char *cut = NULL, *got;

		TEST_ASSERT_VAL("no memory", join);
		snprintf(samples, sizeof(samples), "%s", cases[i].samples);
		while ((text = strsep(&rest, " "))) {
			if (*text == '*')
				cut = text + 1;
			learn(join, *text == '2', text + (*text < 'a'),
			      *text == '*' ? &point : &unused);
		}
		got = complete(&point, cut);
		callchain_join__delete(join);
		if (strcmp(got, cases[i].want)) {
			pr_debug("%s: got %s, not %s\n", cases[i].name, got, cases[i].want);
			return TEST_FAIL;
		}
	}
	return TEST_OK;
}

/* Where a function at a depth has only one caller, no join is false, whatever is trimmed. */
static int test__never_false(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct callchain_join *join = callchain_join__new();
	unsigned int seed = 1, whole = 0, wrong = 0;

	TEST_ASSERT_VAL("no memory", join);
	for (int round = 0; round < 5000; round++) {
		int depth = 2 + rand_r(&seed) % 30, hidden = max(depth - 6, 1);
		char truth[MAX_DEPTH] = {}, text[MAX_DEPTH + 1];
		struct join_point point;
		const char *got;

		truth[depth - 1] = 'a' + rand_r(&seed) % 26;
		for (int i = depth - 1; i--;)
			truth[i] = 'a' + (truth[i + 1] * 7 + i) % 26;
		snprintf(text, sizeof(text), "%.*s|%s", hidden, truth, truth + hidden);

		learn(join, 1, depth < 8 ? truth : text, &point);
		got = complete(&point, depth < 8 ? truth : text);
		whole += *got != '|';
		if (*got == '|')
			wrong += !!strcmp(got + 1, truth + depth - strlen(got + 1));
		else
			wrong += !!strcmp(got, truth);

		if (round % 500 == 0)
			callchain_join__trim(join);
	}
	callchain_join__delete(join);
	TEST_ASSERT_EQUAL("false stacks", wrong, 0);
	TEST_ASSERT_VAL("too few are whole", whole > 4000);
	return TEST_OK;
}

static int test__bounded(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct callchain_join *join = callchain_join__new();
	struct join_point point;
	size_t bytes;
	int err = 0;

	TEST_ASSERT_VAL("no memory", join);
	for (u64 thread = 0; !err && callchain_join__bytes(join) <= CALLCHAIN_JOIN_MAX_BYTES;
	     thread++)
		err = learn(join, thread, "abcdefghijklmnopqrstuvwxyz", &point);
	callchain_join__trim(join);
	bytes = callchain_join__bytes(join);
	callchain_join__delete(join);

	TEST_ASSERT_VAL("trimming left too much", !err && bytes <= CALLCHAIN_JOIN_MAX_BYTES / 2);
	return TEST_OK;
}

static struct test_case tests__callchain_join[] = {
	TEST_CASE("Known cases", cases),
	TEST_CASE("No false frame where callers are unique", never_false),
	TEST_CASE("Memory is bounded", bounded),
	{ .name = NULL, }
};

struct test_suite suite__callchain_join = {
	.desc = "Join cut callchains",
	.test_cases = tests__callchain_join,
};
