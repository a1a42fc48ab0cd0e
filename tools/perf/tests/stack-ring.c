// SPDX-License-Identifier: GPL-2.0
/* A writer and a reader on two threads, so that ThreadSanitizer can watch them. */
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <linux/hash.h>
#include <linux/kernel.h>

#include "debug.h"
#include "scout/ring.h"
#include "tests.h"

/* Enough to go round the ring many times. */
#define NR_STACKS	5000
/* More than a stack has room for without an allocation. */
#define DEPTH_MAX	600

static u64 key_of(u64 number)
{
	return ~number;
}

/* The stack of a sample follows from its number. */
static void make_stack(struct unwind_stack *stack, u64 number)
{
	unwind_stack__init(stack, DEPTH_MAX);
	for (unsigned int i = 0; i < hash_64(number, 16) % DEPTH_MAX; i++)
		unwind_stack__push(stack, number << 16 | i, CALLCHAIN_ORIGIN_CFI, false);
	stack->stop = number % CALLCHAIN_STOP_MAX;
}

static void *write_stacks(void *ring)
{
	for (u64 number = 1; number <= NR_STACKS; number++) {
		struct unwind_stack stack;

		make_stack(&stack, number);
		while (!stack_ring__put(ring, number, key_of(number), &stack, /*first=*/0))
			sched_yield();
		unwind_stack__exit(&stack);
	}
	return NULL;
}

static bool read_stack(struct stack_ring *ring, u64 number)
{
	struct unwind_stack got, wanted;
	bool ok;

	make_stack(&wanted, number);
	unwind_stack__init(&got, DEPTH_MAX);
	do {
		sched_yield();
		stack_ring__drop_before(ring, number);
	} while (!stack_ring__get(ring, number, key_of(number), &got));

	ok = got.nr == wanted.nr && got.stop == wanted.stop &&
	     !memcmp(got.frames, wanted.frames, got.nr * sizeof(*got.frames)) &&
	     !stack_ring__get(ring, number, key_of(number) + 1, &got) &&
	     !stack_ring__get(ring, number + 1, key_of(number), &got);
	if (!ok)
		pr_debug("FAILED: the stack of sample %llu\n", (unsigned long long)number);

	unwind_stack__exit(&got);
	unwind_stack__exit(&wanted);
	return ok;
}

static int test__stack_ring(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static struct stack_ring ring;
	unsigned int seed = 1;
	pthread_t writer;
	bool ok = true;

	memset(&ring, 0, sizeof(ring));
	TEST_ASSERT_VAL("a thread", !pthread_create(&writer, NULL, write_stacks, &ring));

	/* A session does not ask for the samples that its filters leave out. */
	for (u64 number = 1; number <= NR_STACKS; number++) {
		if (number == NR_STACKS || rand_r(&seed) % 4)
			ok &= read_stack(&ring, number);
	}
	pthread_join(writer, NULL);
	return ok ? TEST_OK : TEST_FAIL;
}

DEFINE_SUITE("Stacks from a scout to its session", stack_ring);
