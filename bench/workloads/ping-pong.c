// SPDX-License-Identifier: GPL-2.0
/*
 * ping-pong ROUNDS: two threads hand a byte to and fro, which makes two switches a round.
 * The first waits in turn for a quick answer and for a slow one, and prints what each took.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define SLOW_NS	10000

static int there[2], back[2];

static long now(void)
{
	struct timespec ts;

	clock_gettime(CLOCK_MONOTONIC, &ts);
	return ts.tv_sec * 1000000000L + ts.tv_nsec;
}

static void *answer(void *arg)
{
	char is_slow;

	while (read(there[0], &is_slow, 1) == 1) {
		for (long end = now() + is_slow * SLOW_NS; now() < end;)
			;
		if (write(back[1], &is_slow, 1) != 1)
			exit(1);
	}
	return arg;
}

#define ASK(name, is_slow)							\
static __attribute__((noipa)) long name(void)					\
{										\
	long start = now();							\
	char byte = is_slow;							\
										\
	if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)	\
		exit(1);							\
	return now() - start;							\
}

ASK(quick, 0)
ASK(slow, 1)

int main(int argc, char **argv)
{
	long quick_ns = 0, slow_ns = 0;
	pthread_t thread;

	if (argc != 2 || pipe(there) || pipe(back) || pthread_create(&thread, NULL, answer, NULL))
		return 2;

	for (long i = atol(argv[1]) / 2; i > 0; i--) {
		quick_ns += quick();
		slow_ns += slow();
	}
	printf("quick %ld\nslow %ld\n", quick_ns, slow_ns);
	return 0;
}
