// SPDX-License-Identifier: GPL-2.0
/* busy-threads THREADS DEPTH MS: spin DEPTH frames of 928 bytes down, for MS of CPU time in all. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static volatile unsigned long sink;
static long depth, milliseconds;

static __attribute__((noinline)) void descend(long left)
{
	char frame[900];

	memset(frame, 1, sizeof(frame));
	asm volatile("" : : "r" (frame) : "memory");
	if (left > 1)
		descend(left - 1);
	while (left == 1 && clock() < milliseconds * (CLOCKS_PER_SEC / 1000)) {
		for (int i = 0; i < 1000000; i++)
			asm volatile("" : : "r" (i));
	}
	sink += frame[0];
}

static void *run(void *arg)
{
	descend(depth);
	return arg;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc != 4)
		return 2;

	depth = atol(argv[2]);
	milliseconds = atol(argv[3]);
	for (int i = atoi(argv[1]); i > 0; i--) {
		if (pthread_create(&thread, NULL, run, NULL))
			return 1;
	}
	/* All stop at the same reading of the process's clock. */
	return pthread_join(thread, NULL);
}
