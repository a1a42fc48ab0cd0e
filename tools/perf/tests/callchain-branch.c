// SPDX-License-Identifier: GPL-2.0
/* The merge of branch records with a stack. Function N is at 0xN00. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/perf_event.h>

#include "tests.h"
#include "util/branch.h"
#include "util/branch-history/merge.h"
#include "util/debug.h"
#include "util/unwind-stack.h"

#define KERNEL		0x10000
#define FRAMES_MAX	64
#define BRANCHES_MAX	32
#define ENTRIES_MAX	(FRAMES_MAX + 2 * BRANCHES_MAX)

/*
 * A stack is addresses, with "=" before one that is no return address. A branch
 * is "TO<FROM", and then its kind and length if they are known. In a history,
 * ">" marks a branch's target, "<" its source, and "*" a frame that is a source
 * too. "xN" follows a branch that closes a loop.
 */
static const struct merge_case {
	const char *name, *stack, *branches, *history;
} cases[] = {
	{ "no caller is lost",
	  "=120 215 315 415 515", "110<130 100<210",
	  "120 >110 <130 >100 *215 315 415 515" },
	{ "no branches", "=120 215 315", "", "120 215 315" },
	{ "no stack", "", "110<130", ">110 <130" },
	{ "the history goes further back than the stack",
	  "=120 215", "100<210 200<310", "120 >100 *215 >200 <310" },
	{ "an earlier call from the same place has returned",
	  "=120 215 315", "100<210 208<220 215<140 100<210",
	  "120 >100 *215 >208 <220 >215 <140 >100 <210 315" },
	{ "a tail call leaves no frame",
	  "=120 315 415", "100<230 200<310", "120 >100 <230 >200 *315 415" },
	{ "each recursive call is a frame",
	  "=120 145 145 145 215", "100<140 100<140", "120 >100 *145 >100 *145 145 215" },
	{ "a recursive call that has returned is none",
	  "=150 145 215", "145<160 100<140 100<140",
	  "150 >145 <160 >100 <140 >100 *145 215" },
	{ "a jump over a call is no return",
	  "=150 145 215", "145<13e 100<140", "150 >145 <13e >100 *145 215" },
	{ "a jump just before a call is not the call",
	  "=150 145 215", "150<13e:j2", "150 >150 <13e 145 215" },
	{ "a call just before another is not that one",
	  "=120 217 315", "100<210:c5", "120 >100 <210 217 315" },
	{ "a caller that frame pointers skip stays a branch",
	  "=120 315 415", "100<210 200<310", "120 >100 <210 >200 *315 415" },
	{ "a system call",
	  "=10120 10215 =132 215 315", "10100<10210 10200<130 100<210",
	  "10120 >10100 *10215 >10200 *132 >100 *215 315" },
	{ "an interrupt",
	  "=10120 =130 215", "10100<130 100<210", "10120 >10100 *130 >100 *215" },
	{ "the kernel's branches were not recorded",
	  "=10120 10215 =132 215 315", "110<140 100<210",
	  "10120 10215 132 >110 <140 >100 *215 315" },
	{ "the kernel's addresses were withheld",
	  "=120 215", "110<0 0<130 100<210", "120 >110 <130 >100 *215" },
	{ "a signal has no record",
	  "=120 =900 =230 315", "110<130 200<310", "120 >110 <130 900 230 >200 *315" },
	{ "a return after a precise event",
	  "=120 215 315", "215<140:l1 100<210", "120 >215 <140 >100 *215 315" },
	{ "a loop",
	  "=120 215", "110<130 110<130 110<130 100<210", "120 >110 <130x3 >100 *215" },
	{ "a loop with a call in it",
	  "=220 315", "215<140 100<210 208<230 215<140 100<210 208<230",
	  "220 >215 <140x2 >100 <210 >208 <230 315" },
	{ "a loop within a loop",
	  "=120", "110<130 110<130 108<140 110<130 110<130 108<140",
		  "120 >110 <130x2 >108 <140x2" },
};

static void push(struct unwind_stack *stack, u64 ip, bool is_activation)
{
	unwind_stack__push(stack, ip, CALLCHAIN_ORIGIN_FP, is_activation);
	if (ip >= KERNEL)
		stack->user = stack->nr;
}

