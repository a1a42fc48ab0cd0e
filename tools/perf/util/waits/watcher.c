// SPDX-License-Identifier: GPL-2.0
#include "waits/watcher.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <perf/threadmap.h>
#include <linux/kernel.h>
#include <linux/list.h>
#include <linux/sizes.h>
#include <linux/zalloc.h>

#include "event.h"
#include "evlist.h"
#include "evsel.h"
#include "record.h"
#include "sample.h"
#include "stitch/relay.h"
#include "synthetic-events.h"
#include "thread_map.h"
#include "waits/note.h"
#include "waits/proc.h"
#include "waits/tid-map.h"

/* Waits are peeked at this often, and for at most so long, which is a quarter of a CPU. */
#define PEEK_INTERVAL_MS	2
#define PEEK_BUDGET_NS		(500 * NSEC_PER_USEC)
/* Or so long for threads that have waited since perf attached, which may be thousands. */
#define FOUND_BUDGET_NS		(5 * NSEC_PER_MSEC)

/* In bytes: a stack is read this far, and further if its mapping then ends within reach. */
#define STACK_USUAL		SZ_64K
#define STACK_MAX		DUMP_STORE_DUMP_MAX
#define KERNEL_STACK_MAX	SZ_4K
/* A sample ID has up to six words. */
#define NOTE_MAX		(sizeof(struct wait_note) + KERNEL_STACK_MAX + 6 * sizeof(u64))

/**
 * struct watched - A thread.
 * @to_peek: In the queue of those whose wait is to be peeked at, if it is.
 * @to_check: In the list of those that have been switched in after a peek, if it is.
 * @tid: Its ID.
 * @last_switch: The time of its latest, by which those that come out of order are known.
 * @peeked_at: When its current wait was peeked at, or 0.
 * @woken_at: With @to_check, when it was switched in.
 * @stack_end: The end of the mapping that has its stack, once that has been deep; or 0.
 * @is_unseen: No record shows how its current wait began.
 * @is_dropped: The sample of the switch that comes next has been dropped.
 */
struct watched {
	struct list_head to_peek, to_check;
	u32 tid;
	u64 last_switch, peeked_at, woken_at, stack_end;
	bool is_unseen, is_dropped;
};

/**
 * struct wait_watcher - The threads, and what is due.
 * @setup: As given.
 * @threads: From an ID to a struct watched.
 * @to_peek: See there. The oldest wait is first.
 * @to_check: See there.
 * @is_enabled: The last note about the event said that it is.
 * @has_looked: wait_watcher__look() has been called.
 * @next_peek: When the next round of peeks is due.
 * @next_tick: Likewise.
 * @note: Room for one.
 * @stack: Room for STACK_MAX bytes.
 */
struct wait_watcher {
	struct wait_watcher_setup setup;
	struct hashmap threads;
	struct list_head to_peek, to_check;
	bool is_enabled, has_looked;
	u64 next_peek, next_tick;
	u64 note[NOTE_MAX / sizeof(u64)];
	char stack[];
};

static struct watched *wait_watcher__findnew(struct wait_watcher *watcher, u32 tid)
{
	struct watched *thread;

	if (hashmap__find(&watcher->threads, tid, &thread))
		return thread;

	thread = zalloc(sizeof(*thread));
	if (!thread || hashmap__add(&watcher->threads, tid, thread)) {
		free(thread);
		errno = ENOMEM;
		return NULL;
	}

	thread->tid = tid;
	INIT_LIST_HEAD(&thread->to_peek);
	INIT_LIST_HEAD(&thread->to_check);
	return thread;
}

static void wait_watcher__remove(struct wait_watcher *watcher, u32 tid)
{
	struct watched *thread;

	if (!hashmap__delete(&watcher->threads, tid, NULL, &thread))
		return;

	list_del(&thread->to_peek);
	list_del(&thread->to_check);
	free(thread);
}

static void wait_watcher__doubt(struct wait_watcher *watcher, struct watched *thread)
{
	thread->is_unseen = true;
	if (list_empty(&thread->to_peek))
		list_add_tail(&thread->to_peek, &watcher->to_peek);
}

