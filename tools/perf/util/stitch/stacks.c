// SPDX-License-Identifier: GPL-2.0
/* Joining for the tools that show samples as they read them. */
#include "stitch/stacks.h"

#include <errno.h>
#include <linux/zalloc.h>

#include "callchain-origin.h"
#include "callchain-read.h"
#include "callchain.h"
#include "data.h"
#include "debug.h"
#include "evlist.h"
#include "machine.h"
#include "scout/scouts.h"
#include "session.h"
#include "stitch/convert.h"
#include "stitch/join-sample.h"
#include "stitch/tails.h"
#include "thread.h"
#include "unwind.h"

/**
 * struct session_stacks - What a session keeps to give its samples their stacks.
 * @tails: For a file, what reading it ahead has joined.
 * @join: For an input that cannot be read ahead, the joiner; else NULL.
 * @current: The stack of the sample that is being delivered.
 */
struct session_stacks {
	struct join_tails tails;
	struct callchain_join *join;
	struct unwind_stack current;
};

static int keep_tail(void *tails, u64 key, const struct unwind_stack *stack)
{
	return join_tails__add(tails, key, stack);
}

static int read_ahead(const struct perf_session *session, struct join_tails *tails)
{
	struct callchain_convert_opts opts = { .join = true, .joined = keep_tail, .arg = tails };
	/* The session has checked who owns the file. */
	struct perf_data data = {
		.path = session->data->path,
		.mode = PERF_DATA_MODE_READ,
		.force = true,
	};
	struct callchain_convert_stats stats;
	int err;

	/* The events of a pipe that was saved to a file are not known yet. */
	if (!perf_data__is_pipe(session->data) &&
	    !(evlist__combined_sample_type(session->evlist) & PERF_SAMPLE_STACK_USER))
		return 0;

	/* What can be read of a damaged file is still worth showing. */
	err = callchain_convert(&data, &opts, &stats);
	if (err && !session_done())
		pr_warning("Cannot read %s ahead: some stacks will stay cut.\n", data.path);
	return err == -ENOMEM ? err : 0;
}

static int session_stacks__init_joining(struct session_stacks *stacks,
					const struct perf_session *session)
{
	/* A pipe has no size, unless it was saved to a file. */
	if (session->data && session->data->file.size)
		return read_ahead(session, &stacks->tails);

	stacks->join = callchain_join__new();
	return stacks->join ? 0 : -ENOMEM;
}

int perf_session__prepare_stacks(struct perf_session *session)
{
	int err = -ENOMEM;

	/* A dump of the raw records shows no stacks. */
	if (dump_trace)
		return 0;

	perf_session__allow_scouts(session, /*data_maps=*/true);
	session->stacks = zalloc(sizeof(*session->stacks));
	if (session->stacks) {
		unwind_stack__init(&session->stacks->current, CALLCHAIN_STITCH_MAX_STACK);
		err = 0;
	}
	if (!err && callchain_param.stitch)
		err = session_stacks__init_joining(session->stacks, session);
	if (err)
		pr_err("Not enough memory to complete call stacks.\n");
	return err;
}

void perf_session__exit_stacks(struct perf_session *session)
{
	struct session_stacks *stacks = session->stacks;

	if (!stacks)
		return;

	join_tails__exit(&stacks->tails);
	callchain_join__delete(stacks->join);
	unwind_stack__exit(&stacks->current);
	zfree(&session->stacks);
}

static int session_stacks__join(struct session_stacks *stacks, struct thread *thread,
				struct perf_sample *sample)
{
	struct unwind_stack *stack = &stacks->current;
	struct cut_sample cut;
	int err;

	if (!stacks->join) {
		if (stack->stop == CALLCHAIN_STOP_DUMP_END)
			join_tails__complete(&stacks->tails, sample__join_key(sample), stack);
		return 0;
	}

	if (callchain_join__bytes(stacks->join) > CALLCHAIN_JOIN_MAX_BYTES)
		callchain_join__trim(stacks->join);

	err = cut_sample__init(&cut, stacks->join, thread, sample, stack);
	if (!err)
		callchain_join__complete(stacks->join, &cut.point, &cut.graph, stack);
	cut_sample__exit(&cut);
	return err;
}

int perf_session__unwind_sample(struct perf_session *session, struct machine *machine,
				struct perf_sample *sample)
{
	struct session_stacks *stacks = session ? session->stacks : NULL;
	struct thread *thread;
	int err;

	if (!stacks || !perf_sample__has_dump(sample) || !unwind__depends_on_others(sample))
		return 0;

	thread = machine__findnew_thread(machine, sample->pid, sample->tid);
	if (!thread)
		return -ENOMEM;

	unwind_stack__exit(&stacks->current);
	unwind_stack__init(&stacks->current, CALLCHAIN_STITCH_MAX_STACK);
	err = unwind__sample(&stacks->current, thread, sample, /*symbols=*/false);
	if (!err && callchain_param.stitch)
		err = session_stacks__join(stacks, thread, sample);
	if (!err)
		sample->user_frames = &stacks->current;

	thread__put(thread);
	return err;
}
