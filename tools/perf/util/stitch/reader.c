// SPDX-License-Identifier: GPL-2.0
/* Read the stacks of a recording, for the subcommands that sum them up. */
#include "stitch/reader.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "build-id.h"
#include "callchain.h"
#include "debug.h"
#include "dso.h"
#include "evlist.h"
#include "evsel.h"
#include "header.h"
#include "machine.h"
#include "map.h"
#include "salvage.h"
#include "scout/scouts.h"
#include "session.h"
#include "skid/repair.h"
#include "stitch/convert.h"
#include "stitch/stacks.h"
#include "symbol.h"
#include "symbol-lazy.h"
#include "thread.h"
#include "trace-event.h"
#include "unwind.h"

static struct {
	const char *input;
	bool join;
} wanted = { .join = true };

static int parse_input(const struct option *opt __maybe_unused, const char *path, int unset)
{
	if (wanted.input && !unset) {
		pr_err("There can be only one input. 'perf stitch diff' compares two.\n");
		return -1;
	}
	wanted.input = path;
	return 0;
}

const struct option stitch_reader_options[] = {
	OPT_CALLBACK('i', "input", NULL, "file", "input file name, or - for a pipe", parse_input),
	OPT_PARENT(stitch_sample_options)
};

const struct option stitch_sample_options[] = {
	OPT_BOOLEAN(0, "join", &wanted.join,
		    "complete cut stacks from other samples (default; see --no-join)"),
	OPT_SKID_REPAIR(),
	OPT_UNWIND_JOBS(),
	OPT_CALLBACK(0, "unwind-style", NULL, "unwind style", "unwind styles (cfi,libdw,libunwind)",
		     unwind__option),
	OPT_CALLBACK(0, "symfs", NULL, "directory[,layout]", SYMFS_HELP, symbol__config_symfs),
	OPT_STRING('k', "vmlinux", &symbol_conf.vmlinux_name, "file", "vmlinux pathname"),
	OPT_STRING(0, "kallsyms", &symbol_conf.kallsyms_name, "file", "kallsyms pathname"),
	OPT_BOOLEAN('f', "force", &symbol_conf.force, "don't complain, do it"),
	OPT_INCR('v', "verbose", &verbose, "be more verbose"),
	OPT_PARENT(selection_options)
};

/* Each kind of core has a hardware event of its own for the same thing. */
static bool evsel__counts_like(const struct evsel *evsel, const struct evsel *other)
{
	const struct perf_event_attr *a = &evsel->core.attr, *b = &other->core.attr;

	return evsel == other ||
	       (a->type == PERF_TYPE_HARDWARE && b->type == a->type && a->config != b->config &&
		!((a->config ^ b->config) & PERF_HW_EVENT_MASK));
}

static bool stitch_reader__is_timed(const struct stitch_reader *reader, const struct evsel *evsel)
{
	if (!reader->wait_event || !(reader->wall || reader->everything))
		return false;
	/* The waits alone are no thread's elapsed time. */
	if (!reader->cpu_event)
		return evsel == reader->wait_event && !selection__names_events();
	return evsel == reader->wait_event || evsel__counts_like(evsel, reader->cpu_event);
}

static bool stitch_reader__wants(const struct stitch_reader *reader, struct evsel *evsel)
{
	if (reader->wall || reader->everything) {
		if (stitch_reader__is_timed(reader, evsel))
			return true;
		if (!reader->everything)
			return false;
	}
	if (selection__names_events())
		return selection__names(evsel);
	return evsel != reader->wait_event || !reader->cpu_event;
}

struct evsel *stitch_reader__event(const struct stitch_reader *reader, struct evsel *evsel)
{
	struct evsel *first;

	evlist__for_each_entry(reader->session->evlist, first) {
		if (evsel__counts_like(first, evsel) && stitch_reader__wants(reader, first))
			return first;
	}
	return evsel;
}

static bool evsel__samples_group(const struct evsel *evsel)
{
	return (evsel->core.attr.sample_type & PERF_SAMPLE_READ) &&
	       (evsel->core.attr.read_format & PERF_FORMAT_GROUP);
}

/* Do the records that @evsel writes hold samples that are wanted? */
static bool stitch_reader__wants_records(const struct stitch_reader *reader, struct evsel *evsel)
{
	struct evsel *member;

	if (!evsel__samples_group(evsel))
		return stitch_reader__wants(reader, evsel);
	if (!evsel__is_group_leader(evsel))
		return false;

	for_each_group_evsel(member, evsel) {
		if (stitch_reader__wants(reader, member))
			return true;
	}
	return false;
}

