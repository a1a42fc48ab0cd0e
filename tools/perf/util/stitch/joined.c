// SPDX-License-Identifier: GPL-2.0
/* Joining for the tools that show samples as they read them. */
#include "stitch/joined.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/hash.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "callchain-read.h"
#include "data.h"
#include "debug.h"
#include "hashmap.h"
#include "machine.h"
#include "maps.h"
#include "session.h"
#include "stitch/convert.h"
#include "thread.h"
#include "ui/progress.h"

/* A joined frame, with all its callers. Stacks share them. */
struct tail {
	const struct tail *caller;
	u64 ip;
	enum callchain_stop stop;
	bool is_activation;
};

static struct {
	/* The file that has been read ahead. */
	const struct perf_session *session;
	/* The set of struct tail, and the innermost one by sample__join_key(). */
	struct hashmap tails, by_sample;
	/* For inputs that cannot be read ahead. */
	struct callchain_join *join;
} stitch;

static size_t tail_hash(long key, void *ctx __maybe_unused)
{
	const struct tail *tail = (void *)key;

	return hash_64(tail->ip, 32) ^ (unsigned long)tail->caller;
}

static bool tail_equal(long key_a, long key_b, void *ctx __maybe_unused)
{
	const struct tail *a = (void *)key_a, *b = (void *)key_b;

	return a->caller == b->caller && a->ip == b->ip && a->stop == b->stop &&
	       a->is_activation == b->is_activation;
}

static size_t key_hash(long key, void *ctx __maybe_unused)
{
	return key;
}

static bool key_equal(long a, long b, void *ctx __maybe_unused)
{
	return a == b;
}

static void forget_tails(void)
{
	struct hashmap_entry *entry;
	size_t bkt;

	hashmap__for_each_entry((&stitch.tails), entry, bkt)
		free(entry->pvalue);
	hashmap__clear(&stitch.tails);
	hashmap__clear(&stitch.by_sample);
	hashmap__init(&stitch.tails, tail_hash, tail_equal, NULL);
	hashmap__init(&stitch.by_sample, key_hash, key_equal, NULL);
}

static int keep_tail(void *arg __maybe_unused, u64 key, const struct unwind_stack *stack)
{
	struct tail *tail = NULL;

	for (unsigned int i = stack->nr;
	     i-- && stack->frames[i].origin == CALLCHAIN_ORIGIN_JOINED;) {
		struct tail new = {
			tail, stack->frames[i].ip, stack->stop, stack->frames[i].is_activation,
		};

		if (hashmap__find(&stitch.tails, &new, &tail))
			continue;

		tail = memdup(&new, sizeof(new));
		if (!tail || hashmap__add(&stitch.tails, tail, tail)) {
			free(tail);
			return -ENOMEM;
		}
	}
	return tail ? hashmap__set(&stitch.by_sample, key, tail, NULL, NULL) : 0;
}

static void no_progress(struct ui_progress *p __maybe_unused) {}

static int read_ahead(const struct perf_session *session)
{
	struct callchain_convert_opts opts = { .join = true, .joined = keep_tail };
	struct perf_data data = {
		.path = session->data->path,
		.mode = PERF_DATA_MODE_READ,
		.force = true,
	};
	struct ui_progress_ops silent = { .update = no_progress }, *progress = ui_progress__ops;
	struct callchain_convert_stats stats;
	bool was_dumping = dump_trace;
	int was_verbose = verbose, err;

	stitch.session = session;
	forget_tails();

	/* Whatever is to be said of the file, the tool's own pass says. */
	ui_progress__ops = &silent;
	dump_trace = false;
	verbose = -1;
	err = callchain_convert(&data, &opts, &stats);
	verbose = was_verbose;
	dump_trace = was_dumping;
	ui_progress__ops = progress;

	if (err && !session_done())
		pr_warning("Cannot read %s ahead: some stacks will stay cut.\n", data.path);
	return err == -ENOMEM ? err : 0;
}

static int stitch_from_file(struct unwind_stack *stack, const struct perf_session *session,
			    struct perf_sample *sample)
{
	const struct tail *tail;
	int err;

	if (stack->stop != CALLCHAIN_STOP_DUMP_END)
		return 0;

	err = stitch.session == session ? 0 : read_ahead(session);
	if (err || !hashmap__find(&stitch.by_sample, sample__join_key(sample), &tail))
		return err;

	stack->stop = tail->stop;
	while (tail &&
	       unwind_stack__push(stack, tail->ip, CALLCHAIN_ORIGIN_JOINED, tail->is_activation))
		tail = tail->caller;
	return 0;
}

static int stitch_from_past(struct unwind_stack *stack, struct thread *thread,
			    struct perf_sample *sample)
{
	struct join_point point;
	int err;

	stitch.join = stitch.join ?: callchain_join__new();
	if (!stitch.join)
		return -ENOMEM;

	if (callchain_join__bytes(stitch.join) > CALLCHAIN_JOIN_MAX_BYTES)
		callchain_join__trim(stitch.join);

	err = sample__join_learn(sample, thread, stack, stitch.join, &point);
	if (!err)
		join_point__complete(&point, stack);
	return err;
}

int callchain__stitch(struct unwind_stack *stack, struct thread *thread,
		      struct perf_sample *sample)
{
	struct machines *machines = maps__machine(thread__maps(thread))->machines;
	struct perf_session *session = machines ? machines__session(machines) : NULL;

	if (!perf_sample__has_dump(sample))
		return 0;

	/* A pipe has no size. */
	if (session && session->data && session->data->file.size)
		return stitch_from_file(stack, session, sample);

	return stitch_from_past(stack, thread, sample);
}
