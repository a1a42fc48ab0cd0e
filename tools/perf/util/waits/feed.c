// SPDX-License-Identifier: GPL-2.0
#include "waits/feed.h"

#include <elf.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <linux/bits.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "debug.h"
#include "dwarf-regs.h"
#include "event.h"
#include "evlist.h"
#include "evsel.h"
#include "machine.h"
#include "sample.h"
#include "stitch/convert.h"
#include "synthetic-events.h"
#include "thread.h"
#include "util/perf_regs.h"
#include "waits/kernel-stack.h"
#include "waits/note.h"
#include "waits/stack.h"
#include "walker/store.h"

/* /proc/TID/stack has no more. */
#define KERNEL_FRAMES_MAX	64

/**
 * struct wait_feed - What the ledger's operations need.
 * @ledger: The ledger.
 * @store: Where the watcher puts stacks.
 * @prepare: As given.
 * @arg: For that.
 * @functions: For the kernel frames of a note.
 * @evsel: The wait event, once it has had a record.
 * @is_enabled: The watcher has said that it is.
 * @conv: That of the current record.
 * @machine: Likewise.
 * @now: Its time.
 * @err: The first failure to add a record.
 * @waited: The time of all samples.
 * @unread: The time of those without a stack.
 */
struct wait_feed {
	struct wait_ledger *ledger;
	struct dump_store *store;
	wait_feed_prepare_t prepare;
	void *arg;
	struct kernel_functions functions;
	struct evsel *evsel;
	bool is_enabled;
	struct converter *conv;
	struct machine *machine;
	u64 now;
	int err;
	u64 waited, unread;
};

static struct perf_sample wait_feed__sample_of(const struct wait_feed *feed, struct wait_task task)
{
	return (struct perf_sample){
		.evsel = feed->evsel,
		.id = feed->evsel->core.id[0],
		.stream_id = feed->evsel->core.id[0],
		.pid = task.pid,
		.tid = task.tid,
		.cpu = task.cpu,
		.time = feed->now,
		.cpumode = PERF_RECORD_MISC_USER,
	};
}

static void add_sample(void *arg, struct wait_task task, enum wait_state state, u64 ns,
		       struct wait_stack *stack)
{
	struct wait_feed *feed = arg;
	struct perf_sample sample = wait_feed__sample_of(feed, task);
	const struct kernel_walk *walk = NULL;
	struct regs_dump regs;
	union perf_event event;
	u32 raw = state;

	if (stack)
		walk = wait_stack__lend(stack, &sample, &regs);
	else
		feed->unread += ns;
	feed->waited += ns;

	sample.period = ns;
	sample.raw_size = sizeof(raw);
	sample.raw_data = &raw;
	sample.misc = sample.cpumode;
	event.header = (struct perf_event_header){
		.type = PERF_RECORD_SAMPLE,
		.misc = sample.misc,
	};
	if (!feed->err)
		feed->err = feed->prepare(feed->arg, &event, &sample, walk, feed->machine);
	if (!feed->err)
		feed->err = converter__add_sample(feed->conv, &event, &sample, feed->machine);
}

static void add_span(void *arg, struct wait_task task, bool begins)
{
	struct wait_feed *feed = arg;
	struct perf_sample id = wait_feed__sample_of(feed, task);
	union perf_event event;

	event.throttle = (struct perf_record_throttle){
		.header.type = begins ? PERF_RECORD_UNTHROTTLE : PERF_RECORD_THROTTLE,
		.time = id.time,
		.id = id.id,
		.stream_id = id.stream_id,
	};
	event.header.size = sizeof(event.throttle) +
			    perf_event__synthesize_id_sample((void *)(&event.throttle + 1),
							     feed->evsel->core.attr.sample_type,
							     &id);
	feed->err = feed->err ?: converter__add_record(feed->conv, &event);
}

struct wait_feed *wait_feed__new(struct dump_store *store, wait_feed_prepare_t prepare, void *arg)
{
	static const struct wait_ledger_ops ops = {
		.sample = add_sample,
		.span = add_span,
		.put_stack = wait_stack__put,
		.get_stack = wait_stack__get,
	};
	struct wait_feed *feed = zalloc(sizeof(*feed));

	if (!feed)
		return NULL;

	feed->store = store;
	feed->prepare = prepare;
	feed->arg = arg;
	feed->ledger = wait_ledger__new(&ops, feed);
	if (!feed->ledger)
		zfree(&feed);
	return feed;
}

