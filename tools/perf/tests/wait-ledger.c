// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "debug.h"
#include "tests.h"
#include "waits/ledger.h"
#include "waits/wait.h"

#define NR_STACKS	4
#define NR_THREADS	3
#define US		NSEC_PER_USEC
#define MS		NSEC_PER_MSEC

/* The ledger never looks inside a stack, so here one is only its count of references. */
struct fake_stack {
	int refs;
};

/* What has come out. The last row of @ns is for time without a stack. */
struct books {
	struct wait_ledger *ledger;
	struct fake_stack stacks[NR_STACKS];
	u64 ns[NR_STACKS + 1][WAIT_STATE_MAX], by_thread[NR_THREADS];
	u64 nr_samples;
	int nr_open;
};

#define NO_STACK	NR_STACKS
#define TASK(nr)	((struct wait_task){ .pid = 1, .tid = nr })

static void book_sample(void *arg, struct wait_task task, enum wait_state state, u64 ns,
			struct wait_stack *stack)
{
	struct books *books = arg;

	books->ns[stack ? (struct fake_stack *)stack - books->stacks : NO_STACK][state] += ns;
	books->by_thread[task.tid] += ns;
	books->nr_samples++;
}

static void book_span(void *arg, struct wait_task task __maybe_unused, bool begins)
{
	((struct books *)arg)->nr_open += begins ? 1 : -1;
}

static struct wait_stack *get_stack(struct wait_stack *stack)
{
	((struct fake_stack *)stack)->refs++;
	return stack;
}

static void put_stack(struct wait_stack *stack)
{
	((struct fake_stack *)stack)->refs--;
}

static struct wait_ledger *books__open(struct books *books)
{
	static const struct wait_ledger_ops ops = { book_sample, book_span, put_stack, get_stack };

	*books = (struct books){ .ledger = wait_ledger__new(&ops, books) };
	return books->ledger;
}

/* Returns whether all that was begun or taken has been ended and given back. */
static bool books__close(struct books *books)
{
	bool is_even = true;

	wait_ledger__close(books->ledger);
	wait_ledger__delete(books->ledger);
	for (int i = 0; i < NR_STACKS; i++)
		is_even &= !books->stacks[i].refs;
	return is_even && !books->nr_open;
}

static struct wait_facts facts(struct books *books, int stack, enum wait_state state)
{
	return (struct wait_facts){
		.stack = stack == NO_STACK ? NULL : get_stack((void *)&books->stacks[stack]),
		.state = state,
	};
}

static struct wait_ledger *at(struct books *books, u64 time)
{
	wait_ledger__advance(books->ledger, time);
	return books->ledger;
}

static int test__states(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct wait_facts asleep;
	struct books books;

	TEST_ASSERT_VAL("no memory", books__open(&books));
	wait_ledger__forked(at(&books, 0), TASK(0));
	wait_ledger__switch_in(at(&books, 1 * MS), TASK(0));

	asleep = facts(&books, 0, WAIT_SLEEPING);
	asleep.delay = (struct run_delay){ .ns = 1 * MS, .nr_runs = 1 };
	wait_ledger__stopping(at(&books, 2 * MS), TASK(0), asleep);
	wait_ledger__switch_out(books.ledger, TASK(0), /*preempted=*/false);
	wait_ledger__switch_in(at(&books, 12 * MS), TASK(0));
	wait_ledger__ran(at(&books, 13 * MS), TASK(0), (struct run_delay){ 4 * MS, 2 });

	/* It was about to sleep, but has been preempted first. */
	wait_ledger__stopping(at(&books, 20 * MS), TASK(0), facts(&books, 1, WAIT_BLOCKED));
	wait_ledger__switch_out(books.ledger, TASK(0), /*preempted=*/true);
	wait_ledger__switch_in(at(&books, 25 * MS), TASK(0));

	wait_ledger__stopping(at(&books, 30 * MS), TASK(0), facts(&books, 2, WAIT_BLOCKED));
	wait_ledger__switch_out(books.ledger, TASK(0), /*preempted=*/false);
	wait_ledger__tick(at(&books, 1030 * MS));
	TEST_ASSERT_VAL("a long wait, so far", books.ns[2][WAIT_BLOCKED] == 1000 * MS);
	wait_ledger__lost(at(&books, 1040 * MS));
	wait_ledger__switch_in(at(&books, 1042 * MS), TASK(0));

	TEST_ASSERT_VAL("unbalanced", books__close(&books));
	TEST_ASSERT_VAL("a new thread", books.ns[NO_STACK][WAIT_RUNNABLE] == 1 * MS);
	TEST_ASSERT_VAL("until the wakeup", books.ns[0][WAIT_SLEEPING] == 7 * MS);
	TEST_ASSERT_VAL("after the wakeup", books.ns[0][WAIT_RUNNABLE] == 3 * MS);
	TEST_ASSERT_VAL("preempted", books.ns[1][WAIT_RUNNABLE] == 5 * MS);
	TEST_ASSERT_VAL("no stack outlasts a loss", books.ns[2][WAIT_BLOCKED] == 1000 * MS);
	TEST_ASSERT_VAL("lost", books.ns[NO_STACK][WAIT_LOST] == 10 * MS);
	TEST_ASSERT_VAL("after a loss", books.ns[NO_STACK][WAIT_UNKNOWN] == 2 * MS);
	return TEST_OK;
}