static int wait_watcher__see_switch(struct wait_watcher *watcher, u16 misc,
				    const struct perf_sample *sample)
{
	struct watched *thread = wait_watcher__findnew(watcher, sample->tid);

	if (!thread)
		return -1;

	if (!(misc & PERF_RECORD_MISC_SWITCH_OUT) && thread->peeked_at &&
	    sample->time > thread->peeked_at) {
		thread->peeked_at = 0;
		thread->woken_at = sample->time;
		list_move_tail(&thread->to_check, &watcher->to_check);
	}
	if (sample->time < thread->last_switch)
		return 0;

	thread->last_switch = sample->time;
	thread->is_unseen = false;
	list_del_init(&thread->to_peek);
	if (thread->is_dropped)
		wait_watcher__doubt(watcher, thread);
	thread->is_dropped = false;

	/* /proc does not tell where a preempted thread's stack is. */
	if (!watcher->setup.is_walked && (misc & PERF_RECORD_MISC_SWITCH_OUT) &&
	    !(misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT))
		list_move_tail(&thread->to_peek, &watcher->to_peek);
	return 0;
}

static int wait_watcher__see_drop(struct wait_watcher *watcher, const struct perf_sample *sample)
{
	struct watched *thread = wait_watcher__findnew(watcher, sample->tid);

	if (!thread)
		return -1;

	thread->is_dropped = true;
	return 0;
}

/* Of the samples, it sees only those that the relay drops. */
static int wait_watcher__see(void *arg, union perf_event *event)
{
	struct wait_watcher *watcher = arg;
	struct hashmap_entry *cur;
	struct perf_sample sample;
	size_t bucket;
	int err = 0;

	switch (event->header.type) {
	case PERF_RECORD_SWITCH:
		perf_sample__init(&sample, /*all=*/false);
		if (!evlist__parse_sample(watcher->setup.evlist, event, &sample) &&
		    sample.evsel == watcher->setup.evsel)
			err = wait_watcher__see_switch(watcher, event->header.misc, &sample);
		perf_sample__exit(&sample);
		break;
	case PERF_RECORD_SAMPLE:
		perf_sample__init(&sample, /*all=*/false);
		if (!evlist__parse_sample(watcher->setup.evlist, event, &sample))
			err = wait_watcher__see_drop(watcher, &sample);
		perf_sample__exit(&sample);
		break;
	case PERF_RECORD_FORK:
		if (watcher->setup.evsel->core.attr.inherit &&
		    !wait_watcher__findnew(watcher, event->fork.tid))
			err = -1;
		break;
	case PERF_RECORD_EXIT:
		wait_watcher__remove(watcher, event->fork.tid);
		break;
	case PERF_RECORD_LOST:
		hashmap__for_each_entry((&watcher->threads), cur, bucket)
			wait_watcher__doubt(watcher, cur->pvalue);
		break;
	default:
		break;
	}
	return err;
}

static int wait_watcher__add_threads(struct wait_watcher *watcher, struct perf_thread_map *threads)
{
	for (int i = 0; i < perf_thread_map__nr(threads); i++) {
		if (!wait_watcher__findnew(watcher, perf_thread_map__pid(threads, i)))
			return -1;
	}
	return 0;
}

struct wait_watcher *wait_watcher__new(const struct wait_watcher_setup *setup)
{
	struct wait_watcher *watcher = zalloc(sizeof(*watcher) + STACK_MAX);

	if (!watcher)
		return NULL;

	watcher->setup = *setup;
	hashmap__init(&watcher->threads, tid_hash, tid_equal, /*ctx=*/NULL);
	INIT_LIST_HEAD(&watcher->to_peek);
	INIT_LIST_HEAD(&watcher->to_check);

	if (wait_watcher__add_threads(watcher, setup->evsel->core.threads)) {
		wait_watcher__delete(watcher);
		return NULL;
	}
	stitch_relay__watch(setup->relay, wait_watcher__see, watcher);
	return watcher;
}

void wait_watcher__delete(struct wait_watcher *watcher)
{
	struct hashmap_entry *cur;
	size_t bucket;

	if (!watcher)
		return;

	hashmap__for_each_entry((&watcher->threads), cur, bucket)
		free(cur->pvalue);
	hashmap__clear(&watcher->threads);
	free(watcher);
}