void wait_feed__delete(struct wait_feed *feed)
{
	if (!feed)
		return;

	wait_ledger__delete(feed->ledger);
	kernel_functions__exit(&feed->functions);
	free(feed);
}

static u64 wait_feed__abi(const struct wait_feed *feed, const struct wait_note *note)
{
	struct thread *thread;
	u16 e_machine;

	if ((note->ip | note->sp) > UINT32_MAX)
		return PERF_SAMPLE_REGS_ABI_64;

	thread = machine__find_thread(feed->machine, note->task.pid, note->task.tid);
	e_machine = thread ? thread__e_machine(thread, feed->machine, /*e_flags=*/NULL) : EM_HOST;
	thread__put(thread);
	return e_machine == EM_386 || e_machine == EM_ARM ? PERF_SAMPLE_REGS_ABI_32 :
							    PERF_SAMPLE_REGS_ABI_64;
}

/* Of the registers, only two are known. The others must not pass for zeroes. */
static struct wait_stack *wait_feed__stack_of(struct wait_feed *feed, const struct wait_note *note)
{
	unsigned int ip = perf_arch_reg_ip(EM_HOST), sp = perf_arch_reg_sp(EM_HOST), nr;
	u64 values[2], words[2 + KERNEL_FRAMES_MAX] = {};
	struct regs_dump regs = {
		.abi = wait_feed__abi(feed, note),
		.mask = BIT_ULL(ip) | BIT_ULL(sp),
		.regs = values,
	};
	struct perf_sample sample = {
		.ip = note->ip,
		.cpumode = PERF_RECORD_MISC_USER,
		.callchain = (void *)words,
		.user_regs = &regs,
		.user_stack.size = round_down(note->dump.size, sizeof(u64)),
		.user_stack.data = dump_store__get(feed->store, note->dump),
	};
	struct ip_callchain *chain = sample.callchain;

	/* Registers come in the order of their numbers. */
	values[0] = ip < sp ? note->ip : note->sp;
	values[1] = ip < sp ? note->sp : note->ip;

	nr = kernel_functions__resolve(&feed->functions, note->kernel_stack, chain->ips + 1,
				       KERNEL_FRAMES_MAX);
	if (nr) {
		chain->nr = 1 + nr;
		chain->ips[0] = PERF_CONTEXT_KERNEL;
		sample.ip = chain->ips[1];
		sample.cpumode = PERF_RECORD_MISC_KERNEL;
	}
	return wait_stack__new(&sample, /*walk=*/NULL);
}

static int wait_feed__see_peek(struct wait_feed *feed, const struct wait_note *note)
{
	struct wait_facts facts = { .state = note->state, .delay = note->delay };

	if (note->dump.size) {
		facts.stack = wait_feed__stack_of(feed, note);
		dump_store__release(feed->store, note->dump);
		if (!facts.stack)
			return -ENOMEM;
	}
	wait_ledger__peeked(feed->ledger, note->task.tid, note->start, facts);
	return 0;
}

static int wait_feed__see_note(struct wait_feed *feed, const struct wait_note *note)
{
	switch (note->kind) {
	case WAIT_NOTE_ENABLED:
		feed->is_enabled = true;
		return 0;
	case WAIT_NOTE_DISABLED:
		feed->is_enabled = false;
		wait_ledger__close(feed->ledger);
		return 0;
	case WAIT_NOTE_FOUND:
		return wait_ledger__found(feed->ledger, note->task);
	case WAIT_NOTE_GONE:
		wait_ledger__exited(feed->ledger, note->task.tid);
		return 0;
	case WAIT_NOTE_PEEKED:
		return wait_feed__see_peek(feed, note);
	case WAIT_NOTE_DELAYED:
		wait_ledger__delayed(feed->ledger, note->task.tid, note->delay);
		return 0;
	case WAIT_NOTE_TICK:
	default:
		wait_ledger__tick(feed->ledger);
		return 0;
	}
}

static struct run_delay kernel_walk__run_delay(const struct kernel_walk *walk)
{
	return walk ? (struct run_delay){ walk->end.run_delay, walk->end.nr_runs } :
		      (struct run_delay){};
}

static int wait_feed__see_stop(struct wait_feed *feed, const struct perf_sample *sample,
			       struct kernel_walk *walk)
{
	struct wait_task task = { sample->pid, sample->tid, sample->cpu };
	struct wait_facts facts = { .delay = kernel_walk__run_delay(walk) };

