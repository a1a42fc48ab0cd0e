// SPDX-License-Identifier: GPL-2.0
/* The converter's files: starting, finishing and rescuing them. */
#include "stitch/convert-internal.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/stat.h>

#include "data.h"
#include "data-rewrite/jit-names.h"
#include "data-rewrite/writer.h"
#include "debug.h"
#include "header.h"
#include "session.h"
#include "stitch/queue.h"

static int write_records(void *arg, const void *data, size_t size)
{
	return data_writer__write(((struct converter *)arg)->desc.writer, data, size);
}

int converter__write_queued(void *arg, const void *data, size_t size)
{
	struct converter *conv = arg;

	/* The joined records take the place of their draft. A failure comes up again below. */
	if (conv->drafted)
		data_writer__rewind(conv->desc.writer, conv->queue_offset);
	conv->drafted = 0;
	return write_records(conv, data, size);
}

static bool is_same_file(int fd, const struct stat *other)
{
	struct stat st;

	return !fstat(fd, &st) && S_ISREG(st.st_mode) && st.st_dev == other->st_dev &&
	       st.st_ino == other->st_ino;
}

static bool perf_data__holds(struct perf_data *data, const char *path)
{
	struct stat st;

	if (strcmp(path, "-") ? stat(path, &st) : fstat(STDOUT_FILENO, &st))
		return false;

	for (int i = 0; i < data->dir.nr; i++) {
		if (is_same_file(perf_data_file__fd(&data->dir.files[i]), &st))
			return true;
	}
	return is_same_file(perf_data__fd(data), &st);
}

int converter__check_output(struct converter *conv)
{
	struct perf_session *session = conv->desc.session;
	char *kallsyms;

	if (!conv->opts->output)
		return 0;

	if (perf_data__holds(session->data, conv->opts->output)) {
		pr_err("%s is the input. Give another output with -o.\n", conv->opts->output);
		return -EINVAL;
	}
	if (session->header.needs_swap) {
		pr_err("The input has another byte order than this machine, and cannot be rewritten.\n");
		return -EOPNOTSUPP;
	}

	kallsyms = perf_data__kallsyms_name(session->data);
	if (kallsyms)
		pr_warning("The copy of kcore in %s is not carried over.\n", session->data->path);
	free(kallsyms);
	return 0;
}

struct data_writer *converter__writer(struct converter *conv)
{
	return conv->desc.writer;
}

u64 converter__size(const struct converter *conv)
{
	return data_writer__size(conv->desc.writer) + callchain_queue__bytes(conv->queue) -
	       conv->drafted;
}

/* A pipe's features were written before there were any samples. */
static int converter__write_times(struct converter *conv)
{
	if (!perf_data__is_pipe(conv->desc.session->data) ||
	    data_writer__is_pipe(conv->desc.writer))
		return 0;
	return data_writer__feature(conv->desc.writer, HEADER_SAMPLE_TIME, conv->times,
				    sizeof(conv->times));
}

/* Write the records that wait for later samples, so that they are not lost with perf. */
static int converter__draft(struct converter *conv)
{
	size_t from = conv->drafted;

	if (data_writer__is_pipe(conv->desc.writer))
		return 0;

	conv->drafted = callchain_queue__bytes(conv->queue);
	return callchain_queue__peek(conv->queue, from, write_records);
}

int converter__checkpoint(struct converter *conv)
{
	return converter__draft(conv) ?: converter__write_times(conv) ?:
	       data_writer__checkpoint(conv->desc.writer);
}

int converter__describe_end(struct converter *conv, bool is_last)
{
	const struct callchain_convert_opts *opts = conv->opts;
	int err = converter__write_times(conv);

	if (!err && opts->output && !opts->no_cache)
		err = data_writer__jit_names(conv->desc.writer, &conv->desc.session->machines.host,
					     -1);
	if (!err && opts->finish)
		err = opts->finish(opts->arg, conv->desc.writer, is_last);
	return err;
}

int converter__close_file(struct converter *conv)
{
	int err = data_writer__finish(conv->desc.writer, conv->opts->keep_old);

	if (!err)
		conv->stats->bytes_out += data_writer__size(conv->desc.writer);
	return err;
}

int converter__next_file(struct converter *conv)
{
	int err = callchain_queue__flush(conv->queue) ?:
		  converter__describe_end(conv, /*is_last=*/false) ?: converter__close_file(conv);

	memset(conv->times, 0, sizeof(conv->times));
	return err ?: data_writer__restart(conv->desc.writer) ?:
	       data_writer__carry_jit_names(conv->desc.writer, &conv->desc.session->machines.host);
}

void converter__rescue(struct converter *conv, bool is_described)
{
	struct data_writer *writer = conv->desc.writer;
	char *path;

	if (!data_writer__recover(writer))
		return;

	/* Joined, they may not fit where their draft did. */
	if (callchain_queue__bytes(conv->queue) &&
	    data_writer__size(writer) >= conv->queue_offset) {
		data_writer__rewind(writer, conv->queue_offset);
		conv->drafted = 0;
		converter__draft(conv);
		data_writer__recover(writer);
	}
	if (!is_described)
		converter__describe_end(conv, /*is_last=*/false);

	if (data_writer__make_room(writer) || converter__close_file(conv)) {
		pr_err("What was recorded until then is in %s.\n", data_writer__temp_path(writer));
		data_writer__abandon(writer);
		return;
	}

	path = data_writer__final_path(writer);
	pr_err("What was recorded until then is in %s.\n", path ?: conv->opts->output);
	free(path);
}
