// SPDX-License-Identifier: GPL-2.0
/*
 * perf test -w stacks SHAPE [TIMES]: spin in stacks that are known beforehand.
 *
 * The work is fixed, not the time, so a busy machine gives as many samples.
 *
 * Tests name the functions below, so each must keep its name and its frame.
 * None is inlined, and barrier() after a call keeps it from becoming a jump.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/compiler.h>
#include <linux/kernel.h>
#include <linux/types.h>
#include "../tests.h"

/* gcc would otherwise merge functions that are alike, and rename those that it specializes. */
#if __has_attribute(noipa)
#define __own_frame __attribute__((noipa))
#else
#define __own_frame noinline
#endif

/* Rounds of spin() that take some tens of milliseconds. */
#define LONG_SPIN	20000000
#define MIN_PAGE_SIZE	4096

static unsigned long sink;

static __always_inline void spin(long rounds)
{
	while (rounds--) {
		unsigned long old = READ_ONCE(sink);

		WRITE_ONCE(sink, old * 3 + 1);
	}
}

/* Keep all of @pad in the frame. A stack dump ends at a page that was never touched. */
static __always_inline void touch(char *pad, size_t size)
{
	for (size_t i = 0; i < size; i += MIN_PAGE_SIZE)
		pad[i] = 0;
	asm volatile("" : : "r" (pad) : "memory");
}

static __own_frame void leaf(long rounds)
{
	spin(rounds);
}

static __own_frame void mid(void)
{
	leaf(LONG_SPIN);
	barrier();
}

static __own_frame void chain(void)
{
	mid();
	barrier();
}

static __own_frame void large(void)
{
	char pad[16384];

	touch(pad, sizeof(pad));
	mid();
	barrier();
}

/* A level is sampled on the way down and on the way up, so that there are samples to join. */
#define LEVEL(name, callee, frame_size)		\
static __own_frame void name(void)		\
{						\
	char pad[frame_size];			\
						\
	touch(pad, sizeof(pad));		\
	spin(LONG_SPIN / 20);			\
	callee();				\
	spin(LONG_SPIN / 20);			\
}

/* Defines n0, which calls n1, and so on to n9, which calls @callee. */
#define TEN_LEVELS(n, callee, size)	\
static void n##0(void);			\
LEVEL(n##9, callee, size)		\
LEVEL(n##8, n##9, size)			\
LEVEL(n##7, n##8, size)			\
LEVEL(n##6, n##7, size)			\
LEVEL(n##5, n##6, size)			\
LEVEL(n##4, n##5, size)			\
LEVEL(n##3, n##4, size)			\
LEVEL(n##2, n##3, size)			\
LEVEL(n##1, n##2, size)			\
LEVEL(n##0, n##1, size)

static __own_frame void bottom(void)
{
	spin(LONG_SPIN);
}

TEN_LEVELS(deep3, bottom, 1000)
TEN_LEVELS(deep2, deep30, 1000)
TEN_LEVELS(deep1, deep20, 1000)
TEN_LEVELS(deep0, deep10, 1000)

TEN_LEVELS(huge3, bottom, 9000)
TEN_LEVELS(huge2, huge30, 9000)
TEN_LEVELS(huge1, huge20, 9000)
TEN_LEVELS(huge0, huge10, 9000)

static __own_frame void down(int depth, long rounds)
{
	spin(rounds);
	if (depth > 1)
		down(depth - 1, rounds);
	else
		leaf(LONG_SPIN);
	barrier();
}

static __own_frame void recursion(void)
{
	down(5000, 20000);
	barrier();
}

static __own_frame void *thread(void *arg)
{
	down(200, 0);
	barrier();
	return arg;
}

static __own_frame void start_thread_and_wait(void)
{
	pthread_t id;

	if (!pthread_create(&id, NULL, thread, NULL))
		pthread_join(id, NULL);
}

static __own_frame void shared(int depth)
{
	char pad[1000];

	touch(pad, sizeof(pad));
	spin(300);
	if (depth)
		shared(depth - 1);
	else
		leaf(3000);
	barrier();
}

static __own_frame void left(void)
{
	shared(20);
	barrier();
}

static __own_frame void right(void)
{
	shared(20);
	spin(1);
}

/* Two callers leave the same frames at the same places, and take turns faster than samples come. */
static __own_frame void turns(void)
{
	for (int i = 0; i < 5000; i++) {
		left();
		right();
	}
	barrier();
}

/* Six random bits a byte compress a little, so that zstd does not store them as they are. */
static __own_frame void noise(void)
{
	char pad[60000];
	u64 state = 1;

	for (long i = 0; i < 5 * LONG_SPIN; i++) {
		state = state * 6364136223846793005ULL + 1;
		pad[i % sizeof(pad)] = state >> 58;
		touch(pad, 0);
	}
}

static const struct {
	const char *name;
	void (*run)(void);
	const char *help;
} shapes[] = {
	{ "chain", chain, "chain, mid, leaf" },
	{ "large", large, "large, mid, leaf, where large has a frame of 16 KB" },
	{ "deep", deep00, "deep00 to deep39, of 1 KB each, then bottom" },
	{ "huge", huge00, "huge00 to huge39, of 9 KB each, then bottom" },
	{ "recursion", recursion, "recursion, 5000 times down, leaf" },
	{ "thread", start_thread_and_wait, "thread, 200 times down, leaf, in a second thread" },
	{ "turns", turns, "turns, left or right, 21 times shared, of 1 KB each, leaf" },
	{ "noise", noise, "noise, whose frame is 60 KB of random bytes" },
};

static __own_frame int stacks(int argc, const char **argv)
{
	int times = argc > 1 ? atoi(argv[1]) : 1;

	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
		if (!argc || strcmp(argv[0], shapes[i].name))
			continue;
		/* Unrolled, the loop would give each shape several callers. */
#pragma GCC unroll 1
		while (times-- > 0)
			shapes[i].run();
		return 0;
	}

	fprintf(stderr, "Usage: perf test -w %s SHAPE [TIMES]\n\n", __func__);
	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++)
		fprintf(stderr, "  %-10s %s\n", shapes[i].name, shapes[i].help);
	return 1;
}

DEFINE_WORKLOAD(stacks);