static u64 wait_watcher__now(const struct wait_watcher *watcher)
{
	struct timespec now;

	clock_gettime(watcher->setup.opts->clockid, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

static struct wait_note *wait_watcher__begin_note(struct wait_watcher *watcher,
						  enum wait_note_kind kind, u32 tid)
{
	struct wait_note *note = (void *)watcher->note;

	*note = (struct wait_note){
		.header = { .type = WAIT_NOTE_TYPE, .misc = WAIT_NOTE_MISC },
		.task.tid = tid,
		.kind = kind,
	};
	note->kernel_stack[0] = '\0';
	return note;
}

static int wait_watcher__send(struct wait_watcher *watcher, struct wait_note *note, u64 time)
{
	const struct evsel *evsel = watcher->setup.evsel;
	const struct perf_sample id = { .time = time, .id = evsel->core.id[0] };
	size_t size = sizeof(*note) + PERF_ALIGN(strlen(note->kernel_stack) + 1, sizeof(u64));

	size += perf_event__synthesize_id_sample((void *)note + size, evsel->core.attr.sample_type,
						 &id);
	note->header.size = size;
	return stitch_relay__write(watcher->setup.relay, watcher->setup.evlist, note, size);
}

static int wait_watcher__say(struct wait_watcher *watcher, enum wait_note_kind kind, u64 time)
{
	return wait_watcher__send(watcher, wait_watcher__begin_note(watcher, kind, /*tid=*/0),
				  time);
}

static void wait_watcher__read_stack(struct wait_watcher *watcher, struct watched *thread,
				     struct wait_note *note)
{
	int err = proc__read_user_regs(thread->tid, &note->ip, &note->sp);
	size_t size;

	if (err == -EPERM)
		*watcher->setup.was_refused = true;
	if (err)
		return;

	size = proc__read_memory(thread->tid, note->sp, watcher->stack, STACK_USUAL);
	if (size == STACK_USUAL) {
		u64 next = note->sp + size;

		/* A goroutine's stack lies in the midst of the heap, which is not worth reading. */
		if (!thread->stack_end)
			thread->stack_end = proc__find_mapping_end(thread->tid, note->sp);
		if (thread->stack_end > next && thread->stack_end - note->sp <= STACK_MAX)
			size += proc__read_memory(thread->tid, next, watcher->stack + size,
						  thread->stack_end - next);
	}
	if (size && !dump_store__put(watcher->setup.store, watcher->stack, size, &note->dump)) {
		note->dump.size = 0;
		wait_watcher__doubt(watcher, thread);
	}
}

static int wait_watcher__peek(struct wait_watcher *watcher, struct watched *thread)
{
	const struct perf_event_attr *attr = &watcher->setup.evsel->core.attr;
	struct wait_note *note = wait_watcher__begin_note(watcher, WAIT_NOTE_PEEKED, thread->tid);
	enum wait_state state;

	list_del_init(&thread->to_peek);
	note->start = wait_watcher__now(watcher);
	/* Its exit may have been lost, or read before a switch on another CPU. */
	if (!proc__read_status(thread->tid, &note->task.pid, &state)) {
		note->kind = WAIT_NOTE_GONE;
		wait_watcher__remove(watcher, thread->tid);
		return wait_watcher__send(watcher, note, wait_watcher__now(watcher));
	}

	note->state = state;
	note->delay = proc__read_run_delay(thread->tid);
	if (state != WAIT_RUNNABLE && (thread->is_unseen || attr->exclude_kernel))
		wait_watcher__read_stack(watcher, thread, note);
	if (note->dump.size && !attr->exclude_kernel && !attr->exclude_callchain_kernel)
		proc__read_kernel_stack(thread->tid, note->kernel_stack, KERNEL_STACK_MAX);

	thread->peeked_at = note->start;
	return wait_watcher__send(watcher, note, wait_watcher__now(watcher));
}

static int wait_watcher__check(struct wait_watcher *watcher, struct watched *thread)
{
	struct wait_note *note = wait_watcher__begin_note(watcher, WAIT_NOTE_DELAYED, thread->tid);

	list_del_init(&thread->to_check);
	note->delay = proc__read_run_delay(thread->tid);
	/* The switch has yet to be sorted, so this can still come right after it. */
	return wait_watcher__send(watcher, note, thread->woken_at + 1);
}

/* Report a thread as of @now, and its state at once: its stack may not be read for a while. */
static int wait_watcher__report(struct wait_watcher *watcher, struct watched *thread, u64 now)
{
	struct wait_note *note = wait_watcher__begin_note(watcher, WAIT_NOTE_FOUND, thread->tid);
	enum wait_state state;

	note->start = wait_watcher__now(watcher);
	if (!proc__read_status(thread->tid, &note->task.pid, &state))
		return 0;
	if (watcher->setup.evsel->core.attr.sample_type & PERF_SAMPLE_CPU)
		note->task.cpu = proc__read_cpu(thread->tid);
	if (wait_watcher__send(watcher, note, now))
		return -1;

	wait_watcher__doubt(watcher, thread);
	note->kind = WAIT_NOTE_PEEKED;
	note->state = state;
	return wait_watcher__send(watcher, note, wait_watcher__now(watcher));
}

static int wait_watcher__list(struct wait_watcher *watcher, u64 now)
{
	struct hashmap_entry *cur;
	size_t bucket;

	hashmap__for_each_entry((&watcher->threads), cur, bucket) {
		if (wait_watcher__report(watcher, cur->pvalue, now))
			return -1;
	}
	return 0;
}

/* Threads that were started while the events were disabled have inherited them unseen. */
static int wait_watcher__find_new_threads(struct wait_watcher *watcher)
{
	const char *pids = watcher->setup.opts->target.pid;
	struct perf_thread_map *threads;
	int err;

	if (!pids || !watcher->setup.evsel->core.attr.inherit)
		return 0;

	threads = thread_map__new_str(pids, /*tid=*/NULL, /*all_threads=*/false);
	err = threads ? wait_watcher__add_threads(watcher, threads) : 0;
	perf_thread_map__put(threads);
	return err;
}

static int wait_watcher__follow_event(struct wait_watcher *watcher, u64 now)
{
	const struct evsel *evsel = watcher->setup.evsel;
	bool by_exec = evsel->core.attr.enable_on_exec, is_first = !watcher->has_looked;
	bool is_enabled = !evsel->disabled && (by_exec || evlist__enabled(watcher->setup.evlist));

	watcher->has_looked = true;
	if (is_enabled == watcher->is_enabled)
		return 0;

	watcher->is_enabled = is_enabled;
	if (!is_enabled)
		return wait_watcher__say(watcher, WAIT_NOTE_DISABLED, now);
	/* The records then tell all, from the exec on. They may have begun by now. */
	if (by_exec && is_first)
		return wait_watcher__say(watcher, WAIT_NOTE_ENABLED, /*time=*/1);
	if ((!is_first || watcher->setup.opts->target.initial_delay) &&
	    wait_watcher__find_new_threads(watcher))
		return -1;
	return wait_watcher__say(watcher, WAIT_NOTE_ENABLED, now) ?:
	       wait_watcher__list(watcher, now);
}

int wait_watcher__look(struct wait_watcher *watcher)
{
	u64 now = wait_watcher__now(watcher);
	int err = wait_watcher__follow_event(watcher, now);

	if (err || !watcher->is_enabled)
		return err;

	while (!err && !list_empty(&watcher->to_check))
		err = wait_watcher__check(watcher, list_first_entry(&watcher->to_check,
								    struct watched, to_check));
	if (!err && now >= watcher->next_tick) {
		watcher->next_tick = now + WAIT_TICK_NS;
		err = wait_watcher__say(watcher, WAIT_NOTE_TICK, now);
	}
	if (now < watcher->next_peek)
		return err;

	now = wait_watcher__now(watcher);
	watcher->next_peek = now + PEEK_INTERVAL_MS * NSEC_PER_MSEC;
	while (!err && !list_empty(&watcher->to_peek)) {
		struct watched *next = list_first_entry(&watcher->to_peek, struct watched, to_peek);
		u64 budget = next->last_switch ? PEEK_BUDGET_NS : FOUND_BUDGET_NS;

		if (wait_watcher__now(watcher) - now >= budget)
			return 0;
		err = wait_watcher__peek(watcher, next);
	}
	return err;
}

int wait_watcher__wait_ms(const struct wait_watcher *watcher)
{
	if (watcher->setup.is_walked && list_empty(&watcher->to_peek))
		return WAIT_TICK_NS / NSEC_PER_MSEC;
	return PEEK_INTERVAL_MS;
}