/* Cut @stack down to what --time selects. Returns false if nothing is left. */
static bool stitch_reader__clip(const struct stitch_reader *reader, struct read_stack *stack)
{
	struct perf_sample *sample = stack->sample;

	if (!stack->is_left_over && !evsel__has_all_waits(sample->evsel))
		return selection__has_time(&reader->selection, sample->time);

	stack->wall_ns = selection__overlap(&reader->selection, sample->time, stack->wall_ns);
	sample->period = selection__overlap(&reader->selection, sample->time, sample->period);
	return stack->wall_ns || sample->period;
}

static int stitch_reader__offer(struct stitch_reader *reader, struct read_stack *stack,
				struct machine *machine)
{
	struct perf_sample *sample = stack->sample;
	struct thread *thread;
	bool is_selected;
	u64 start;
	int err;

	if (selection__is_narrow()) {
		thread = machine__findnew_thread(machine, sample->pid, sample->tid);
		if (!thread)
			return -ENOMEM;

		is_selected = selection__has_place(&reader->selection, sample, thread);
		thread__put(thread);
		if (!is_selected || !stitch_reader__clip(reader, stack))
			return 0;
	}

	stack->cursor = get_tls_callchain_cursor();
	if (!stack->cursor)
		return -ENOMEM;

	start = sample->time - min(stack->is_wait ? sample->period : 0, sample->time);
	if (!reader->nr_stacks++ || start < reader->first_time)
		reader->first_time = start;
	reader->last_time = max(reader->last_time, sample->time);
	err = perf_sample__resolve_stack(sample, machine, stack->cursor, &stack->thread) ?:
	      reader->stack(reader, stack);
	thread__put(stack->thread);
	return err;
}

static int stitch_reader__sample(const struct perf_tool *tool,
				 union perf_event *event __maybe_unused, struct perf_sample *sample,
				 struct machine *machine)
{
	struct stitch_reader *reader = container_of(tool, struct stitch_reader, tool);
	const struct perf_event_attr *attr = &sample->evsel->core.attr;
	struct read_stack stack = {
		.sample = sample,
		.is_wait = sample->evsel == reader->wait_event,
	};
	int err;

	if (stitch_reader__wants_records(reader, sample->evsel))
		reader->records++;
	if (!stitch_reader__wants(reader, sample->evsel))
		return 0;

	/* After --no-period, the parser takes the frequency for the period. */
	if (attr->freq && attr->sample_freq && !(attr->sample_type & PERF_SAMPLE_PERIOD) &&
	    evsel__is_clock(sample->evsel))
		sample->period = NSEC_PER_SEC / attr->sample_freq;

	if (stack.is_wait) {
		stack.state = perf_sample__wait_state(sample);
		stack.leaf = wait_state__frame(stack.state);
	}
	if (stitch_reader__is_timed(reader, sample->evsel)) {
		err = wall_clock__weigh(&reader->clock, sample, stack.is_wait, &stack.wall_ns);
		if (err || (!stack.wall_ns && !reader->everything))
			return err;
	}
	return stitch_reader__offer(reader, &stack, machine);
}

static int stitch_reader__left_over(struct wall_clock *clock, struct wait_task task, u64 time,
				    u64 ns)
{
	struct stitch_reader *reader = container_of(clock, struct stitch_reader, clock);
	struct perf_sample sample = {
		.evsel = reader->cpu_event,
		.pid = task.pid,
		.tid = task.tid,
		.time = time,
		.cpu = task.cpu,
		.cpumode = PERF_RECORD_MISC_USER,
	};
	struct read_stack stack = {
		.sample = &sample,
		.leaf = "[on a CPU, not sampled]",
		.is_left_over = true,
		.wall_ns = ns,
	};

	if (!reader->cpu_event)
		return 0;
	return stitch_reader__offer(reader, &stack, &reader->session->machines.host);
}

static int stitch_reader__throttle(const struct perf_tool *tool, union perf_event *event,
				   struct perf_sample *sample,
				   struct machine *machine __maybe_unused)
{
	struct stitch_reader *reader = container_of(tool, struct stitch_reader, tool);

	if (!reader->clock.has_all_waits || sample->evsel != reader->wait_event)
		return 0;
	return wall_clock__span(&reader->clock, sample,
				/*begins=*/event->header.type == PERF_RECORD_UNTHROTTLE);
}

