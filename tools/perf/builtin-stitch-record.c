// SPDX-License-Identifier: GPL-2.0
/*
 * builtin-stitch-record.c
 *
 * perf stitch record: a child runs perf record into a pipe, and the parent
 * stitches what comes out of it. Stack memory exists only in between.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <linux/err.h>

#include "builtin.h"
#include "util/build-id.h"
#include "util/data.h"
#include "util/data-rewrite/writer.h"
#include "util/debug.h"
#include "util/dso-image.h"
#include "util/event.h"
#include "util/record.h"
#include "util/record-hooks.h"
#include "util/session.h"
#include "util/stitch/convert.h"
#include "util/stitch/relay.h"
#include "util/stitch/summary.h"
#include "util/stitch/tune.h"
#include "util/symbol.h"
#include "util/tool.h"

#define PIPE_SIZE	(1024 * 1024)
/* The command may well overwrite a binary of its own, but hardly a larger one than this. */
#define IMAGE_COPY_MAX	(32 * 1024 * 1024)

static struct {
	pid_t recorder;
	int fd, status;
	const char *output;
	bool cache_build_ids, reaped;
	/* Shared by both processes, since any exit status may be the command's. */
	bool *recorder_failed;
	struct stitch_relay *relay;
	struct callchain_convert_stats stats;
} run;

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

static int start(struct record_opts *opts, struct perf_data *data, bool cache_build_ids)
{
	int fds[2];

	run.output = data->path ?: "perf.data";
	run.cache_build_ids = cache_build_ids;

	/* Find out now, and not after the command has run. */
	if (is_file(run.output)) {
		struct data_writer *writer = data_writer__new(run.output);

		data_writer__delete(writer);
		if (!writer)
			return -EIO;
	}

	/* The output is small without either, and the stream must stay readable. */
	opts->comp_level = 0;
	opts->nr_cblocks = 0;
	if (record_opts__tune_for_stitch(opts))
		return -EINVAL;

	run.recorder_failed = mmap(NULL, sizeof(bool), PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	run.recorder = run.recorder_failed == MAP_FAILED || pipe2(fds, O_CLOEXEC) ? -1 : fork();
	if (run.recorder < 0) {
		pr_err("Cannot run perf record: %m\n");
		return -errno;
	}
	run.fd = fds[!run.recorder];
	close(fds[!!run.recorder]);
	if (run.recorder)
		return 1;

	fcntl(run.fd, F_SETPIPE_SZ, PIPE_SIZE);
	if (!strcmp(run.output, "-"))
		dup2(STDERR_FILENO, STDOUT_FILENO);
	data->path = "-";
	/* perf record closes this one while the relay may still have a backlog. */
	data->file.fd = fcntl(run.fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	callchain_convert__catch_signals(stop_recording);
	return data->file.fd < 0 ? -errno : 0;
}

static int relay(struct evlist *evlist, const void *data, size_t size)
{
	if (!run.relay) {
		forbid_core();
		run.relay = stitch_relay__new(run.fd);
	}
	return run.relay ? stitch_relay__write(run.relay, evlist, data, size) : -1;
}

/* It is for the recorder to stop. The end of its stream then ends the stitching. */
static void forward_signal(int sig)
{
	int saved_errno = errno;

	if (!run.reaped)
		kill(run.recorder, sig == SIGINT ? sig : SIGTERM);
	errno = saved_errno;
}

static void reap_recorder(void)
{
	if (!run.reaped)
		waitpid(run.recorder, &run.status, 0);
	run.reaped = true;
}

/* Keep an earlier output if perf record failed before it had a sample. */
static int check_recorder(void *arg __maybe_unused, struct perf_session *session __maybe_unused)
{
	reap_recorder();
	return !run.stats.samples && *run.recorder_failed ? -ECHILD : 0;
}

/* perf record leaves this out when it writes to a pipe. */
static void cache_build_ids(void)
{
	struct perf_data data = { .path = run.output, .mode = PERF_DATA_MODE_READ };
	struct perf_session *session;
	struct perf_tool tool;

	perf_tool__init(&tool, /*ordered_events=*/false);
	tool.sample = build_id__mark_dso_hit;
	tool.mmap = perf_event__process_mmap;
	tool.mmap2 = perf_event__process_mmap2;
	tool.fork = perf_event__process_fork;
	tool.no_warn = true;

	symbol_conf.inline_name = false;
	symbol_conf.ignore_vmlinux_buildid = true;
	session = perf_session__new(&data, &tool);
	if (IS_ERR(session))
		return;

	if (!symbol__init(perf_session__env(session)) && !perf_session__process_events(session)) {
		perf_session__read_build_ids(session, /*with_hits=*/true);
		perf_session__cache_build_ids(session);
	}
	perf_session__delete(session);
}

static int stitch(void)
{
	struct perf_data input = { .path = "-", .mode = PERF_DATA_MODE_READ, .file.fd = run.fd };
	const struct callchain_convert_opts opts = {
		.output = run.output,
		.join = true,
		.keep_old = true,
		.finish = check_recorder,
	};
	struct pollfd stream = { .fd = run.fd, .events = POLLIN };
	const struct callchain_convert_stats *stats = &run.stats;
	int err;

	callchain_convert__catch_signals(forward_signal);
#ifdef HAVE_LIBELF_SUPPORT
	dso_image__copy_up_to = IMAGE_COPY_MAX;
#endif

	/* If perf record gives up before it writes anything, it has said why. */
	while (poll(&stream, 1, -1) < 0 && errno == EINTR)
		;
	if (!(stream.revents & POLLIN))
		return 0;

	err = callchain_convert(&input, &opts, &run.stats);
	if (err) {
		forward_signal(SIGTERM);
		return err;
	}

	if (run.cache_build_ids && is_file(run.output))
		cache_build_ids();

	stitch__print_summary(stats, run.output);
	if (stats->lost) {
		fprintf(stderr,
			"Lost %" PRIu64 " samples (%.1f%%): the ring buffers were full.\n"
			"Sample less often (-F, -c), or enlarge them (-m, and perhaps 'ulimit -l').\n",
			stats->lost, 100.0 * stats->lost / (stats->lost + stats->samples));
	}
	return 0;
}

int cmd_stitch_record(int argc, const char **argv)
{
	static const struct record_hooks hooks = { start, relay };
	const char **args = calloc(argc + 2, sizeof(*args));
	int err;

	if (!args)
		return -ENOMEM;

	/* The kernel's chain locates a precise event's interrupt, and may outreach the dump. */
	args[0] = "record";
	args[1] = "--fp-chain";
	memcpy(args + 2, argv + 1, (argc - 1) * sizeof(*args));
	err = cmd_record_hooked(argc + 1, args, &hooks);
	free(args);

	forbid_core();
	if (run.recorder <= 0) {
		if (!run.recorder && run.recorder_failed)
			*run.recorder_failed = err < 0;
		if (run.relay && stitch_relay__finish(run.relay) && !err)
			err = -errno;
		return err;
	}

	err = stitch();
	close(run.fd);
	reap_recorder();
	if (err || WIFEXITED(run.status))
		return err ?: WEXITSTATUS(run.status);

	signal(WTERMSIG(run.status), SIG_DFL);
	raise(WTERMSIG(run.status));
	return -1;
}
