/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SCOUT_SCOUT_H
#define __PERF_SCOUT_SCOUT_H

/* What the session's side, in scouts.c, shares with the child's, in scout.c. */

#include <sys/types.h>

#include "scout/ring.h"
#include "scout/scouts.h"

#define SCOUTS_MAX	15

/**
 * struct scout_board - The memory that a session shares with its scouts.
 * @position: The number of the sample that the session has got to.
 * @is_over: It wants no more stacks.
 * @rings: One for each scout.
 */
struct scout_board {
	atomic_ulong position;
	atomic_bool is_over;
	struct stack_ring rings[];
};

/**
 * struct scouts - A session's scouts. Each of them has a copy, for its own session.
 * @board: The shared memory; NULL until they start.
 * @nr: How many there are to be.
 * @number: That of the sample that is being delivered, from 1.
 * @max_stack: The limit on the frames of a stack.
 * @data_maps: See perf_session__allow_scouts().
 * @nr_asked: How many stacks the session has needed.
 * @nr_given: How many of them came from a scout.
 * @pids: The scouts; negative for one that could not be started.
 * @self: In a scout's copy, that scout; else NULL.
 */
struct scouts {
	struct scout_board *board;
	unsigned int nr;
	unsigned long number;
	unsigned int max_stack;
	bool data_maps;
	u64 nr_asked, nr_given;
	pid_t pids[SCOUTS_MAX];
	struct scout *self;
};

/* Samples in a row have much in common, so a scout gets this many at a time. */
#define SCOUT_TURN_SAMPLES	64

/* The ring of the scout whose turn the current sample is. */
static inline struct stack_ring *scouts__ring(const struct scouts *scouts)
{
	return &scouts->board->rings[scouts->number / SCOUT_TURN_SAMPLES % scouts->nr];
}

/* Be the scout that writes to @ring, in a process that @parent has just forked from @session. */
void __noreturn scout__run(struct perf_session *session, struct stack_ring *ring, pid_t parent);

/* cfi__get_stack(), which also leaves the stack for the session under @key. */
int scout__get_stack(struct scout *scout, u64 key, struct unwind_stack *stack,
		     struct thread *thread, struct perf_sample *sample);

#endif /* __PERF_SCOUT_SCOUT_H */
