// SPDX-License-Identifier: GPL-2.0
/*
 * Make random programs, run them under random samplers, cut the stacks as a dump
 * would, join them, and compare with the stacks that were really there.
 *
 * The programs are meant to deceive: frames have few sizes, functions have several
 * callers, and some of them do all their work at the bottom of a recursion.
 */
#include <stdlib.h>
#include <string.h>
#include <linux/hash.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "debug.h"
#include "stitch/join.h"
#include "tests.h"

#define NR_PROGRAMS	60
#define NR_SAMPLES	3000
#define NR_FUNCS	16
#define MAX_CALLS	3
#define MAX_RECURSION	12
#define MAX_DEPTH	64
#define NR_REGS		3

#define TOP		0x7fff0000
#define FUNC_SIZE	0x1000
#define FRAME_UNIT	0x100
#define DUMP_SIZE	(12 * FRAME_UNIT)

/* What a function keeps in its callee-saved register. */
enum reg_use { REG_UNTOUCHED, REG_CONSTANT, REG_ARGUMENT, REG_COUNTER, NR_REG_USES };

/**
 * struct func - A function. It calls only itself, and those after it.
 * @size: That of its frame.
 * @work: Its own time, before each call.
 * @recursion: How many times it calls itself before the others; with @varies, at most.
 * @varies: See @recursion.
 * @rounds: How many calls it makes, each picked at random.
 * @reg: The register that @reg_use is about.
 * @reg_use: See enum reg_use.
 * @nr_calls: The number of @callees.
 * @callees: By call site. The site after the last is that of the recursion.
 */
struct func {
	u32 size, work, recursion;
	bool varies;
	u32 rounds, reg;
	enum reg_use reg_use;
	u32 nr_calls, callees[MAX_CALLS];
};

struct sample {
	struct join_point point;
	unsigned int depth, hidden;
	struct unwind_frame frames[MAX_DEPTH];
};

struct regs {
	u64 values[NR_REGS];
};

/**
 * struct run - A program, and its sampler.
 * @graph: The joiner's view of @funcs.
 * @seed: For rand_r().
 * @funcs: The program, which starts at the first.
 * @now: Its stack, root first.
 * @counter: The number of calls so far.
 * @period: The mean time between samples.
 * @jitter: How far a period may be off.
 * @due: The time until the next.
 * @nr: The number of @samples.
 * @samples: The true stacks.
 */
struct run {
	struct join_graph graph;
	unsigned int seed;
	struct func funcs[NR_FUNCS];
	struct sample now;
	u64 counter;
	long period, jitter, due;
	unsigned int nr;
	struct sample samples[NR_SAMPLES];
};

struct score {
	unsigned int cut, whole, wrong;
};

static u32 below(struct run *run, u32 limit)
{
	return rand_r(&run->seed) % limit;
}

static u64 func_address(u32 func)
{
	return (func + 1) * FUNC_SIZE;
}

static u64 return_address(u32 func, u32 call)
{
	return func_address(func) + 1 + call;
}

