// SPDX-License-Identifier: GPL-2.0
/* Read the stacks of a recording, for perf stitch stat and perf stitch fold. */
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

#include "build-id.h"
#include "callchain.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "header.h"
#include "machine.h"
#include "salvage.h"
#include "session.h"
#include "skid/repair.h"
#include "stitch/convert.h"
#include "symbol.h"
#include "stitch/stacks.h"
#include "symbol-lazy.h"
#include "thread.h"
#include "trace-event.h"
#include "unwind.h"

static struct {
	const char *input, *event;
	bool join;
} wanted = { .input = "perf.data", .join = true };

const struct option stitch_reader_options[] = {
	OPT_STRING('i', "input", &wanted.input, "file", "input file name, or - for a pipe"),
	OPT_STRING('e', "event", &wanted.event, "name", "take only this event's samples"),
	OPT_BOOLEAN(0, "join", &wanted.join,
		    "complete cut stacks from other samples (default; see --no-join)"),
	OPT_SKID_REPAIR(),
	OPT_CALLBACK(0, "unwind-style", NULL, "unwind style", "unwind styles (cfi,libdw,libunwind)",
		     unwind__option),
	OPT_CALLBACK(0, "symfs", NULL, "directory[,layout]", SYMFS_HELP, symbol__config_symfs),
	OPT_STRING('k', "vmlinux", &symbol_conf.vmlinux_name, "file", "vmlinux pathname"),
	OPT_STRING(0, "kallsyms", &symbol_conf.kallsyms_name, "file", "kallsyms pathname"),
	OPT_BOOLEAN('f', "force", &symbol_conf.force, "don't complain, do it"),
	OPT_INCR('v', "verbose", &verbose, "be more verbose"),
	OPT_END()
};

/* "cycles" also stands for "cycles:u" and "cycles/period=1000/". */
static bool evsel__is_called(struct evsel *evsel, const char *prefix)
{
	const char *name = evsel__name(evsel);
	size_t len = strlen(prefix);

	return !strncmp(name, prefix, len) && strchr(":/", name[len]);
}

static bool evsel__is_wanted(struct evsel *evsel)
{
	return !wanted.event || evsel__is_called(evsel, wanted.event);
}

static bool evsel__samples_group(const struct evsel *evsel)
{
	return (evsel->core.attr.sample_type & PERF_SAMPLE_READ) &&
	       (evsel->core.attr.read_format & PERF_FORMAT_GROUP);
}

/* Do the records that @evsel writes hold samples that are wanted? */
static bool evsel__writes_wanted(struct evsel *evsel)
{
	struct evsel *member;

	if (!evsel__samples_group(evsel))
		return evsel__is_wanted(evsel);
	if (!evsel__is_group_leader(evsel))
		return false;

	for_each_group_evsel(member, evsel) {
		if (evsel__is_wanted(member))
			return true;
	}
	return false;
}

static int stitch_reader__sample(const struct perf_tool *tool,
				 union perf_event *event __maybe_unused, struct perf_sample *sample,
				 struct machine *machine)
{
	struct stitch_reader *reader = container_of(tool, struct stitch_reader, tool);
	struct callchain_cursor *cursor = get_tls_callchain_cursor();
	struct thread *thread;
	int err;

	if (!cursor)
		return -ENOMEM;
	if (evsel__writes_wanted(sample->evsel))
		reader->records++;
	if (!evsel__is_wanted(sample->evsel))
		return 0;

	err = perf_sample__resolve_stack(sample, machine, cursor, &thread) ?:
	      reader->stack(reader, sample, thread, cursor);
	thread__put(thread);
	return err;
}

static int stitch_reader__lost(const struct perf_tool *tool, union perf_event *event,
			       struct perf_sample *sample, struct machine *machine __maybe_unused)
{
	struct stitch_reader *reader = container_of(tool, struct stitch_reader, tool);
	bool by_event = event->header.type == PERF_RECORD_LOST_SAMPLES;

	if (by_event && sample->evsel && !evsel__writes_wanted(sample->evsel)) {
		/* Events share a ring buffer, so its count has these too. */
		reader->lost.in_ring -= min_t(u64, reader->lost.in_ring, event->lost_samples.lost);
		return 0;
	}
	lost_samples__add(&reader->lost, event);
	return 0;
}

static void setup_callchains(struct perf_session *session)
{
	callchain_param_setup(evlist__combined_sample_type(session->evlist),
			      perf_session__e_machine(session, /*e_flags=*/NULL));
}

static int stitch_reader__attr(const struct perf_tool *tool, union perf_event *event,
			       struct evlist **evlist)
{
	int err = perf_event__process_attr(tool, event, evlist);

	if (!err)
		setup_callchains(evlist__session(*evlist));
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
	tool->lost		= stitch_reader__lost;
	tool->lost_samples	= stitch_reader__lost;
	tool->build_id		= perf_event__process_build_id;
	tool->id_index		= perf_event__process_id_index;
	tool->event_update	= perf_event__process_event_update;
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
		.path = wanted.input,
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

static int stitch_reader__check_event(const struct stitch_reader *reader)
{
	struct evsel *evsel;

	if (!wanted.event)
		return 0;

	evlist__for_each_entry(reader->session->evlist, evsel) {
		if (evsel__is_called(evsel, wanted.event))
			return 0;
	}

	pr_err("The input has no event '%s'. It has:\n", wanted.event);
	evlist__for_each_entry(reader->session->evlist, evsel)
		pr_err("  %s\n", evsel__name(evsel));
	return -EINVAL;
}

int stitch_reader__run(struct stitch_reader *reader)
{
	static char stitched[PATH_MAX];
	struct perf_session *session;
	int err;

	stitch_reader__init_tool(&reader->tool);

	symbol_conf.use_callchain = true;
	symbol_conf.inline_name = reader->inlines;
	/* Off-CPU samples come after their threads have exited. */
	symbol_conf.keep_exited_threads = true;
	callchain_param.order = ORDER_CALLER;
	callchain_param.key = CCKEY_FUNCTION;
	callchain_param.branch_callstack = false;
	callchain_param.stitch = wanted.join;

	if (wanted.join && is_stream(wanted.input))
		err = stitch_reader__open_stream(reader, stitched, sizeof(stitched));
	else
		err = stitch_reader__open(reader, wanted.input);
	if (err)
		return err;

	session = reader->session;
	symbol__demangle_lazily();
	if (zstd_init(&session->zstd_data, 0) || symbol__init(perf_session__env(session)) < 0)
		return -EINVAL;
	if (!perf_data__is_pipe(session->data))
		setup_callchains(session);

	err = perf_session__prepare_stacks(session);
	if (err)
		return err;

	salvage__watch_input(session->data, /*output=*/NULL);
	err = perf_session__process_events(session);
	err = salvage__unwatch_input() ?: err;
	if (err)
		pr_err("Cannot read all of %s.\n", wanted.input);
	else if (session_done())
		err = -EINTR;
	return err ?: stitch_reader__check_event(reader);
}

void stitch_reader__exit(struct stitch_reader *reader)
{
	if (!reader->session)
		return;

	callchain_cursor_reset(get_tls_callchain_cursor());
	zstd_fini(&reader->session->zstd_data);
	perf_session__delete(reader->session);
}
