// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "debug.h"
#include "stitch/join.h"
#include "tests.h"

/*
 * A stack is a string, root first. Each letter is a function, with a call site for
 * each callee. A capital's frame is twice as large. A digit is a value that the
 * function before it puts in a callee-saved register. What comes before a '|' is
 * beyond the dump, as is the return address of the frame after it.
 *
 * The program's code has every call that any stack of a story makes, seen or not.
 */
#define TOP		0x7fff0000
#define FRAME_SIZE	0x100
#define FUNC_SIZE	0x1000
#define MAX_DEPTH	32
#define MAX_CALLS	64

/* A stack comes this often if a '+' follows it, which is more than may be taken on trust. */
#define MANY		100

struct program {
	struct join_graph graph;
	unsigned int nr;
	u64 ras[MAX_CALLS];
};

static u64 return_address(char caller, char callee)
{
	return caller * FUNC_SIZE + callee;
}

static u32 frame_size(char func)
{
	return isupper(func) ? 2 * FRAME_SIZE : FRAME_SIZE;
}

static bool is_direct(const struct join_graph *graph __maybe_unused, u64 ra __maybe_unused)
{
	return true;
}

static bool calls_pointer(const struct join_graph *graph __maybe_unused, u64 func __maybe_unused)
{
	return false;
}

static bool same_file(const struct join_graph *graph __maybe_unused, u64 a __maybe_unused,
		      u64 b __maybe_unused)
{
	return true;
}

static unsigned int other_calls(const struct join_graph *graph, u64 func, u64 ra __maybe_unused,
				u64 *ras, unsigned int max)
{
	const struct program *program = container_of(graph, const struct program, graph);
	unsigned int nr = 0;

	for (unsigned int i = 0; i < program->nr && nr < max; i++) {
		if (program->ras[i] % FUNC_SIZE == func / FUNC_SIZE)
			ras[nr++] = program->ras[i];
	}
	return nr;
}

static bool describe(const struct join_graph *graph __maybe_unused, u64 func __maybe_unused, u64 ra,
		     struct join_caller *caller)
{
	*caller = (struct join_caller){
		.func = ra - ra % FUNC_SIZE,
		.size = frame_size(ra / FUNC_SIZE),
	};
	return true;
}

static const struct join_graph graph_ops = {
	.is_direct = is_direct,
	.calls_pointer = calls_pointer,
	.same_file = same_file,
	.other_calls = other_calls,
	.describe = describe,
};

static void program__add_call(struct program *program, u64 ra)
{
	for (unsigned int i = 0; i < program->nr; i++) {
		if (program->ras[i] == ra)
			return;
	}
	program->ras[program->nr++] = ra;
}

static void program__init(struct program *program, const char *story)
{
	char caller = 0;

	*program = (struct program){ .graph = graph_ops };
	for (const char *at = story; *at; at++) {
		if (isalpha(*at) && caller)
			program__add_call(program, return_address(caller, *at));
		if (isalpha(*at))
			caller = *at;
		else if (*at == ' ')
			caller = 0;
	}
}

/* @text ends at a space, or at the end of the string. */
static void make_stack(struct unwind_stack *stack, const char *text)
{
	struct unwind_frame frames[MAX_DEPTH];
	unsigned int nr = 0, hidden = 0;
	u64 cfa = TOP;
	u32 state = 1;

	for (; *text && *text != ' '; text++) {
		if (isdigit(*text))
			state = *text;
		if (*text == '|')
			hidden = nr;
		if (!isalpha(*text))
			continue;

		if (nr)
			frames[nr - 1].ip += *text;
		frames[nr++] = (struct unwind_frame){
			.ip = *text * FUNC_SIZE,
			.func = *text * FUNC_SIZE,
			.cfa = cfa,
			.state = state,
			.origin = CALLCHAIN_ORIGIN_CFI,
		};
		cfa -= frame_size(*text);
	}

	frames[nr - 1].is_activation = true;
	unwind_stack__init(stack, MAX_DEPTH);
	while (nr > hidden)
		stack->frames[stack->nr++] = frames[--nr];
	stack->stop = hidden ? CALLCHAIN_STOP_DUMP_END : CALLCHAIN_STOP_ROOT;
}

static int learn(struct callchain_join *join, u64 thread, const char *text,
		 struct join_point *point)
{
	struct unwind_stack stack;

	make_stack(&stack, text);
	return callchain_join__learn(join, thread, &stack, point);
}

/* The joined stack. If still cut, it starts with '!' (contested), '?' (unproven) or '|'. */
static const char *complete(struct callchain_join *join, const struct program *program,
			    const struct join_point *point, const char *text)
{
	static char result[MAX_DEPTH + 2];
	struct unwind_stack stack;
	char *at = result;

	make_stack(&stack, text);
	callchain_join__complete(join, point, &program->graph, &stack);
	if (stack.cut & CALLCHAIN_CUT_CONTESTED)
		*at++ = '!';
	else if (stack.cut & CALLCHAIN_CUT_UNPROVEN)
		*at++ = '?';
	else if (stack.stop != CALLCHAIN_STOP_ROOT)
		*at++ = '|';
	while (stack.nr--)
		*at++ = stack.frames[stack.nr].ip / FUNC_SIZE;
	*at = '\0';
	return result;
}