	if (walk)
		facts.state = walk->end.flags & WALK_BLOCKED ? WAIT_BLOCKED : WAIT_SLEEPING;
	facts.stack = wait_stack__new(sample, walk);
	return facts.stack ? wait_ledger__stopping(feed->ledger, task, facts) : -ENOMEM;
}

/* A record of the wait event. */
static int wait_feed__see_own(struct wait_feed *feed, const union perf_event *event,
			      const struct perf_sample *sample, struct kernel_walk *walk)
{
	struct wait_task task = { sample->pid, sample->tid, sample->cpu };
	u16 misc = event->header.misc;

	if (event->header.type == WAIT_NOTE_TYPE)
		return wait_feed__see_note(feed, (const void *)event);
	if (event->header.type == PERF_RECORD_SAMPLE)
		return wait_feed__see_stop(feed, sample, walk);
	if (misc & PERF_RECORD_MISC_SWITCH_OUT)
		return wait_ledger__switch_out(feed->ledger, task,
					       misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
	return wait_ledger__switch_in(feed->ledger, task);
}

static int wait_feed__see_other(struct wait_feed *feed, const union perf_event *event,
				const struct perf_sample *sample, const struct kernel_walk *walk)
{
	struct wait_task task = { sample->pid, sample->tid, sample->cpu };

	switch (event->header.type) {
	case PERF_RECORD_SAMPLE:
		/* A tracepoint may be sampled in any thread that wakes a recorded one. */
		if (sample->evsel->core.attr.type == PERF_TYPE_TRACEPOINT) {
			wait_ledger__flush(feed->ledger);
			return 0;
		}
		return wait_ledger__ran(feed->ledger, task, kernel_walk__run_delay(walk));
	case PERF_RECORD_FORK:
		task = (struct wait_task){ event->fork.pid, event->fork.tid, sample->cpu };
		return feed->evsel->core.attr.inherit ? wait_ledger__forked(feed->ledger, task) : 0;
	case PERF_RECORD_COMM:
		return event->header.misc & PERF_RECORD_MISC_COMM_EXEC ?
		       wait_ledger__execed(feed->ledger, task) : 0;
	case PERF_RECORD_EXIT:
		wait_ledger__exited(feed->ledger, event->fork.tid);
		return 0;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		wait_ledger__flush(feed->ledger);
		return 0;
	case PERF_RECORD_LOST:
		wait_ledger__lost(feed->ledger);
		return 0;
	default:
		return 0;
	}
}

static bool is_own(const union perf_event *event, const struct perf_sample *sample)
{
	u32 type = event->header.type;

	if (type == WAIT_NOTE_TYPE)
		return event->header.misc & WAIT_NOTE_MISC;
	return (type == PERF_RECORD_SAMPLE || type == PERF_RECORD_SWITCH) &&
	       evsel__has_all_waits(sample->evsel);
}

int wait_feed__see(struct wait_feed *feed, struct converter *conv, const union perf_event *event,
		   const struct perf_sample *sample, struct kernel_walk **walk,
		   struct machine *machine)
{
	int err = 0;

	/* What perf record has made up has no time. */
	if (!sample->time || sample->time == (u64)-1)
		return 0;

	feed->conv = conv;
	feed->machine = machine;
	feed->now = wait_ledger__advance(feed->ledger, sample->time);
	if (is_own(event, sample)) {
		feed->evsel = sample->evsel;
		err = wait_feed__see_own(feed, event, sample, *walk);
		*walk = NULL;
		return err ?: feed->err ?: CONVERT_SKIP;
	}
	if (feed->is_enabled)
		err = wait_feed__see_other(feed, event, sample, *walk);
	return err ?: feed->err;
}

void wait_feed__print_summary(const struct wait_feed *feed, bool was_refused)
{
	if (quiet)
		return;

	fprintf(stderr, "Threads waited for %.3f s, %.1f%% of it with a stack. "
		"'perf stitch flame --wall' shows where.\n", (double)feed->waited / NSEC_PER_SEC,
		feed->waited ? 100.0 * (feed->waited - feed->unread) / feed->waited : 0);
	if (was_refused)
		fprintf(stderr, "To read the stack of a waiting thread takes the right to trace it: "
			"let perf start the program, or record as root.\n");
	else if (feed->evsel && feed->evsel->core.attr.exclude_kernel && feed->unread)
		fprintf(stderr, "Short waits and waits for a CPU have stacks only where the kernel "
			"may be sampled, as by root.\n");
}