static int stitch_reader__lost(const struct perf_tool *tool, union perf_event *event,
			       struct perf_sample *sample, struct machine *machine __maybe_unused)
{
	struct stitch_reader *reader = container_of(tool, struct stitch_reader, tool);
	bool by_event = event->header.type == PERF_RECORD_LOST_SAMPLES;

	if (by_event && sample->evsel && !stitch_reader__wants_records(reader, sample->evsel)) {
		/* Events share a ring buffer, so its count has these too. */
		reader->lost.in_ring -= min_t(u64, reader->lost.in_ring, event->lost_samples.lost);
		return 0;
	}
	lost_samples__add(&reader->lost, event);
	return 0;
}

/* A pipe tells of its events one by one, and then of their names. */
static void stitch_reader__see_events(struct stitch_reader *reader)
{
	struct perf_session *session = reader->session;
	struct evsel *evsel;

	callchain_param_setup(evlist__combined_sample_type(session->evlist),
			      perf_session__e_machine(session, /*e_flags=*/NULL));

	reader->wait_event = NULL;
	reader->cpu_event = NULL;
	evlist__for_each_entry(session->evlist, evsel) {
		if (evsel__is_wait_event(evsel))
			reader->wait_event = evsel;
		else if (!reader->cpu_event && !evsel__is_dummy_event(evsel) &&
			 (!selection__names_events() || selection__names(evsel)))
			reader->cpu_event = evsel;
	}
	reader->clock.has_all_waits = reader->wait_event &&
				      evsel__has_all_waits(reader->wait_event) &&
				      stitch_reader__is_timed(reader, reader->wait_event);
}

static int stitch_reader__attr(const struct perf_tool *tool, union perf_event *event,
			       struct evlist **evlist)
{
	int err = perf_event__process_attr(tool, event, evlist);

	if (!err)
		stitch_reader__see_events(container_of(tool, struct stitch_reader, tool));
	return err;
}

static int stitch_reader__update(const struct perf_tool *tool, union perf_event *event,
				 struct evlist **evlist)
{
	int err = perf_event__process_event_update(tool, event, evlist);

	if (!err)
		stitch_reader__see_events(container_of(tool, struct stitch_reader, tool));
	return err;
}

/* Only its map holds the dso of a BPF program, whose symbol has to outlast the program. */
static int process_ksymbol(const struct perf_tool *tool, union perf_event *event,
			   struct perf_sample *sample, struct machine *machine)
{
	int err = perf_event__process_ksymbol(tool, event, sample, machine);
	struct map *map = maps__find(machine__kernel_maps(machine), event->ksymbol.addr);

	if (!err && map && !dso__dsos(map__dso(map)))
		err = dsos__add(&machine->dsos, map__dso(map));
	map__put(map);
	return err;
}

static void stitch_reader__init_tool(struct perf_tool *tool)
{
	perf_tool__init(tool, /*ordered_events=*/true);
	tool->ordering_requires_timestamps = true;
	tool->merge_deferred_callchains = true;

	tool->sample		= stitch_reader__sample;
	tool->attr		= stitch_reader__attr;
	tool->mmap		= perf_event__process_mmap;
	tool->mmap2		= perf_event__process_mmap2;
	tool->comm		= perf_event__process_comm;
	tool->namespaces	= perf_event__process_namespaces;
	tool->fork		= perf_event__process_fork;
	tool->exit		= perf_event__process_exit;
	tool->ksymbol		= process_ksymbol;
	tool->lost		= stitch_reader__lost;
	tool->lost_samples	= stitch_reader__lost;
	tool->throttle		= stitch_reader__throttle;
	tool->unthrottle	= stitch_reader__throttle;
	tool->build_id		= perf_event__process_build_id;
	tool->id_index		= perf_event__process_id_index;
	tool->event_update	= stitch_reader__update;
	tool->feature		= perf_event__process_feature;
#ifdef HAVE_LIBTRACEEVENT
	tool->tracing_data	= perf_event__process_tracing_data;
#endif
}

static int stitch_reader__open(struct stitch_reader *reader, const char *path)
{
	struct perf_session *session;

	reader->data = (struct perf_data){
		.path = path,
		.mode = PERF_DATA_MODE_READ,
		.force = symbol_conf.force,
	};
	session = perf_session__new(&reader->data, &reader->tool);
	if (IS_ERR(session))
		return PTR_ERR(session);

	reader->session = session;
	return 0;
}

