// SPDX-License-Identifier: GPL-2.0
/* A scout's own side: read the file again, and unwind what lies ahead of the session. */
#include "scout/scout.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <sys/prctl.h>
#include <linux/err.h>
#include <linux/kernel.h>

#include "binaries/fetch.h"
#include "callchain-read.h"
#include "data.h"
#include "debug.h"
#include "event.h"
#include "machine.h"
#include "sample.h"
#include "session.h"
#include "thread.h"
#include "tool.h"
#include "ui/progress.h"
#include "ui/ui.h"
#include "unwind.h"
#include "unwind-cfi/stepper.h"
#include "vdso.h"

/* The session would reach a sample that is fewer than this many ahead before its stack did. */
#define LEAD_SAMPLES	16

/* In microseconds: how long to sleep while the ring is full. A pager may keep it so for hours. */
#define NAP_MIN		250
#define NAP_MAX		16000

/**
 * struct scout - A scout.
 * @tool: Its tool.
 * @scouts: Its copy of the session's.
 * @ring: Where its stacks go.
 * @wants_file: It lacks a file that the session may download.
 * @has_printed: Unwinding has printed something, to no one.
 */
struct scout {
	struct perf_tool tool;
	struct scouts scouts;
	struct stack_ring *ring;
	bool wants_file;
	bool has_printed;
};

static bool scout__is_ahead(const struct scout *scout)
{
	const struct scouts *scouts = &scout->scouts;

	if (scouts->board->is_over)
		session_done = 1;

	return !session_done() &&
	       scouts->number >= LEAD_SAMPLES + atomic_load_explicit(&scouts->board->position,
								     memory_order_relaxed);
}

/* A message is printed only once, so the session must meet its cause for itself. */
static bool scout__may_differ(const struct scout *scout)
{
	return scout->wants_file || scout->has_printed;
}

int scout__get_stack(struct scout *scout, u64 key, struct unwind_stack *stack,
		     struct thread *thread, struct perf_sample *sample)
{
	unsigned int first = stack->nr, nap = NAP_MIN;

	if (cfi__get_stack(stack, thread, sample) <= 0 || scout__may_differ(scout))
		return -EOPNOTSUPP;

	while (!stack_ring__put(scout->ring, scout->scouts.number, key, stack, first) &&
	       scout__is_ahead(scout)) {
		usleep(nap);
		nap = min_t(unsigned int, 2 * nap, NAP_MAX);
	}
	return 1;
}

static int scout__sample(const struct perf_tool *tool, union perf_event *event __maybe_unused,
			 struct perf_sample *sample, struct machine *machine)
{
	struct scout *scout = container_of(tool, struct scout, tool);
	struct thread *thread = machine__findnew_thread(machine, sample->pid, sample->tid);
	struct unwind_stack stack;
	int err = 0;

	if (!thread)
		return -ENOMEM;

	if (scout__is_ahead(scout) && scouts__ring(&scout->scouts) == scout->ring &&
	    perf_sample__has_dump(sample)) {
		scout->has_printed = false;
		unwind_stack__init(&stack, scout->scouts.max_stack);
		err = unwind__sample(&stack, thread, sample, /*symbols=*/false);
		unwind_stack__exit(&stack);
		if (scout__may_differ(scout))
			session_done = 1;
	}
	thread__put(thread);
	return err;
}

static int scout__map(const struct perf_tool *tool, union perf_event *event,
		      struct perf_sample *sample, struct machine *machine)
{
	const struct scout *scout = container_of(tool, struct scout, tool);
	u16 misc = event->header.misc;

	if ((misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL ||
	    ((misc & PERF_RECORD_MISC_MMAP_DATA) && !scout->scouts.data_maps))
		return 0;

	return machine__process_event(machine, event, sample);
}

static ssize_t note_message(void *arg, const char *text __maybe_unused, size_t size)
{
	struct scout *scout = arg;

	scout->has_printed = true;
	return size;
}

static void no_progress(struct ui_progress *progress __maybe_unused)
{
}

/* The terminal and the pager are the session's. */
static int scout__fall_silent(struct scout *scout)
{
	static struct ui_progress_ops progress_ops = { .update = no_progress };
	FILE *messages = fopencookie(scout, "w", (cookie_io_functions_t){ .write = note_message });
	int null = open("/dev/null", O_WRONLY);

	if (!messages || setvbuf(messages, NULL, _IONBF, 0) || null < 0 ||
	    dup2(null, STDOUT_FILENO) < 0 || dup2(null, STDERR_FILENO) < 0)
		return -1;

	debug_set_file(messages);
	ui_progress__ops = &progress_ops;
	use_browser = 0;
	verbose = 0;
	quiet = true;
	return 0;
}

static void on_signal(int sig __maybe_unused)
{
	session_done = 1;
}

/* The session's handlers would restore its terminal, or remove its output. */
static int take_over_signals(pid_t parent)
{
	static const int ending[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };

	for (int sig = 1; sig < SIGRTMIN; sig++)
		signal(sig, SIG_DFL);
	for (size_t i = 0; i < ARRAY_SIZE(ending); i++)
		signal(ending[i], on_signal);

	return prctl(PR_SET_PDEATHSIG, SIGTERM) || getppid() != parent ? -1 : 0;
}

/* Samples are numbered as they are delivered, which must be in the order of @model. */
static void scout__init_tool(struct scout *scout, const struct perf_tool *model)
{
	struct perf_tool *tool = &scout->tool;

	perf_tool__init(tool, model->ordered_events);
	tool->merge_deferred_callchains = model->merge_deferred_callchains;
	tool->dont_split_sample_group = true;
	tool->no_warn = true;

	tool->sample	= scout__sample;
	tool->mmap	= scout__map;
	tool->mmap2	= scout__map;
	tool->comm	= perf_event__process_comm;
	tool->fork	= perf_event__process_fork;
	tool->exit	= perf_event__process_exit;
	tool->id_index	= perf_event__process_id_index;
}

void scout__run(struct perf_session *parent_session, struct stack_ring *ring, pid_t parent)
{
	/* The session has checked who owns the file. */
	struct perf_data data = {
		.path = parent_session->data->path,
		.mode = PERF_DATA_MODE_READ,
		.force = true,
	};
	struct scout scout = {
		.scouts = *parent_session->scouts,
		.ring = ring,
	};
	struct perf_session *session;

	if (take_over_signals(parent) || scout__fall_silent(&scout))
		_exit(EXIT_FAILURE);

	scout__init_tool(&scout, parent_session->tool);
	session = perf_session__new(&data, &scout.tool);
	if (IS_ERR(session))
		_exit(EXIT_FAILURE);

	scout.scouts.self = &scout;
	scout.scouts.number = 0;
	session->scouts = &scout.scouts;
	binaries__leave_fetching(&scout.wants_file);
	ordered_events__set_alloc_size(&session->ordered_events,
				       parent_session->ordered_events.max_alloc_size);
	perf_session__process_events(session);

	/* The copy of the vdso is a file. All the rest goes with the process. */
	machine__exit_vdso(&session->machines.host);
	_exit(EXIT_SUCCESS);
}
