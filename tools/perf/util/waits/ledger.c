// SPDX-License-Identifier: GPL-2.0
#include "waits/ledger.h"

#include <errno.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/list.h>
#include <linux/zalloc.h>

#include "waits/tid-map.h"

/* More samples than this between two ticks double the size of a batch; a quarter halves it. */
#define SAMPLES_PER_TICK	500
#define BATCH_MIN_NS		(16 * NSEC_PER_USEC)
/* A wait gets a sample this often, so that a file is right whenever it ends. */
#define SLICE_NS		NSEC_PER_SEC
/* To get a CPU after a wakeup is worth a sample of its own from this share of the wait on. */
#define DELAY_MIN_PERCENT	1

enum phase {
	/* Nothing has shown yet whether the thread is on a CPU. */
	PHASE_UNSURE,
	PHASE_RUNNING,
	PHASE_WAITING,
};

struct timed_wait {
	struct wait_facts facts;
	u64 ns;
};

/**
 * struct waiter - A thread.
 * @node: In the list of all.
 * @owing: In the list of those whose @ended, @batch or @unread may hold any time.
 * @task: Its IDs.
 * @phase: What it is doing.
 * @last_heard: When it last ran or stopped.
 * @since: Unless it is running, the time from which its wait has no sample yet.
 * @facts: About its wait; while it is running, about the one that it is just starting.
 * @ended: Its last wait, until it is known how much of that came after the wakeup.
 * @batch: The wait that has been drawn so far, with the time of the whole batch.
 * @unread: The time of short waits without a stack, by state.
 */
struct waiter {
	struct list_head node, owing;
	struct wait_task task;
	enum phase phase;
	u64 last_heard, since;
	struct wait_facts facts;
	struct timed_wait ended, batch;
	u64 unread[WAIT_STATE_MAX];
};

/**
 * struct wait_ledger - The threads, and how finely their waits are sampled.
 * @ops: Where results go.
 * @arg: For those.
 * @by_tid: To each struct waiter.
 * @waiters: The same, as a list.
 * @owing: See struct waiter.
 * @now: The time.
 * @batch_ns: A batch that has this much time is full; 0 gives each wait its own.
 * @nr_full: How many batches have filled up since the last tick or the last doubling.
 * @lot: For drawing.
 */
struct wait_ledger {
	const struct wait_ledger_ops *ops;
	void *arg;
	struct hashmap by_tid;
	struct list_head waiters, owing;
	u64 now, batch_ns;
	unsigned int nr_full;
	unsigned short lot[3];
};

struct wait_ledger *wait_ledger__new(const struct wait_ledger_ops *ops, void *arg)
{
	struct wait_ledger *ledger = zalloc(sizeof(*ledger));

	if (!ledger)
		return NULL;

	ledger->ops = ops;
	ledger->arg = arg;
	hashmap__init(&ledger->by_tid, tid_hash, tid_equal, /*ctx=*/NULL);
	INIT_LIST_HEAD(&ledger->waiters);
	INIT_LIST_HEAD(&ledger->owing);
	return ledger;
}

static void forget(struct wait_ledger *ledger, struct wait_facts *facts)
{
	if (facts->stack)
		ledger->ops->put_stack(facts->stack);
	*facts = (struct wait_facts){};
}

static void waiter__delete(struct wait_ledger *ledger, struct waiter *waiter)
{
	forget(ledger, &waiter->facts);
	forget(ledger, &waiter->ended.facts);
	forget(ledger, &waiter->batch.facts);
	hashmap__delete(&ledger->by_tid, waiter->task.tid, NULL, NULL);
	list_del(&waiter->owing);
	list_del(&waiter->node);
	free(waiter);
}

void wait_ledger__delete(struct wait_ledger *ledger)
{
	struct waiter *waiter, *next;

	if (!ledger)
		return;

	list_for_each_entry_safe(waiter, next, &ledger->waiters, node)
		waiter__delete(ledger, waiter);
	hashmap__clear(&ledger->by_tid);
	free(ledger);
}

u64 wait_ledger__advance(struct wait_ledger *ledger, u64 time)
{
	ledger->now = max(ledger->now, time);
	return ledger->now;
}

