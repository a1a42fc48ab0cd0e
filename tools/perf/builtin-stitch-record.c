// SPDX-License-Identifier: GPL-2.0
/*
 * builtin-stitch-record.c
 *
 * perf stitch record: a child runs perf record into a pipe, and the parent
 * stitches what comes out of it. Stack memory exists only in between.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <linux/err.h>
#include <linux/sizes.h>

#include "builtin.h"
#include "util/addr_location.h"
#include "util/binaries/handover.h"
#include "util/binaries/keep.h"
#include "util/binaries/keeper.h"
#include "util/build-id.h"
#include "util/callchain.h"
#include "util/callchain-origin.h"
#include "util/data.h"
#include "util/data-rewrite/writer.h"
#include "util/debug.h"
#include "util/dso.h"
#include "util/dso-image.h"
#include "util/event.h"
#include "util/evsel.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/pmus.h"
#include "util/record.h"
#include "util/record-hooks.h"
#include "util/session.h"
#include "util/stitch/convert.h"
#include "util/stitch/join-late.h"
#include "util/stitch/outputs.h"
#include "util/stitch/prefault.h"
#include "util/stitch/relay.h"
#include "util/stitch/summary.h"
#include "util/stitch/tune.h"
#include "util/stitch/workers.h"
#include "util/symbol.h"
#include "util/thread.h"
#include "util/tool.h"
#include "util/vdso.h"
#include "util/waits/feed.h"
#include "util/waits/setup.h"
#include "util/waits/watcher.h"
#include "util/walker/store.h"
#include "util/walker/walker.h"

#define PIPE_BYTES		SZ_1M
/* The command may well overwrite a binary of its own, but hardly a larger one than this. */
#define IMAGE_COPY_MAX_BYTES	SZ_32M

enum role {
	/* perf record has not got as far as the fork. */
	ROLE_NONE,
	ROLE_RECORDER,
	ROLE_STITCHER,
};

/**
 * struct recorder_news - What the recorder tells the stitcher through shared memory.
 * @failed: perf record did. Any exit status may be the command's.
 * @may_not_trace: The stack of a waiting thread was out of bounds.
 * @relay: What it gave up to keep up.
 */
struct recorder_news {
	bool failed, may_not_trace;
	struct stitch_relay_stats relay;
};

/**
 * struct stitch_record - One run, of which each of the two processes has a copy.
 * @hooks: What perf record calls.
 * @role: Which process this is.
 * @fd: This process's end of the pipe.
 * @handover: And its end of the socket for binaries.
 * @opts: perf record's.
 * @output: The path of the stitched file.
 * @files: What the user wants of it.
 * @forced: What small ring buffers have forced on it.
 * @news: From the recorder.
 * @store: The stack dumps on their way.
 * @walker: What takes stacks in the kernel, if anything does.
 * @relay: In the recorder, what writes to @fd.
 * @wait_event: In the recorder, the event for --off-cpu.
 * @watcher: With that, what looks at waiting threads.
 * @feed: In the stitcher, what makes samples of their waits.
 * @keeper: In the stitcher, what holds the binaries.
 * @held: In the stitcher, the dump that it is unwinding.
 * @prefaulter: In the stitcher, what gets dumps past untouched pages.
 * @late_reader: In the stitcher, what gets the joiner past frames that no dump spans.
 * @outputs: In the stitcher, the files.
 * @workers: With -p, the children that are not recorded.
 * @status: In the stitcher, how the recorder ended.
 * @stats: In the stitcher, what it has met.
 */
struct stitch_record {
	struct record_hooks hooks;
	enum role role;
	int fd;
	struct handover handover;
	const struct record_opts *opts;
	const char *output;
	struct record_files files;
	struct stitch_tuning forced;
	struct recorder_news *news;
	struct dump_store *store;
	struct walker *walker;
	struct stitch_relay *relay;
	struct evsel *wait_event;
	struct wait_watcher *watcher;
	struct wait_feed *feed;
	struct keeper *keeper;
	struct dump_ticket held;
	struct stack_prefaulter prefaulter;
	struct late_reader *late_reader;
	struct stitch_outputs *outputs;
	struct workers *workers;
	int status;
	struct callchain_convert_stats stats;
};