/*
 * A story is samples in the order of time. '*' marks the one to join, '@' one of
 * another thread, and '#' a stack that the program can make, but that is never
 * sampled. Returns the result for the last '*'.
 */
static const char *tell(struct callchain_join *join, const char *story)
{
	struct join_point points[MANY], unused;
	const char *cut = NULL, *got = NULL;
	struct program program;
	unsigned int nr = 0;

	program__init(&program, story);
	for (const char *text = story; *text; text += strspn(text, " ")) {
		size_t len = strcspn(text, " ");
		int times = text[len - 1] == '+' ? MANY : 1;

		for (int i = 0; *text != '#' && i < times; i++) {
			if (learn(join, *text == '@', text, *text == '*' ? &points[nr++] : &unused))
				return "no memory";
		}
		if (*text == '*')
			cut = text;
		text += len;
	}

	for (unsigned int i = 0; i < nr; i++)
		got = complete(join, &program, &points[i], cut);
	return got;
}

static int test__cases(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const struct {
		const char *name, *story, *want;
	} cases[] = {
		{ "from the past", "abc *ab|cde+", "abcde" },
		{ "from the future", "*ab|cde+ abc", "abcde" },
		{ "at another call of the function", "abcx *ab|cde+", "abcde" },
		{ "through cut samples", "abc ab|cde *abcd|efg+", "abcdefg" },
		{ "as far as is known", "ab|cde *abcd|efg", "|cdefg" },
		{ "not at another depth", "ac *ab|cde", "|cde" },
		{ "not at another function", "#ayc abx *ab|cde", "|cde" },
		{ "by the only call, from a frame that fits", "abx *ab|cde", "abcde" },
		{ "not from another thread", "@abc *ab|cde", "|cde" },

		{ "not between two callers", "abcd *ab|cde axcd", "!cde" },
		{ "up to the frame in doubt", "abcd *abc|de axcd", "!cde" },
		{ "not by a majority", "axcd+ *ab|cde axcd+ abcd", "!cde" },
		{ "not by the nearest", "axcd abcd+ *ax|cde abcd+", "!cde" },

		{ "by the registers", "ab1cd+ ax2cd+ *ab1|cde+ ax2cd+ ab1cd+", "abcde" },
		{ "by those of one call", "ax2cd+ ab1cd *ab1|cde+ ab1cd ax2cd+", "abcde" },
		{ "not by those that were passed on", "a1bcd a2bcd *a2x|cde+ a3bcd", "?cde" },
		{ "not by registers that both have", "ab1cd ax1cd *ab1|cde ab1cd", "!cde" },
		{ "not by registers that nobody has had", "ab1cd ax2cd *ay3|cde", "!cde" },
		{ "not by few, where others are shared",
		  "ab1cd ax1cd ab2cd *ax2|cde+ ax3cd ab2cd", "!cde" },
		{ "not where a third caller may have them",
		  "ab1cd+ ax2cd+ *ay1|cde+ ax2cd+ ab1cd+", "!cde" },
		{ "by an address that only one caller gets to",
		  "a1bcd a2bcd a3bcd a4bcd a5bcd axcy+ *a6b|cde+ a7bcd a8bcd a9bcd", "abcde" },
		{ "by the call site", "abcd axcy abcd *ab|cde abcd axcy abcd", "abcde" },

		{ "within a long call", "ax1c3d ab2c4d *ab2|c5de+ ab2c6d ax1c3d", "abcde" },
		{ "not between two calls", "ax1c3d ab2c4d *ax7|c5de ab8c6d", "!cde" },

		{ "where a rival's frame is of another size", "#aXc abcd *ab|cde+", "abcde" },
		{ "not where a rival's frames add up", "a1Bcd a2Bcd *a3xy|cde+ a4Bcd", "?cde" },
		{ "as long after as between",
		  "#aXc a1bc7d+ a2b|c7de+ a3bc7d+ *a4b|c7de+", "abcde" },
		{ "long after, where nothing calls the rival", "#xc abcd+ *ab|cde+", "abcde" },
		{ "not long after, where its caller could", "abcd+ *ax|cde+", "?cde" },
		{ "not where all else is unlike", "ab1cd+ *ax2|cde ab1cd+", "?cde" },
		{ "not by registers that each call has",
		  "a1bc7d a2bc7d+ *a3x|c7de+ a4bc7d", "?cde" },
		{ "on trust, if few depend on it", "#axc a1bc7d *a2b|c8de a3bc9d", "abcde" },
		{ "not on trust, if many do", "a1bc7d *a2x|c8de+ a3bc9d", "?cde" },
	};
	int result = TEST_OK;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct callchain_join *join = callchain_join__new();
		const char *got;

		TEST_ASSERT_VAL("no memory", join);
		got = tell(join, cases[i].story);
		callchain_join__delete(join);
		if (strcmp(got, cases[i].want)) {
			pr_debug("%s: got %s, not %s\n", cases[i].name, got, cases[i].want);
			result = TEST_FAIL;
		}
	}
	return result;
}