static bool is_stream(const char *path)
{
	struct stat st;

	return !strcmp(path, "-") || (!stat(path, &st) && S_ISFIFO(st.st_mode));
}

/*
 * A stack may be completed by later samples, and a pipe cannot be read twice.
 * So stitch it into a file, which is small, having no stack dumps.
 */
static int stitch_reader__open_stream(struct stitch_reader *reader, char *path, size_t size)
{
	struct perf_data input = {
		.path = reader->path,
		.mode = PERF_DATA_MODE_READ,
		.force = symbol_conf.force,
	};
	struct callchain_convert_opts opts = { .output = path, .join = true };
	struct callchain_convert_stats stats;
	int fd, err;

	callchain_convert__catch_signals(NULL);
	scnprintf(path, size, "%s/perf-stitch-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	fd = mkstemp(path);
	if (fd < 0) {
		err = -errno;
		pr_err("Cannot create %s: %m\n", path);
		return err;
	}
	close(fd);

	err = callchain_convert(&input, &opts, &stats) ?: stitch_reader__open(reader, path);
	unlink(path);
	return err;
}

static int stitch_reader__check(const struct stitch_reader *reader)
{
	if (reader->wall && !reader->wait_event) {
		pr_err("%s has no time off the CPU. For --wall, record with 'perf stitch record --off-cpu'.\n",
		       reader->path);
		return -EINVAL;
	}
	if (reader->wall && selection__names(reader->wait_event)) {
		pr_err("--wall adds the waits to a CPU event. For the waits alone, leave it out.\n");
		return -EINVAL;
	}
	return selection__check(reader->session);
}

static int stitch_reader__explain_none(const struct stitch_reader *reader)
{
	if (selection__is_narrow()) {
		pr_err("No sample of %s is left by --pid, --tid, --comms, --cpu or --time.\n",
		       reader->path);
		return -ENODATA;
	}
	if (reader->wait_event && !stitch_reader__wants(reader, reader->wait_event))
		pr_warning("No thread was sampled on a CPU. To see where they waited, use --wall.\n");
	return 0;
}

int stitch_reader__run(struct stitch_reader *reader)
{
	static char stitched[PATH_MAX];
	struct perf_session *session;
	bool has_names;
	int err;

	reader->path = reader->path ?: wanted.input ?: "perf.data";
	reader->clock.left_over = stitch_reader__left_over;
	stitch_reader__init_tool(&reader->tool);

	symbol_conf.use_callchain = true;
	symbol_conf.inline_name = reader->inlines;
	/* Off-CPU samples come after their threads have exited. */
	symbol_conf.keep_exited_threads = true;
	callchain_param.order = ORDER_CALLER;
	callchain_param.key = CCKEY_FUNCTION;
	callchain_param.branch_callstack = false;
	callchain_param.stitch = wanted.join;

	if (wanted.join && is_stream(reader->path))
		err = stitch_reader__open_stream(reader, stitched, sizeof(stitched));
	else
		err = stitch_reader__open(reader, reader->path);
	if (err)
		return err;

	session = reader->session;
	symbol__demangle_lazily();
	if (zstd_init(&session->zstd_data, 0) || symbol__init(perf_session__env(session)) < 0)
		return -EINVAL;
	if (!perf_data__is_pipe(session->data))
		stitch_reader__see_events(reader);

	/* In a pipe, and in a file that is cut short, records name the events. */
	has_names = !perf_data__is_pipe(session->data) &&
		    perf_header__has_feat(&session->header, HEADER_EVENT_DESC);
	err = selection__init(&reader->selection, session) ?:
	      (has_names ? stitch_reader__check(reader) : 0) ?:
	      perf_session__prepare_stacks(session);
	if (err)
		return err;

	salvage__watch_input(session->data, /*output=*/NULL);
	err = perf_session__process_events(session);
	err = salvage__unwatch_input() ?: err;
	if (err)
		pr_err("Cannot read all of %s.\n", reader->path);
	else if (session_done())
		err = -EINTR;
	err = err ?: wall_clock__finish(&reader->clock) ?: stitch_reader__check(reader);
	return err || reader->nr_stacks ? err : stitch_reader__explain_none(reader);
}

void stitch_reader__exit(struct stitch_reader *reader)
{
	if (!reader->session)
		return;

	callchain_cursor_reset(get_tls_callchain_cursor());
	selection__exit(&reader->selection);
	wall_clock__exit(&reader->clock);
	zstd_fini(&reader->session->zstd_data);
	perf_session__delete(reader->session);
}
