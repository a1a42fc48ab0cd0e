/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WAITS_LEDGER_H
#define __PERF_WAITS_LEDGER_H

/**
 * DOC: Accounting for waits
 *
 * The ledger is told, in the order of time, when threads leave and get a CPU, and
 * what is found out about their waits. It turns each nanosecond off a CPU into a
 * part of exactly one sample.
 *
 * Each wait gets a sample of its own, until they come faster than 5,000 a second.
 * Then a thread's short waits are gathered into batches. One wait of a batch is
 * drawn, with a chance in proportion to its length, and carries the time of all. So
 * a thread's total is exact, and each stack expects exactly its own time. Waits
 * without a stack are added up apart, and never drawn for.
 */

#include <stdbool.h>
#include <linux/time64.h>
#include <linux/types.h>

#include "waits/wait.h"

struct wait_ledger;
struct wait_stack;

/* How often wait_ledger__tick() is to be called. */
#define WAIT_TICK_NS	(100 * NSEC_PER_MSEC)

/**
 * struct run_delay - The scheduler's count of how long a thread has waited for CPUs.
 * @ns: That.
 * @nr_runs: How often it has got one; 0 if neither is known.
 */
struct run_delay {
	u64 ns, nr_runs;
};

/**
 * struct wait_facts - What is known of a wait. All zeroes is nothing.
 * @stack: A reference, which passes to the function that is given the facts.
 * @state: Why the thread stopped.
 * @delay: As it was before the wait.
 */
struct wait_facts {
	struct wait_stack *stack;
	enum wait_state state;
	struct run_delay delay;
};

/**
 * struct wait_ledger_ops - Where a ledger's results go. None may call the ledger.
 * @sample: Takes @ns of waiting. The stack may be NULL, and is only lent.
 * @span: The accounting for a thread begins, or ends.
 * @put_stack: Drops a reference.
 * @get_stack: Takes another, and returns it.
 */
struct wait_ledger_ops {
	void (*sample)(void *arg, struct wait_task task, enum wait_state state, u64 ns,
		       struct wait_stack *stack);
	void (*span)(void *arg, struct wait_task task, bool begins);
	void (*put_stack)(struct wait_stack *stack);
	struct wait_stack *(*get_stack)(struct wait_stack *stack);
};

struct wait_ledger *wait_ledger__new(const struct wait_ledger_ops *ops, void *arg);
void wait_ledger__delete(struct wait_ledger *ledger);

/* Say when the next thing happens. Returns that, or a later time that was given before. */
u64 wait_ledger__advance(struct wait_ledger *ledger, u64 time);

/* These begin the accounting for a thread if need be, and so return 0 or -ENOMEM. */

/* The thread exists, and may or may not be running. */
int wait_ledger__found(struct wait_ledger *ledger, struct wait_task task);
/* It has just been made. */
int wait_ledger__forked(struct wait_ledger *ledger, struct wait_task task);
/* It has been sampled on a CPU. All its waits so far get their samples first. */
int wait_ledger__ran(struct wait_ledger *ledger, struct wait_task task, struct run_delay delay);
/* It has called exec, which leaves its process no other thread. */
int wait_ledger__execed(struct wait_ledger *ledger, struct wait_task task);
/* It is about to be switched out. */
int wait_ledger__stopping(struct wait_ledger *ledger, struct wait_task task,
			  struct wait_facts facts);
int wait_ledger__switch_out(struct wait_ledger *ledger, struct wait_task task, bool preempted);
int wait_ledger__switch_in(struct wait_ledger *ledger, struct wait_task task);

/* The thread was looked at from @start until now. That counts only if it did not run meanwhile. */
void wait_ledger__peeked(struct wait_ledger *ledger, u32 tid, u64 start, struct wait_facts facts);
/* It has been switched in, and this tells how much of its wait came after it was woken. */
void wait_ledger__delayed(struct wait_ledger *ledger, u32 tid, struct run_delay delay);
void wait_ledger__exited(struct wait_ledger *ledger, u32 tid);

/* Give up the stacks that are held for batches, as the code in them may go. */
void wait_ledger__flush(struct wait_ledger *ledger);
/* Do that, and give each wait that has lasted a second a sample for the time so far. */
void wait_ledger__tick(struct wait_ledger *ledger);
/* Some of what has happened until now has not been told. */
void wait_ledger__lost(struct wait_ledger *ledger);
/* End the accounting for all threads. */
void wait_ledger__close(struct wait_ledger *ledger);

#endif /* __PERF_WAITS_LEDGER_H */