static struct waiter *wait_ledger__find(struct wait_ledger *ledger, u32 tid)
{
	struct waiter *waiter;

	return hashmap__find(&ledger->by_tid, tid, &waiter) ? waiter : NULL;
}

static struct waiter *wait_ledger__findnew(struct wait_ledger *ledger, struct wait_task task)
{
	struct waiter *waiter = wait_ledger__find(ledger, task.tid);

	if (waiter)
		return waiter;

	waiter = zalloc(sizeof(*waiter));
	if (!waiter || hashmap__add(&ledger->by_tid, task.tid, waiter)) {
		free(waiter);
		return NULL;
	}

	list_add_tail(&waiter->node, &ledger->waiters);
	INIT_LIST_HEAD(&waiter->owing);
	waiter->task = task;
	waiter->last_heard = ledger->now;
	waiter->since = ledger->now;
	ledger->ops->span(ledger->arg, task, /*begins=*/true);
	return waiter;
}

static void waiter__sample_batch(struct wait_ledger *ledger, struct waiter *waiter)
{
	struct timed_wait *batch = &waiter->batch;

	if (batch->ns)
		ledger->ops->sample(ledger->arg, waiter->task, batch->facts.state, batch->ns,
				    batch->facts.stack);
	forget(ledger, &batch->facts);
	batch->ns = 0;
}

static void waiter__sample_unread(struct wait_ledger *ledger, struct waiter *waiter,
				  enum wait_state state)
{
	if (waiter->unread[state])
		ledger->ops->sample(ledger->arg, waiter->task, state, waiter->unread[state],
				    /*stack=*/NULL);
	waiter->unread[state] = 0;
}

static void wait_ledger__count_full(struct wait_ledger *ledger)
{
	if (++ledger->nr_full <= SAMPLES_PER_TICK || ledger->batch_ns >= WAIT_TICK_NS)
		return;

	ledger->batch_ns = max_t(u64, 2 * ledger->batch_ns, BATCH_MIN_NS);
	/* Enough for the next tick not to take that back. */
	ledger->nr_full = SAMPLES_PER_TICK / 2;
}

static void waiter__note_debt(struct wait_ledger *ledger, struct waiter *waiter)
{
	if (list_empty(&waiter->owing))
		list_add_tail(&waiter->owing, &ledger->owing);
}

static void waiter__account(struct wait_ledger *ledger, struct waiter *waiter,
			    struct wait_stack *stack, enum wait_state state, u64 ns)
{
	struct timed_wait *batch = &waiter->batch;

	if (!ns)
		return;

	waiter__note_debt(ledger, waiter);
	if (!stack) {
		waiter->unread[state] += ns;
		if (waiter->unread[state] < ledger->batch_ns)
			return;

		waiter__sample_unread(ledger, waiter, state);
		wait_ledger__count_full(ledger);
		return;
	}

	/* A long wait is not left to chance. */
	if (ns >= ledger->batch_ns)
		waiter__sample_batch(ledger, waiter);

	batch->ns += ns;
	if (erand48(ledger->lot) * batch->ns < ns) {
		forget(ledger, &batch->facts);
		batch->facts.stack = ledger->ops->get_stack(stack);
		batch->facts.state = state;
	}
	if (batch->ns >= ledger->batch_ns) {
		waiter__sample_batch(ledger, waiter);
		wait_ledger__count_full(ledger);
	}
}

/* Account for the wait that has ended. @after is from the run that followed it, if from any. */
static void waiter__settle(struct wait_ledger *ledger, struct waiter *waiter,
			   struct run_delay after)
{
	struct wait_facts *facts = &waiter->ended.facts;
	u64 ns = waiter->ended.ns, queued = 0;

	if (facts->state != WAIT_RUNNABLE && facts->delay.nr_runs &&
	    after.nr_runs == facts->delay.nr_runs + 1)
		queued = min(after.ns - facts->delay.ns, ns);
	if (queued * 100 < ns * DELAY_MIN_PERCENT)
		queued = 0;

	waiter__account(ledger, waiter, facts->stack, facts->state, ns - queued);
	waiter__account(ledger, waiter, facts->stack, WAIT_RUNNABLE, queued);
	forget(ledger, facts);
	waiter->ended.ns = 0;
}