/* Fill the joiner with other threads, while thread 0 now and then shows the stack @busy. */
static int fill_and_trim(struct callchain_join *join, const char *busy)
{
	static u64 thread = 2;
	struct join_point point;
	int err = 0;

	while (!err && callchain_join__bytes(join) <= CALLCHAIN_JOIN_MAX_BYTES) {
		err = learn(join, thread++, "abcdefghijklmnopqrstuvwxyz", &point);
		if (!err && thread % 100 == 0)
			err = learn(join, 0, busy, &point);
	}
	callchain_join__trim(join);
	return err;
}

static int check_trimmed(struct callchain_join *join)
{
	size_t bytes;

	/* In thread 0, e has one caller. In thread 1, c has two, and is then long unseen. */
	TEST_ASSERT_VAL("before", !strcmp(tell(join, "@abcd @axcd ade *ad|ef"), "adef"));
	TEST_ASSERT_VAL("no memory", !fill_and_trim(join, "ade"));

	bytes = callchain_join__bytes(join);
	TEST_ASSERT_VAL("too much is left", bytes <= CALLCHAIN_JOIN_MAX_BYTES / 2);
	TEST_ASSERT_VAL("too little is left", bytes >= CALLCHAIN_JOIN_MAX_BYTES / 4);
	TEST_ASSERT_VAL("a recent site is forgotten", !strcmp(tell(join, "*ad|ef"), "adef"));
	return TEST_OK;
}

static int check_still_contested(struct callchain_join *join)
{
	struct join_point point, unused;
	struct program program;

	program__init(&program, "abcde");
	TEST_ASSERT_VAL("no memory", !learn(join, 1, "ab|cde", &point));
	TEST_ASSERT_VAL("an old site is kept",
			!strcmp(complete(join, &program, &point, "ab|cde"), "|cde"));

	TEST_ASSERT_VAL("no memory", !learn(join, 1, "abcd", &unused) &&
				     !learn(join, 1, "ab|cde", &point) &&
				     !learn(join, 1, "abcd", &unused));
	TEST_ASSERT_VAL("the other caller is forgotten",
			!strcmp(complete(join, &program, &point, "ab|cde"), "!cde"));
	return TEST_OK;
}

static int test__bounded(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct callchain_join *join = callchain_join__new();
	int result;

	TEST_ASSERT_VAL("no memory", join);
	result = check_trimmed(join) ?: check_still_contested(join);
	callchain_join__delete(join);
	return result;
}

/* A stack of the thread 0, in which each frame's registers hold the number @round. */
static int learn_round(struct callchain_join *join, const char *text, u32 round,
		       struct join_point *point)
{
	struct unwind_stack stack;

	make_stack(&stack, text);
	for (unsigned int i = 0; i < stack.nr; i++)
		stack.frames[i].state = round;
	return callchain_join__learn(join, 0, &stack, point);
}

/* No two sightings are alike, so they are too many to summarise, and then to keep. */
static int check_varied(struct callchain_join *join)
{
	const char *whole = "abcdefghijklmnopqrst", *cut = "abcdefghijklmnopqr|st";
	struct join_point point;
	struct program program;
	u32 round = 1;

	program__init(&program, whole);
	while (callchain_join__bytes(join) <= CALLCHAIN_JOIN_MAX_BYTES)
		TEST_ASSERT_VAL("no memory", !learn_round(join, whole, round++, &point));

	TEST_ASSERT_VAL("no memory", !learn_round(join, cut, round, &point));
	for (int i = 0; i < MANY; i++)
		TEST_ASSERT_VAL("before", !strcmp(complete(join, &program, &point, cut), whole));

	callchain_join__trim(join);
	TEST_ASSERT_VAL("too much is left",
			callchain_join__bytes(join) <= CALLCHAIN_JOIN_MAX_BYTES / 2);
	TEST_ASSERT_VAL("no memory", !learn_round(join, cut, round, &point));
	TEST_ASSERT_VAL("after", !strcmp(complete(join, &program, &point, cut), whole));
	return TEST_OK;
}

static int test__varied(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct callchain_join *join = callchain_join__new();
	int result;

	TEST_ASSERT_VAL("no memory", join);
	result = check_varied(join);
	callchain_join__delete(join);
	return result;
}

static struct test_case tests__callchain_join[] = {
	TEST_CASE("Known cases", cases),
	TEST_CASE("Memory is bounded, and doubts are kept", bounded),
	TEST_CASE("Registers that never repeat", varied),
	{ .name = NULL, }
};

struct test_suite suite__callchain_join = {
	.desc = "Join cut callchains",
	.test_cases = tests__callchain_join,
};
