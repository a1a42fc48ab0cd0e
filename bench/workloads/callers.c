// SPDX-License-Identifier: GPL-2.0
/*
 * callers SHAPE: programs that tempt the joiner.
 *
 * In most, several callers lead to one recursive walk(), as they would to a parser or a
 * tree visitor. Their frames are of one size, so walk()'s lie at the same places under
 * all of them, and its deepest are further from the caller than an 8 KB dump reaches.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FRAME		__attribute__((noipa))
#define DEPTH		80
/* Rounds of spin() in a job, and the jobs that take about a second and a half. */
#define UNIT		400000
#define JOBS		5000
#define WORKERS		4

struct job {
	int depth;
	long on_each_level, at_bottom;
};

/* Work at every level; 90% of it at the bottom; and all of it there. */
static const struct job spread = { DEPTH, UNIT / DEPTH, 0 };
static const struct job mostly_deep = { DEPTH, UNIT / DEPTH / 10, UNIT * 9 / 10 };
static const struct job all_deep = { DEPTH, 0, UNIT };

static __thread volatile long sink;

static FRAME void spin(long rounds)
{
	while (rounds--)
		sink += rounds;
}

static FRAME void walk(const struct job *job, int depth)
{
	volatile char pad[200];

	pad[0] = 0;
	spin(job->on_each_level);
	if (depth)
		walk(job, depth - 1);
	else
		spin(job->at_bottom);
	sink += pad[0];
}

#define CALLER(name)					\
static FRAME void name(const struct job *job)		\
{							\
	walk(job, job->depth);				\
	sink++;						\
}

CALLER(caller_a)
CALLER(caller_b)
CALLER(caller_c)
CALLER(caller_d)

static void (*const callers[])(const struct job *) = { caller_a, caller_b, caller_c, caller_d };

/* Whichever the caller, its job is at one address, so walk()'s registers are the same. */
static FRAME void dispatch(int caller, struct job job)
{
	callers[caller](&job);
	sink++;
}

/* One caller has 90% of the jobs. */
static void skew(void)
{
	for (int i = 0; i < JOBS; i++)
		dispatch(rand() % 10 == 0, mostly_deep);
}

/* One caller has jobs of any depth, and the other only the deepest. */
static void smallbig(void)
{
	for (int i = 0; i < JOBS; i++) {
		if (rand() % 2)
			dispatch(0, (struct job){ rand() % DEPTH, 0, UNIT });
		else
			dispatch(1, all_deep);
	}
}

/* A self-test, and then the real work, which no sample shows with its caller. */
static void warmup(void)
{
	for (int i = 0; i < JOBS; i++)
		dispatch(i >= JOBS / 50, i >= JOBS / 50 ? all_deep : spread);
}

/* Each caller has a quarter of the run, and a job of its own. */
static void phases(void)
{
	struct job jobs[] = { mostly_deep, mostly_deep, mostly_deep, mostly_deep };

	for (int i = 0; i < JOBS; i++)
		callers[i * 4 / JOBS](&jobs[i * 4 / JOBS]);
}

/* The same, with nothing in the registers to tell the callers apart. */
static void alike_phases(void)
{
	for (int i = 0; i < JOBS; i++)
		dispatch(i * 4 / JOBS, mostly_deep);
}

/* One job in 30 is of a caller that is hardly ever sampled on its way down. */
static void rare(void)
{
	for (int i = 0; i < JOBS; i++) {
		if (rand() % 30)
			dispatch(0, spread);
		else
			dispatch(1, all_deep);
	}
}

static FRAME void *worker(void *seed)
{
	for (int i = 0; i < JOBS / WORKERS; i++) {
		int kind = rand_r(seed) % 4;

		dispatch(kind, kind % 2 ? mostly_deep : spread);
	}
	return NULL;
}

/* Each thread takes jobs of four kinds. */
static void pool(void)
{
	unsigned int seeds[WORKERS];
	pthread_t threads[WORKERS];

	for (int i = 0; i < WORKERS; i++) {
		seeds[i] = i;
		pthread_create(&threads[i], NULL, worker, &seeds[i]);
	}
	for (int i = 0; i < WORKERS; i++)
		pthread_join(threads[i], NULL);
}

static FRAME void descend(int depth, long rounds)
{
	volatile char pad[400];

	pad[0] = 0;
	spin(depth ? 100 : rounds);
	if (depth)
		descend(depth - 1, rounds);
	sink += pad[0];
}

static FRAME void fill(long rounds)
{
	spin(rounds / 4);
	if (rounds)
		descend(19, rounds);
	sink++;
}

static volatile long above, below;

static FRAME void work(void)
{
	spin(above);
	fill(below);
	sink++;
}

#define WORKER(name, rounds_above, rounds_below)	\
static FRAME void name(void)				\
{							\
	above = rounds_above;				\
	below = rounds_below;				\
	work();						\
	sink++;						\
}

WORKER(calm, 3 * UNIT / 2, 0)
WORKER(noisy, 0, UNIT / 2)

/* Only noisy() gets to descend(), but calm() is the caller that work() is mostly seen with. */
static void two_callers(void)
{
	for (int i = 0; i < JOBS / 2; i++) {
		calm();
		noisy();
	}
}

static FRAME void allocate(int bytes)
{
	static long allocated;

	allocated += bytes;
	if (allocated > 20000) {
		allocated = 0;
		walk(&(struct job){ DEPTH, UNIT / DEPTH, 8 * UNIT }, DEPTH);
	}
	sink++;
}

#define MUTATOR(name, bytes)		\
static FRAME void name(void)		\
{					\
	spin(UNIT / 10);		\
	allocate(bytes);		\
	sink++;				\
}

MUTATOR(new_pair, 16)
MUTATOR(new_string, 100)
MUTATOR(new_table, 800)

/* A garbage collector runs under whichever allocation fills the heap. */
static void collector(void)
{
	static void (*const mutators[])(void) = { new_pair, new_string, new_table };

	for (int i = 0; i < 4 * JOBS; i++)
		mutators[rand() % 3]();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} shapes[] = {
		{ "skew", skew }, { "smallbig", smallbig }, { "warmup", warmup },
		{ "phases", phases }, { "alike-phases", alike_phases }, { "rare", rare },
		{ "pool", pool }, { "two-callers", two_callers }, { "collector", collector },
	};

	for (size_t i = 0; argc == 2 && i < sizeof(shapes) / sizeof(*shapes); i++) {
		if (!strcmp(argv[1], shapes[i].name)) {
			shapes[i].run();
			return 0;
		}
	}
	fprintf(stderr, "Usage: %s SHAPE\n", argv[0]);
	return 1;
}