static void parse_stack(struct unwind_stack *stack, const char *text)
{
	for (char *end; *text; text = end + !!*end)
		push(stack, strtoull(text + (*text == '='), &end, 16), *text == '=');
}

static unsigned int parse_branches(struct branch_record *branches, const char *text)
{
	unsigned int nr = 0;

	for (char *end; *text; text = end + !!*end) {
		struct branch_record *branch = &branches[nr++];

		*branch = (struct branch_record){ .to = strtoull(text, &end, 16) };
		branch->from = strtoull(end + 1, &end, 16);
		branch->from_user = branch->from && branch->from < KERNEL;
		if (*end == ':') {
			branch->kind = end[1] == 'c' ? BRANCH_KIND_CALL :
				       end[1] == 'j' ? BRANCH_KIND_JUMP : BRANCH_KIND_LATE;
			branch->len = strtoul(end + 2, &end, 10);
		}
	}
	return nr;
}

static void format_history(char *buf, size_t size, const struct history_entry *entries, int nr)
{
	size_t len = 0;

	*buf = '\0';
	for (const struct history_entry *entry = entries; entry < entries + nr; entry++) {
		const struct branch_record *branch = entry->branch;

		len += scnprintf(buf + len, size - len, "%s%s%" PRIx64, len ? " " : "",
				 !branch ? "" : entry->frame ? "*" : entry->is_target ? ">" : "<",
				 entry->frame ? entry->frame->ip :
				 entry->is_target ? branch->to : branch->from);
		if (entry->iterations)
			len += scnprintf(buf + len, size - len, "x%u", entry->iterations);
	}
}

static int test__merge_table(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	int ret = TEST_OK;

	for (const struct merge_case *c = cases; c < cases + ARRAY_SIZE(cases); c++) {
		struct branch_record branches[BRANCHES_MAX];
		struct history_entry entries[ENTRIES_MAX];
		struct unwind_stack stack;
		char got[512];
		int nr;

		unwind_stack__init(&stack, FRAMES_MAX);
		parse_stack(&stack, c->stack);
		nr = branch_history__merge(entries, &stack, branches,
					   parse_branches(branches, c->branches),
						   /*fold_loops=*/true);
		format_history(got, sizeof(got), entries, nr);
		unwind_stack__exit(&stack);

		if (strcmp(got, c->history)) {
			pr_debug("%s:\n  want %s\n  got  %s\n", c->name, c->history, got);
			ret = TEST_FAIL;
		}
	}
	return ret;
}

static int test__loop_cycles(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct branch_flags flags[4] = {};
	struct history_entry entries[ENTRIES_MAX];
	struct branch_record branches[4];
	struct unwind_stack stack;

	unwind_stack__init(&stack, FRAMES_MAX);
	parse_branches(branches, "110<130 128<118 110<130 128<118");
	for (size_t i = 0; i < ARRAY_SIZE(branches); i++) {
		flags[i].cycles = 1 << i;
		branches[i].flags = &flags[i];
	}

	TEST_ASSERT_EQUAL("entries", branch_history__merge(entries, &stack, branches, 4, true), 4);
	TEST_ASSERT_EQUAL("cycles of both iterations", (int)entries[1].cycles, 15);
	TEST_ASSERT_EQUAL("unfolded", branch_history__merge(entries, &stack, branches, 4, false),
			  8);
	return TEST_OK;
}

static bool holds_stack(const struct history_entry *entries, int nr,
			const struct unwind_stack *stack)
{
	unsigned int next = 0;

	for (int i = 0; i < nr; i++) {
		if (entries[i].frame && entries[i].frame != &stack->frames[next++])
			return false;
	}
	return next == stack->nr && (!next || !entries[0].branch);
}

/* Few addresses, close together, so that nonsense often matches. */
static u64 random_address(unsigned int *seed)
{
	return rand_r(seed) % 8 ? (rand_r(seed) % 4 ? 0x100 : KERNEL) + rand_r(seed) % 12 : 0;
}