/* For the stitcher's signal handler. It is 0 once the recorder has been reaped. */
static pid_t recorder_pid;

static bool is_file(const char *path)
{
	struct stat st;

	return strcmp(path, "-") && (stat(path, &st) || S_ISREG(st.st_mode) || S_ISDIR(st.st_mode));
}

/* A core of either process would hold stack dumps. The command keeps its own limit. */
static void forbid_core(void)
{
	setrlimit(RLIMIT_CORE, &(struct rlimit){});
}

/* For the signals that perf record does not catch itself. */
static void stop_recording(int sig)
{
	if (sig == SIGTERM)
		signal(sig, SIG_DFL);
	raise(SIGTERM);
}

/* Find out now, and not after the command has run. */
static bool can_write(const char *path)
{
	struct data_writer *writer;

	if (!is_file(path))
		return true;

	writer = data_writer__new(path);
	if (!writer)
		return false;
	data_writer__delete(writer);
	return true;
}

/* Sets the role and the descriptors of each process. */
static int stitch_record__fork(struct stitch_record *run)
{
	struct handover sender, receiver;
	int fds[2];
	pid_t pid;

	run->news = mmap(NULL, sizeof(*run->news), PROT_READ | PROT_WRITE,
			 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	run->store = dump_store__new();
	if (run->news == MAP_FAILED || !run->store || pipe2(fds, O_CLOEXEC) ||
	    handover__init_pair(&sender, &receiver))
		return -errno;

	pid = fork();
	if (pid < 0)
		return -errno;

	if (pid == 0) {
		run->role = ROLE_RECORDER;
		run->fd = fds[1];
		run->handover = sender;
		close(fds[0]);
		handover__exit(&receiver);
	} else {
		run->role = ROLE_STITCHER;
		run->fd = fds[0];
		run->handover = receiver;
		close(fds[1]);
		handover__exit(&sender);
		recorder_pid = pid;
	}
	return 0;
}

/* Make perf record's output, @data, the pipe. */
static int recorder__start(struct stitch_record *run, struct perf_data *data)
{
	/* SIGKILL for perf is for both of its processes. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	fcntl(run->fd, F_SETPIPE_SZ, PIPE_BYTES);
	/* What the command prints must not end up in the stitched stream. */
	if (!strcmp(run->output, "-"))
		dup2(STDERR_FILENO, STDOUT_FILENO);
	callchain_convert__catch_signals(stop_recording);

	data->path = "-";
	/* perf record closes this one while the relay may still have a backlog. */
	data->file.fd = fcntl(run->fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	return data->file.fd < 0 ? -errno : 0;
}

static int stitch_record__start(struct record_hooks *hooks, struct record_opts *opts,
				struct evlist *evlist, struct perf_data *data,
				const struct record_files *files)
{
	struct stitch_record *run = container_of(hooks, struct stitch_record, hooks);
	bool samples_switches = hooks->off_cpu && record_opts__sample_switches(opts);
	int err;

	run->opts = opts;
	run->output = data->path ?: "perf.data";
	run->files = *files;
	if (files->timestamps && !is_file(run->output)) {
		pr_err("--switch-output and --timestamp-filename need a file to write to.\n");
		return -EINVAL;
	}
	if (!can_write(run->output))
		return -EIO;

	/* Jitdumps, the watcher of waits and BPF programs all tell the time by it. */
	if (!opts->use_clockid) {
		opts->use_clockid = true;
		opts->clockid = CLOCK_MONOTONIC;
	}

	if (hooks->off_cpu && record_opts__prepare_waits(opts))
		return -EINVAL;

	run->walker = walker__new(hooks->stacks, opts, evlist);
	if (!run->walker)
		return -EINVAL;

	/* The output is small without either, and the stream must stay readable. */
	opts->comp_level = 0;
	opts->nr_cblocks = 0;
	if (record_opts__tune_for_stitch(opts, samples_switches, &run->forced))
		return -EINVAL;
	if (opts->target.pid)
		run->workers = workers__new(opts->target.pid);

	/* This reads every process's descriptors. The stitcher would, while samples pile up. */
	perf_pmus__scan(NULL);

	err = stitch_record__fork(run);
	if (err) {
		pr_err("Cannot run perf record: %m\n");
		return err;
	}
	return run->role == ROLE_RECORDER ? recorder__start(run, data) : RECORD_HOOKS_RETURN;
}

static int recorder__add_events(struct record_hooks *hooks, struct evlist *evlist)
{
	struct stitch_record *run = container_of(hooks, struct stitch_record, hooks);

	if (!hooks->off_cpu)
		return 0;

	run->wait_event = evlist__add_wait_event(evlist, run->opts);
	return run->wait_event ? 0 : -EINVAL;
}

static void recorder__configure(struct record_hooks *hooks, struct evlist *evlist,
				const struct record_opts *opts)
{
	struct stitch_record *run = container_of(hooks, struct stitch_record, hooks);

	/* The command has been forked, and so keeps its own limit and time slice. */
	forbid_core();
	stitch__wake_promptly();
	if (run->wait_event)
		evsel__config_wait_event(run->wait_event, opts);
	walker__configure(run->walker, evlist);
	evlist__tune_for_stitch(evlist, opts, &run->forced);
}

static int recorder__start_watcher(struct stitch_record *run, struct evlist *evlist)
{
	const struct wait_watcher_setup setup = {
		.evlist = evlist,
		.evsel = run->wait_event,
		.opts = run->opts,
		.store = run->store,
		.relay = run->relay,
		.is_walked = walker__walks(run->walker, run->wait_event) &&
			     !run->wait_event->core.attr.exclude_kernel,
		.was_refused = &run->news->may_not_trace,
	};

	run->watcher = wait_watcher__new(&setup);
	return run->watcher ? 0 : -ENOMEM;
}

static int recorder__opened(struct record_hooks *hooks, struct evlist *evlist)
{
	struct stitch_record *run = container_of(hooks, struct stitch_record, hooks);

	return walker__attach(run->walker, evlist);
}

/* Until the ring buffers are first read, perf record itself writes to the pipe, and waits. */
static int recorder__start_relay(struct stitch_record *run, struct evlist *evlist)
{
	if (run->relay)
		return 0;

	run->relay = stitch_relay__new(run->fd, &run->handover, run->store, &run->news->relay);
	if (!run->relay)
		return -1;
	return run->wait_event ? recorder__start_watcher(run, evlist) : 0;
}

static int recorder__write(struct record_hooks *hooks, struct evlist *evlist, const void *data,
			   size_t size)
{
	struct stitch_record *run = container_of(hooks, struct stitch_record, hooks);

	return recorder__start_relay(run, evlist) ?:
	       stitch_relay__write(run->relay, evlist, data, size);
}

static int recorder__read(struct record_hooks *hooks, struct evlist *evlist)
{
	struct stitch_record *run = container_of(hooks, struct stitch_record, hooks);

	if (recorder__start_relay(run, evlist) ||
	    (run->watcher && wait_watcher__look(run->watcher))) {
		pr_err("Cannot pass the recording on: %m\n");
		return -1;
	}
	return 0;
}

static int recorder__wait_ms(struct record_hooks *hooks)
{
	struct stitch_record *run = container_of(hooks, struct stitch_record, hooks);
	int ms = handover__wait_ms(&run->handover);

	if (run->relay)
		stitch_relay__idle(run->relay);
	return run->watcher ? min(ms, wait_watcher__wait_ms(run->watcher)) : ms;
}

/* @err is what perf record returned: a negative errno, or the command's exit status. */
static int recorder__finish(struct stitch_record *run, int err)
{
	run->news->failed = err < 0;
	if (run->relay && stitch_relay__finish(run->relay) && !err)
		err = -errno;
	wait_watcher__delete(run->watcher);
	handover__exit(&run->handover);
	return err;
}

/* It is for the recorder to stop, or to switch files. Its stream then tells the stitcher. */
static void forward_signal(int sig)
{
	int saved_errno = errno;

	if (recorder_pid)
		kill(recorder_pid, sig == SIGINT || sig == SIGUSR2 ? sig : SIGTERM);
	errno = saved_errno;
}

static void stitcher__reap_recorder(struct stitch_record *run)
{
	if (recorder_pid)
		waitpid(recorder_pid, &run->status, 0);
	recorder_pid = 0;
}

static int stitcher__prepare(void *arg, union perf_event *event, struct perf_sample *sample,
			     const struct kernel_walk *walk, struct machine *machine)
{
	struct stitch_record *run = arg;
	int err = walk ? walker__unwind(run->walker, walk, sample, machine) : 0;

	return err ?: keeper__see(run->keeper, event, sample, machine);
}

static int stitcher__see(void *arg, struct converter *conv, union perf_event *event,
			 struct perf_sample *sample, struct machine *machine)
{
	struct stitch_record *run = arg;
	struct kernel_walk *walk = NULL;
	int ret = 0;

	if (event->header.type == PERF_RECORD_SAMPLE) {
		perf_sample__fetch_dump(sample, run->store, &run->held);
		run->stats.bytes_in += run->held.size;
		ret = walker__take(run->walker, sample, &walk);
	}
	if (!ret && run->feed)
		ret = wait_feed__see(run->feed, conv, event, sample, &walk, machine);
	if (!ret)
		ret = stitcher__prepare(run, event, sample, walk, machine);
	kernel_walk__delete(walk);
	return ret;
}

static int stitcher__admit(void *arg, struct converter *conv, const union perf_event *event,
			   const struct perf_sample *sample, struct machine *machine)
{
	struct stitch_record *run = arg;
	bool was_full = stitch_outputs__is_full(run->outputs);
	int ret = stitch_outputs__admit(run->outputs, conv, event, sample, machine);

	if (!was_full && stitch_outputs__is_full(run->outputs))
		forward_signal(SIGTERM);
	return ret;
}

static void stitcher__unwound(void *arg, struct callchain_join *join, struct thread *thread,
			      struct perf_sample *sample, const struct unwind_stack *stack,
			      const struct join_point *point)
{
	struct stitch_record *run = arg;

	/* A walk is not cut where its sample's short dump ends. */
	if (sample->user_frames)
		return;

	stack_prefaulter__see(&run->prefaulter, sample, stack);
	late_reader__see(run->late_reader, join, thread, sample, stack, point);
}

static int stitcher__finish(void *arg, struct data_writer *writer, bool is_last)
{
	struct stitch_record *run = arg;

	if (is_last) {
		/* Keep an earlier output if perf record failed before it had a sample. */
		stitcher__reap_recorder(run);
		if (!run->stats.samples && run->news->failed)
			return -ECHILD;
	}
	return keeper__finish(run->keeper, writer) ?: stitch_outputs__name(run->outputs, writer);
}

static int forget_if_kept(struct dso *dso, struct machine *machine __maybe_unused,
			  void *priv __maybe_unused)
{
	if (dso__hit(dso) && !dso__kernel(dso) && !dso__is_vdso(dso) && !dso__is_installed(dso))
		RC_CHK_ACCESS(dso)->hit = false;
	return 0;
}

/* build_id__mark_dso_hit() resolves each frame, which takes longer than recording it did. */
static int mark_dsos_hit(const struct perf_tool *tool, union perf_event *event,
			 struct perf_sample *sample, struct machine *machine)
{
	struct ip_callchain *chain = sample->callchain;
	u8 cpumode = sample->cpumode;
	struct addr_location al;
	struct thread *thread;

	if (!ip_callchain__is_stitched(chain) || !machine__is_host(machine))
		return build_id__mark_dso_hit(tool, event, sample, machine);

	thread = machine__findnew_thread(machine, sample->pid, sample->tid);
	if (!thread)
		return -ENOMEM;

	addr_location__init(&al);
	if (thread__find_map(thread, cpumode, sample->ip, &al))
		dso__set_hit(map__dso(al.map));

	for (const u64 *ip = chain->ips; ip < chain->ips + chain->nr; ip++) {
		bool is_marked = al.map && *ip >= map__start(al.map) && *ip < map__end(al.map);

		if (*ip >= PERF_CONTEXT_MAX)
			cpumode = *ip == PERF_CONTEXT_USER ? PERF_RECORD_MISC_USER :
							     PERF_RECORD_MISC_KERNEL;
		else if (!is_marked && thread__find_map(thread, cpumode, *ip, &al))
			dso__set_hit(map__dso(al.map));
	}
	addr_location__exit(&al);
	thread__put(thread);
	return 0;
}

/* Cache the kernel's files and the installed ones, as perf record does unless it has a pipe. */
static void cache_build_ids(const char *path)
{
	struct perf_data data = { .path = path, .mode = PERF_DATA_MODE_READ };
	struct perf_session *session;
	struct perf_tool tool;

	perf_tool__init(&tool, /*ordered_events=*/false);
	tool.sample = mark_dsos_hit;
	tool.mmap = perf_event__process_mmap;
	tool.mmap2 = perf_event__process_mmap2;
	tool.fork = perf_event__process_fork;
	tool.no_warn = true;

	callchain_param.default_max_stack = true;
	symbol_conf.inline_name = false;
	symbol_conf.ignore_vmlinux_buildid = true;
	session = perf_session__new(&data, &tool);
	if (IS_ERR(session))
		return;

	if (!symbol__init(perf_session__env(session)) && !perf_session__process_events(session)) {
		perf_session__read_build_ids(session, /*with_hits=*/true);
		machine__for_each_dso(&session->machines.host, forget_if_kept, /*priv=*/NULL);
		perf_session__cache_build_ids(session);
	}
	perf_session__delete(session);
}

/* Wait until the recorder writes. If it gives up before that, it has said why. */
static bool await_stream(int fd)
{
	struct pollfd stream = { .fd = fd, .events = POLLIN };

	while (poll(&stream, 1, -1) < 0 && errno == EINTR)
		;
	return stream.revents & POLLIN;
}

/* SIGPIPE would end the recorder before it has ended the command. */
static void discard_stream(int fd)
{
	char buf[BUFSIZ];

	while (read(fd, buf, sizeof(buf)) > 0)
		;
	close(fd);
}

static void stitcher__conclude(struct stitch_record *run)
{
	const char *last = run->files.timestamps ? stitch_outputs__last(run->outputs) : run->output;
	struct callchain_convert_stats *stats = &run->stats;

	stitch_outputs__finished(run->outputs);
	if (run->files.use_cache && is_file(last))
		cache_build_ids(last);

	walker__finish(run->walker, &run->stats);
	stitch__print_summary(stats, last, stitch_outputs__nr(run->outputs));
	if (run->feed)
		wait_feed__print_summary(run->feed, run->news->may_not_trace);
	stitch__print_losses(stats, &run->news->relay);
	if (run->workers)
		workers__warn(run->workers, /*nothing_recorded=*/!stats->samples);
	else if (!stats->samples && !stats->lost)
		pr_warning("Nothing that was recorded ran for long enough, or caused the event.\n");
}

static int stitcher__convert(struct stitch_record *run)
{
	struct perf_data input = {
		.path = "-",
		.mode = PERF_DATA_MODE_READ,
		.file.use_stdio = true,
	};
	const struct callchain_convert_opts opts = {
		.output = run->output,
		.join = true,
		.keep_old = true,
		.count_all = true,
		.no_cache = !run->files.use_cache,
		.is_live = true,
		.see = stitcher__see,
		.admit = stitcher__admit,
		.unwound = stitcher__unwound,
		.finish = stitcher__finish,
		.arg = run,
	};
	int err;

	callchain_convert__catch_signals(forward_signal);
	signal(SIGUSR2, forward_signal);
#ifdef HAVE_LIBELF_SUPPORT
	dso_image__copy_up_to = IMAGE_COPY_MAX_BYTES;
#endif
	if (!await_stream(run->fd))
		return 0;
	/* Only standard input is read through a buffer, and not with two calls a record. */
	if (dup2(run->fd, STDIN_FILENO) < 0)
		return -errno;

	run->keeper = keeper__new(&run->handover, run->files.use_cache);
	run->late_reader = late_reader__new(/*size_is_chosen=*/!run->forced.dump_bytes,
					    &run->news->relay.clock_lead);
	run->outputs = stitch_outputs__new(&run->files);
	if (run->hooks.off_cpu)
		run->feed = wait_feed__new(run->store, stitcher__prepare, run);
	if (run->keeper && run->late_reader && run->outputs && (run->feed || !run->hooks.off_cpu)) {
		err = walker__listen(run->walker) ?:
		      callchain_convert(&input, &opts, &run->stats);
	} else {
		pr_err("Not enough memory.\n");
		err = -ENOMEM;
	}

	if (err)
		forward_signal(SIGTERM);
	else
		stitcher__conclude(run);
	return err;
}

/* Ends as the recorder did, and so as the command did, unless it was we who ended those. */
static int stitcher__run(struct stitch_record *run)
{
	int err = stitcher__convert(run);
	bool is_full = run->outputs && stitch_outputs__is_full(run->outputs);

	wait_feed__delete(run->feed);
	stitch_outputs__delete(run->outputs);
	late_reader__delete(run->late_reader);
	keeper__delete(run->keeper);
	handover__exit(&run->handover);
	discard_stream(run->fd);
	stitcher__reap_recorder(run);
	if (err || is_full)
		return err;
	if (WIFEXITED(run->status))
		return WEXITSTATUS(run->status);

	signal(WTERMSIG(run->status), SIG_DFL);
	raise(WTERMSIG(run->status));
	return -1;
}

int cmd_stitch_record(int argc, const char **argv)
{
	struct stitch_record run = {
		.hooks = {
			.start = stitch_record__start,
			.add_events = recorder__add_events,
			.configure = recorder__configure,
			.opened = recorder__opened,
			.write = recorder__write,
			.read = recorder__read,
			.wait_ms = recorder__wait_ms,
		},
	};
	const char **args = calloc(argc + 2, sizeof(*args));
	int err;

	if (!args)
		return -ENOMEM;

	/* The header's command line then tells how the file was made. */
	args[0] = "stitch record";
	/* The kernel's chain locates a precise event's interrupt, and may outreach the dump. */
	args[1] = "--fp-chain";
	/* -g keeps a mode that is set, so that only "--call-graph fp" asks for no dumps. */
	if (callchain_param.record_mode != CALLCHAIN_LBR)
		callchain_param.record_mode = CALLCHAIN_DWARF;
	memcpy(args + 2, argv + 1, (argc - 1) * sizeof(*args));
	err = cmd_record_hooked(argc + 1, args, &run.hooks);
	free(args);

	forbid_core();
	if (run.role == ROLE_RECORDER)
		err = recorder__finish(&run, err);
	else if (run.role == ROLE_STITCHER)
		err = stitcher__run(&run);

	walker__delete(run.walker);
	workers__delete(run.workers);
	dump_store__delete(run.store);
	return err;
}
