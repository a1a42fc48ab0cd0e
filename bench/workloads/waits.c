// SPDX-License-Identifier: GPL-2.0
/* Phases that wait in different ways. Each prints how many nanoseconds it took. */
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static volatile long sink;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static long now(void)
{
	struct timespec ts;

	clock_gettime(CLOCK_MONOTONIC, &ts);
	return ts.tv_sec * 1000000000L + ts.tv_nsec;
}

static __attribute__((noipa)) void long_waits(void)
{
	for (int i = 0; i < 4; i++)
		usleep(250000);
	sink++;
}

static __attribute__((noipa)) void short_waits(void)
{
	for (int i = 0; i < 1000; i++)
		usleep(400);
	sink++;
}

static __attribute__((noipa)) void contended(void)
{
	pthread_mutex_lock(&lock);
	pthread_mutex_unlock(&lock);
	sink++;
}

static __attribute__((noipa)) void burn(void)
{
	for (long end = now() + 500000000; now() < end;) {
		for (int i = 0; i < 100000; i++)
			sink++;
	}
}

static void *holder(void *arg)
{
	pthread_mutex_lock(&lock);
	usleep(400000);
	pthread_mutex_unlock(&lock);
	return arg;
}

static void time_phase(const char *name, void (*phase)(void))
{
	long start = now();

	phase();
	printf("%s %ld\n", name, now() - start);
}

int main(void)
{
	pthread_t thread;

	time_phase("long_waits", long_waits);
	time_phase("short_waits", short_waits);
	if (pthread_create(&thread, NULL, holder, NULL))
		return 1;
	usleep(20000);
	time_phase("contended", contended);
	time_phase("burn", burn);
	return pthread_join(thread, NULL);
}