static int test__peeks(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct books books;

	TEST_ASSERT_VAL("no memory", books__open(&books));
	for (int i = 0; i < NR_THREADS; i++)
		wait_ledger__found(at(&books, 100), TASK(i));

	wait_ledger__peeked(at(&books, 120), 0, 110, facts(&books, 0, WAIT_SLEEPING));
	wait_ledger__peeked(books.ledger, 2, 110, facts(&books, NO_STACK, WAIT_RUNNABLE));

	wait_ledger__switch_out(at(&books, 200), TASK(1), /*preempted=*/false);
	wait_ledger__switch_in(at(&books, 220), TASK(1));
	wait_ledger__switch_out(at(&books, 230), TASK(1), /*preempted=*/false);
	wait_ledger__peeked(at(&books, 240), 1, 210, facts(&books, 1, WAIT_SLEEPING));
	wait_ledger__switch_in(at(&books, 260), TASK(1));

	wait_ledger__switch_out(at(&books, 300), TASK(1), /*preempted=*/false);
	wait_ledger__peeked(at(&books, 320), 1, 310, facts(&books, 2, WAIT_BLOCKED));
	at(&books, 1000);

	TEST_ASSERT_VAL("unbalanced", books__close(&books));
	TEST_ASSERT_VAL("hung from start to end", books.ns[0][WAIT_SLEEPING] == 900);
	TEST_ASSERT_VAL("it ran during the peek", books.ns[NO_STACK][WAIT_NOT_RUNNABLE] == 50);
	TEST_ASSERT_VAL("the whole wait gets the stack", books.ns[2][WAIT_BLOCKED] == 700);
	TEST_ASSERT_VAL("it may have been running", !books.by_thread[2]);
	return TEST_OK;
}

/* Waits of very different lengths take turns, 100,000 or so times a second. */
static int test__batches(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const u64 lengths[NR_STACKS + 1] = { 2 * US, 5 * US, 20 * US, 60 * US, 8 * US };
	u64 by_stack[NR_STACKS + 1] = {}, by_thread[NR_THREADS] = {}, now = 0, tick = 0;
	unsigned int seed = 1;
	struct books books;

	TEST_ASSERT_VAL("no memory", books__open(&books));
	for (int i = 0; now < 20 * NSEC_PER_SEC; i++) {
		int thread = rand_r(&seed) % NR_THREADS, stack = i % (NR_STACKS + 1);
		u64 ns = 1 + rand_r(&seed) % lengths[stack];

		wait_ledger__stopping(at(&books, now), TASK(thread),
				      facts(&books, stack, WAIT_SLEEPING));
		wait_ledger__switch_out(books.ledger, TASK(thread), /*preempted=*/false);
		now += ns;
		wait_ledger__switch_in(at(&books, now), TASK(thread));
		by_stack[stack] += ns;
		by_thread[thread] += ns;
		if (now >= tick) {
			wait_ledger__tick(books.ledger);
			tick = now + WAIT_TICK_NS;
		}
	}

	TEST_ASSERT_VAL("unbalanced", books__close(&books));
	TEST_ASSERT_VAL("each thread's total",
			!memcmp(by_thread, books.by_thread, sizeof(by_thread)));
	TEST_ASSERT_VAL("without a stack", books.ns[NO_STACK][WAIT_SLEEPING] == by_stack[NO_STACK]);
	TEST_ASSERT_VAL("too many samples", books.nr_samples < 20 * 5500);
	for (int i = 0; i < NR_STACKS; i++) {
		u64 percent = 100 * books.ns[i][WAIT_SLEEPING] / by_stack[i];

		pr_debug("Stack %d got %" PRIu64 "%% of its time\n", i, percent);
		TEST_ASSERT_VAL("biased", percent >= 93 && percent <= 106);
	}
	return TEST_OK;
}

static struct test_case tests__wait_ledger[] = {
	TEST_CASE("States", states),
	TEST_CASE("Stacks that are read later", peeks),
	TEST_CASE("Short waits are sampled without bias", batches),
	{ .name = NULL, }
};

struct test_suite suite__wait_ledger = {
	.desc = "Accounting for waits",
	.test_cases = tests__wait_ledger,
};