/* Leave no wait that is over without its sample. */
static void waiter__flush(struct wait_ledger *ledger, struct waiter *waiter)
{
	if (list_empty(&waiter->owing))
		return;

	waiter__settle(ledger, waiter, (struct run_delay){});
	waiter__sample_batch(ledger, waiter);
	for (int state = 0; state < WAIT_STATE_MAX; state++)
		waiter__sample_unread(ledger, waiter, state);
	list_del_init(&waiter->owing);
}

/* Account for the current wait as far as it has gone. */
static void waiter__slice(struct wait_ledger *ledger, struct waiter *waiter)
{
	waiter__account(ledger, waiter, waiter->facts.stack, waiter->facts.state,
			ledger->now - waiter->since);
	waiter->since = ledger->now;
}

/* What the thread did since it was last accounted for cannot be told. */
static void waiter__lose(struct wait_ledger *ledger, struct waiter *waiter)
{
	u64 since = waiter->phase == PHASE_RUNNING ? waiter->last_heard : waiter->since;

	waiter__settle(ledger, waiter, (struct run_delay){});
	waiter__account(ledger, waiter, /*stack=*/NULL, WAIT_LOST, ledger->now - since);
	forget(ledger, &waiter->facts);
	waiter->phase = PHASE_UNSURE;
	waiter->last_heard = ledger->now;
	waiter->since = ledger->now;
}

static void waiter__is_running(struct wait_ledger *ledger, struct waiter *waiter,
			       struct run_delay delay)
{
	/* The record of its switch is missing. */
	if (waiter->phase == PHASE_WAITING)
		waiter__lose(ledger, waiter);
	if (waiter->phase == PHASE_UNSURE)
		forget(ledger, &waiter->facts);

	waiter__settle(ledger, waiter, delay);
	waiter->phase = PHASE_RUNNING;
	waiter->last_heard = ledger->now;
}

static void waiter__end(struct wait_ledger *ledger, struct waiter *waiter)
{
	if (waiter->phase == PHASE_WAITING)
		waiter__slice(ledger, waiter);
	/* Time that no wait claims would pass for time on a CPU. */
	if (waiter->phase == PHASE_UNSURE && waiter->facts.state == WAIT_UNKNOWN)
		waiter__lose(ledger, waiter);
	waiter__flush(ledger, waiter);
	ledger->ops->span(ledger->arg, waiter->task, /*begins=*/false);
	waiter__delete(ledger, waiter);
}

int wait_ledger__found(struct wait_ledger *ledger, struct wait_task task)
{
	return wait_ledger__findnew(ledger, task) ? 0 : -ENOMEM;
}

int wait_ledger__forked(struct wait_ledger *ledger, struct wait_task task)
{
	/* Whichever thread had this ID before is gone. */
	wait_ledger__exited(ledger, task.tid);
	return wait_ledger__switch_out(ledger, task, /*preempted=*/true);
}

int wait_ledger__ran(struct wait_ledger *ledger, struct wait_task task, struct run_delay delay)
{
	struct waiter *waiter = wait_ledger__findnew(ledger, task);

	if (!waiter)
		return -ENOMEM;

	/* A counter runs on for a moment after one switch's record, and before the other's. */
	if (waiter->phase != PHASE_WAITING)
		waiter__is_running(ledger, waiter, delay);
	waiter__flush(ledger, waiter);
	return 0;
}

int wait_ledger__execed(struct wait_ledger *ledger, struct wait_task task)
{
	struct waiter *waiter, *next;

	/* One of them may be the caller, which takes the first thread's ID without a record. */
	list_for_each_entry_safe(waiter, next, &ledger->waiters, node) {
		if (waiter->task.pid == task.pid && waiter->task.tid != task.tid)
			waiter__end(ledger, waiter);
	}
	return wait_ledger__ran(ledger, task, (struct run_delay){});
}

int wait_ledger__stopping(struct wait_ledger *ledger, struct wait_task task,
			  struct wait_facts facts)
{
	struct waiter *waiter = wait_ledger__findnew(ledger, task);

	if (!waiter) {
		forget(ledger, &facts);
		return -ENOMEM;
	}