static int test__any_input(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	for (unsigned int round = 0; round < 5000; round++) {
		struct branch_record branches[BRANCHES_MAX];
		struct history_entry entries[ENTRIES_MAX];
		unsigned int seed = round, nr = rand_r(&seed) % BRANCHES_MAX;
		struct unwind_stack stack;
		bool ok;

		unwind_stack__init(&stack, FRAMES_MAX);
		for (int i = rand_r(&seed) % 12; i > 0; i--)
			push(&stack, random_address(&seed), !(rand_r(&seed) % 4));

		for (unsigned int i = 0; i < nr; i++) {
			branches[i] = (struct branch_record){ .from = random_address(&seed) };
			branches[i].to = random_address(&seed);
			branches[i].kind = rand_r(&seed) % (BRANCH_KIND_LATE + 1);
			branches[i].from_user = branches[i].from < KERNEL;
			if (i && rand_r(&seed) % 2)
				branches[i] = branches[rand_r(&seed) % i];
		}

		ok = holds_stack(entries,
				 branch_history__merge(entries, &stack, branches, nr, round % 2),
				 &stack);
		unwind_stack__exit(&stack);
		if (!ok) {
			pr_debug("a frame is lost with the seed %u\n", round);
			return TEST_FAIL;
		}
	}
	return TEST_OK;
}

/**
 * struct program - Three functions that call, and jump to, each other at random.
 * @func: The one that runs.
 * @depth: The length of @calls.
 * @calls: The calls that have not returned, as indices of @taken.
 * @nr: The length of @taken.
 * @taken: Its branches, the first one first.
 */
struct program {
	u64 func;
	unsigned int depth, calls[FRAMES_MAX - 1];
	unsigned int nr;
	struct branch_record taken[2 * BRANCHES_MAX];
};

static void program__branch(struct program *program, unsigned int *seed)
{
	struct branch_record *branch = &program->taken[program->nr];
	u64 other = 0x100 * (1 + rand_r(seed) % 3);
	int choice = rand_r(seed) % 8;

	*branch = (struct branch_record){ .from_user = true };
	if (choice < 3 && program->depth) {
		branch->from = program->func + 0xf0;
		branch->to = program->taken[program->calls[--program->depth]].from + 5;
	} else if (choice < 7 && program->depth < ARRAY_SIZE(program->calls)) {
		branch->from = program->func + 0x10 * (1 + choice % 2);
		branch->to = other;
		program->calls[program->depth++] = program->nr;
	} else {
		branch->from = program->func + 0xe0;
		branch->to = other;
	}
	program->func = branch->to & ~0xffULL;
	program->nr++;
}

static int test__programs(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	for (unsigned int round = 0; round < 2000; round++) {
		struct branch_record branches[BRANCHES_MAX];
		struct history_entry entries[ENTRIES_MAX];
		struct program program = { .func = 0x100 };
		unsigned int seed = round, frame = 0;
		struct unwind_stack stack;
		bool ok;
		int nr;

		while (program.nr < ARRAY_SIZE(program.taken))
			program__branch(&program, &seed);
		for (unsigned int i = 0; i < BRANCHES_MAX; i++)
			branches[i] = program.taken[program.nr - 1 - i];

		unwind_stack__init(&stack, FRAMES_MAX);
		push(&stack, program.func + 0x80, true);
		for (unsigned int i = program.depth; i--;)
			push(&stack, program.taken[program.calls[i]].from + 5, false);

		nr = branch_history__merge(entries, &stack, branches, BRANCHES_MAX, round % 2);
		ok = holds_stack(entries, nr, &stack);

		/* Each caller is merged with its own call, if that is among the records. */
		for (int i = 1; ok && i < nr; i++) {
			unsigned int age;

			if (!entries[i].frame)
				continue;
			age = program.nr - 1 - program.calls[program.depth - ++frame];
			ok = entries[i].branch == (age < BRANCHES_MAX ? &branches[age] : NULL);
		}
		unwind_stack__exit(&stack);
		if (!ok) {
			pr_debug("a call is mismatched with the seed %u\n", round);
			return TEST_FAIL;
		}
	}
	return TEST_OK;
}

static struct test_case tests__callchain_branch[] = {
	TEST_CASE("Known histories", merge_table),
	TEST_CASE("Cycles of a loop", loop_cycles),
	TEST_CASE("The stack is a subsequence of any history", any_input),
	TEST_CASE("Calls of random programs meet their frames", programs),
	{ .name = NULL, }
};

struct test_suite suite__callchain_branch = {
	.desc = "Merge branch records with a callchain",
	.test_cases = tests__callchain_branch,
};
