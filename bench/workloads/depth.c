// SPDX-License-Identifier: GPL-2.0
/* depth FRAMES THREADS STEPS: the same work on every run, under frames of about 128 bytes. */
#include <pthread.h>
#include <stdlib.h>

#define THREADS_MAX 64

static volatile unsigned long sink;
static long steps;

static __attribute__((noipa)) void burn(void)
{
	unsigned long x = 1;

	for (long i = 0; i < steps; i++)
		x = x * 6364136223846793005UL + 1;
	sink = x;
}

static void down(long frames);

/* Several functions take turns, so that no frame has the rule of the one before. */
#define LEVEL(name)						\
static __attribute__((noipa)) void name(long frames)		\
{								\
	volatile char pad[112];					\
								\
	pad[0] = 0;						\
	down(frames - 1);					\
	sink += pad[0];						\
}

LEVEL(first)
LEVEL(second)
LEVEL(third)

static inline __attribute__((always_inline)) void down(long frames)
{
	if (!frames)
		burn();
	else if (frames % 3 == 0)
		first(frames);
	else if (frames % 3 == 1)
		second(frames);
	else
		third(frames);
}

static void *run(void *frames)
{
	down(atol(frames));
	return NULL;
}

int main(int argc, char **argv)
{
	int nr = argc == 4 ? atoi(argv[2]) : 0;
	pthread_t threads[THREADS_MAX];

	if (nr < 1 || nr > THREADS_MAX)
		return 2;

	steps = atol(argv[3]) / nr;
	for (int i = 0; i < nr; i++)
		pthread_create(&threads[i], NULL, run, argv[1]);
	for (int i = 0; i < nr; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