	waiter__is_running(ledger, waiter, facts.delay);
	forget(ledger, &waiter->facts);
	waiter->facts = facts;
	return 0;
}

int wait_ledger__switch_out(struct wait_ledger *ledger, struct wait_task task, bool preempted)
{
	struct waiter *waiter = wait_ledger__findnew(ledger, task);

	if (!waiter)
		return -ENOMEM;

	waiter__is_running(ledger, waiter, (struct run_delay){});
	waiter->task = task;
	waiter->phase = PHASE_WAITING;
	waiter->since = ledger->now;
	if (preempted)
		waiter->facts.state = WAIT_RUNNABLE;
	else if (waiter->facts.state == WAIT_UNKNOWN)
		waiter->facts.state = WAIT_NOT_RUNNABLE;
	return 0;
}

int wait_ledger__switch_in(struct wait_ledger *ledger, struct wait_task task)
{
	struct waiter *waiter = wait_ledger__findnew(ledger, task);

	if (!waiter)
		return -ENOMEM;

	if (waiter->phase == PHASE_RUNNING)
		waiter__lose(ledger, waiter);

	waiter->ended = (struct timed_wait){ waiter->facts, ledger->now - waiter->since };
	waiter->facts = (struct wait_facts){};
	waiter__note_debt(ledger, waiter);
	waiter->phase = PHASE_RUNNING;
	waiter->last_heard = ledger->now;
	return 0;
}

void wait_ledger__peeked(struct wait_ledger *ledger, u32 tid, u64 start, struct wait_facts facts)
{
	struct waiter *waiter = wait_ledger__find(ledger, tid);
	struct wait_facts *known;

	if (!waiter || waiter->phase == PHASE_RUNNING || waiter->last_heard > start) {
		forget(ledger, &facts);
		return;
	}

	known = &waiter->facts;
	if (!known->stack) {
		known->stack = facts.stack;
		facts.stack = NULL;
	}
	if (!known->delay.nr_runs)
		known->delay = facts.delay;

	/* A runnable thread may be on a CPU, or have been woken only just now. */
	if (facts.state != WAIT_RUNNABLE)
		waiter->phase = PHASE_WAITING;
	if (known->state == WAIT_UNKNOWN ||
	    (known->state == WAIT_NOT_RUNNABLE && facts.state != WAIT_RUNNABLE))
		known->state = facts.state;
	forget(ledger, &facts);
}

void wait_ledger__delayed(struct wait_ledger *ledger, u32 tid, struct run_delay delay)
{
	struct waiter *waiter = wait_ledger__find(ledger, tid);

	if (waiter)
		waiter__settle(ledger, waiter, delay);
}

void wait_ledger__exited(struct wait_ledger *ledger, u32 tid)
{
	struct waiter *waiter = wait_ledger__find(ledger, tid);

	if (waiter)
		waiter__end(ledger, waiter);
}

void wait_ledger__flush(struct wait_ledger *ledger)
{
	struct waiter *waiter, *next;

	list_for_each_entry_safe(waiter, next, &ledger->owing, owing)
		waiter__flush(ledger, waiter);
}

void wait_ledger__tick(struct wait_ledger *ledger)
{
	struct waiter *waiter;

	if (ledger->nr_full < SAMPLES_PER_TICK / 4)
		ledger->batch_ns = ledger->batch_ns > BATCH_MIN_NS ? ledger->batch_ns / 2 : 0;

	list_for_each_entry(waiter, &ledger->waiters, node) {
		if (waiter->phase == PHASE_WAITING && ledger->now - waiter->since >= SLICE_NS)
			waiter__slice(ledger, waiter);
	}
	wait_ledger__flush(ledger);
	ledger->nr_full = 0;
}

void wait_ledger__lost(struct wait_ledger *ledger)
{
	struct waiter *waiter;

	list_for_each_entry(waiter, &ledger->waiters, node)
		waiter__lose(ledger, waiter);
}

void wait_ledger__close(struct wait_ledger *ledger)
{
	struct waiter *waiter, *next;

	list_for_each_entry_safe(waiter, next, &ledger->waiters, node)
		waiter__end(ledger, waiter);
}