static const struct run *to_run(const struct join_graph *graph)
{
	return container_of(graph, const struct run, graph);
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

static unsigned int other_calls(const struct join_graph *graph, u64 callee, u64 ra __maybe_unused,
				u64 *ras, unsigned int max)
{
	unsigned int nr = 0;

	for (u32 i = 0; i < NR_FUNCS; i++) {
		const struct func *func = &to_run(graph)->funcs[i];

		for (u32 call = 0; call < func->nr_calls && nr < max; call++) {
			if (func_address(func->callees[call]) == callee)
				ras[nr++] = return_address(i, call);
		}
		if (func->recursion && func_address(i) == callee && nr < max)
			ras[nr++] = return_address(i, func->nr_calls);
	}
	return nr;
}

static bool describe(const struct join_graph *graph, u64 callee __maybe_unused, u64 ra,
		     struct join_caller *caller)
{
	u32 func = ra / FUNC_SIZE - 1;

	*caller = (struct join_caller){
		.func = func_address(func),
		.size = to_run(graph)->funcs[func].size,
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

static void run__make_program(struct run *run)
{
	for (u32 i = 0; i < NR_FUNCS; i++) {
		struct func *func = &run->funcs[i];
		u32 nr_later = min(NR_FUNCS - 1 - i, 4U);

		func->size = FRAME_UNIT * (1 + below(run, 2));
		func->work = nr_later && below(run, 3) == 0 ? 0 : 1 << below(run, 10);
		func->recursion = below(run, 5) == 0 ? below(run, MAX_RECURSION) : 0;
		func->varies = below(run, 2);
		func->rounds = 1 + below(run, 3);
		func->reg = below(run, NR_REGS);
		func->reg_use = below(run, NR_REG_USES);
		func->nr_calls = nr_later ? 1 + below(run, MAX_CALLS) : 0;
		for (u32 call = 0; call < func->nr_calls; call++)
			func->callees[call] = i + 1 + below(run, nr_later);
	}
}

static void run__work(struct run *run, long time)
{
	for (run->due -= time; run->due < 0 && run->nr < NR_SAMPLES; run->nr++) {
		run->samples[run->nr] = run->now;
		run->due += run->period - run->jitter + below(run, 2 * run->jitter + 1);
	}
}

static u32 regs__hash(const struct regs *regs)
{
	u64 hash = 0;

	for (int i = 0; i < NR_REGS; i++)
		hash = (hash ^ regs->values[i]) * GOLDEN_RATIO_64;
	return hash >> 32 | 1;
}

/* @level counts the function's calls of itself. @arg is particular to the call site. */
static void run__call(struct run *run, u32 index, u32 level, u64 cfa, struct regs regs, u64 arg)
{
	const struct func *func = &run->funcs[index];
	struct unwind_frame *frame = &run->now.frames[run->now.depth];
	bool recurses = level < func->recursion && !(func->varies && below(run, 4) == 0);

	if (run->now.depth == MAX_DEPTH || run->nr == NR_SAMPLES)
		return;

	run->now.depth++;
	*frame = (struct unwind_frame){
		.func = func_address(index),
		.cfa = cfa,
		.state = regs__hash(&regs),
		.origin = CALLCHAIN_ORIGIN_CFI,
	};

	for (u32 round = 0; round < (recurses ? 1 : func->rounds); round++) {
		u32 call = func->nr_calls;

		if (!recurses && func->nr_calls)
			call = below(run, func->nr_calls);

		if (func->reg_use == REG_CONSTANT)
			regs.values[func->reg] = index;
		else if (func->reg_use == REG_ARGUMENT)
			regs.values[func->reg] = arg;
		else if (func->reg_use == REG_COUNTER)
			regs.values[func->reg] = run->counter++;

		frame->ip = frame->func;
		run__work(run, func->work);

		frame->ip = return_address(index, call);
		if (recurses)
			run__call(run, index, level + 1, cfa - func->size, regs, arg);
		else if (func->nr_calls)
			run__call(run, func->callees[call], 0, cfa - func->size, regs, frame->ip);
	}
	run->now.depth--;
}

static void run__sample(struct run *run)
{
	/* From several samples in each piece of work, to many calls between two. */
	run->period = 1 << (6 + below(run, 7));
	run->jitter = below(run, 2) ? run->period / 2 : 0;
	while (run->nr < NR_SAMPLES)
		run__call(run, 0, 0, TOP, (struct regs){}, 0);
}

/* The frames whose return addresses are in the dump, and the one after. */
static void sample__cut(struct sample *sample, struct unwind_stack *stack)
{
	const struct unwind_frame *leaf = &sample->frames[sample->depth - 1];

	unwind_stack__init(stack, 2 * MAX_DEPTH);
	sample->hidden = sample->depth;
	do {
		stack->frames[stack->nr++] = sample->frames[--sample->hidden];
	} while (sample->hidden && unwind_stack__last(stack)->cfa - leaf->cfa < DUMP_SIZE);

	stack->frames[0].is_activation = true;
	stack->stop = sample->hidden ? CALLCHAIN_STOP_DUMP_END : CALLCHAIN_STOP_ROOT;
}

static void sample__judge(const struct sample *sample, const struct unwind_stack *stack,
			  struct score *score)
{
	bool is_whole = stack->stop == CALLCHAIN_STOP_ROOT;
	bool is_true = is_whole ? stack->nr == sample->depth : stack->nr <= sample->depth;

	for (unsigned int i = 0; is_true && i < stack->nr; i++)
		is_true = stack->frames[i].ip == sample->frames[sample->depth - 1 - i].ip;

	score->cut++;
	score->whole += is_true && is_whole;
	score->wrong += !is_true;
}

/* With @is_live, each sample is joined as it comes, as in perf top. */
static int run__join(struct run *run, bool is_live, struct score *score)
{
	struct callchain_join *join = callchain_join__new();
	struct unwind_stack stack;
	int err = join ? 0 : -1;

	for (unsigned int i = 0; !err && i < run->nr; i++) {
		struct sample *sample = &run->samples[i];

		sample__cut(sample, &stack);
		err = callchain_join__learn(join, /*thread=*/1, &stack, &sample->point);
		if (!err && is_live && sample->hidden) {
			callchain_join__complete(join, &sample->point, &run->graph, &stack);
			sample__judge(sample, &stack, score);
		}
	}

	for (unsigned int i = 0; !err && !is_live && i < run->nr; i++) {
		if (below(run, CALLCHAIN_JOIN_REHEARSE_ONE_IN))
			continue;

		sample__cut(&run->samples[i], &stack);
		callchain_join__rehearse(join, &run->samples[i].point, &run->graph, &stack);
	}

	for (unsigned int i = 0; !err && !is_live && i < run->nr; i++) {
		struct sample *sample = &run->samples[i];

		sample__cut(sample, &stack);
		callchain_join__complete(join, &sample->point, &run->graph, &stack);
		if (sample->hidden)
			sample__judge(sample, &stack, score);
	}

	callchain_join__delete(join);
	return err;
}

static int check_programs(bool is_live)
{
	const unsigned int nr_samples = NR_PROGRAMS * NR_SAMPLES;
	/* A rival that is first seen late cannot undo the joins that were made before. */
	const unsigned int worst_percent = is_live ? 4 : 2;
	const unsigned int false_one_in = is_live ? 200 : 1000;
	struct run *run = malloc(sizeof(*run));
	unsigned int worst = 0;
	struct score all = {};
	int err = 0;

	TEST_ASSERT_VAL("no memory", run);
	for (unsigned int seed = 1; !err && seed <= NR_PROGRAMS; seed++) {
		unsigned int wrong_before = all.wrong;

		memset(run, 0, offsetof(struct run, samples));
		run->graph = graph_ops;
		run->seed = seed;
		run__make_program(run);
		run__sample(run);
		err = run__join(run, is_live, &all);
		pr_debug2("Program %u: %u false stacks\n", seed, all.wrong - wrong_before);
		worst = max(worst, all.wrong - wrong_before);
	}
	free(run);

	pr_debug("%u stacks: %u cut, %u made whole, %u false, at most %u in a program\n",
		 nr_samples, all.cut, all.whole, all.wrong, worst);
	TEST_ASSERT_VAL("no memory", !err);
	TEST_ASSERT_VAL("the programs are too shallow", all.cut > nr_samples / 2);
	TEST_ASSERT_VAL("too many are false", all.wrong <= nr_samples / false_one_in);
	TEST_ASSERT_VAL("too many of one program's are false",
			worst <= NR_SAMPLES * worst_percent / 100);
	TEST_ASSERT_VAL("too few are whole", all.whole > all.cut / 4);
	return TEST_OK;
}

static int test__file(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return check_programs(/*is_live=*/false);
}

static int test__live(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return check_programs(/*is_live=*/true);
}

static struct test_case tests__callchain_join_random[] = {
	TEST_CASE("Few joins are false", file),
	TEST_CASE("Few joins from earlier samples alone are false", live),
	{ .name = NULL, }
};

struct test_suite suite__callchain_join_random = {
	.desc = "Join the callchains of random programs",
	.test_cases = tests__callchain_join_random,
};
