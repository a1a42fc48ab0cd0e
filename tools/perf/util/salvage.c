// SPDX-License-Identifier: GPL-2.0
#include "salvage.h"

#include <byteswap.h>
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>
#include <internal/lib.h>
#include <sys/stat.h>
#include <linux/bitmap.h>
#include <linux/sizes.h>
#include <linux/string.h>

#include "data.h"
#include "debug.h"
#include "header.h"
#include "session.h"
#include "warn-once.h"

/*
 * No compressed record holds more than one ring buffer, whose size is in a
 * feature. This much is only address space until it is used.
 */
#define ASSUMED_RING_SIZE	(sizeof(long) > 4 ? SZ_1G : SZ_16M)

/* More than this after the last record of a pipe is no stray text, but lost records. */
#define STRAY_MAX_BYTES		SZ_64K

/* simpleperf numbers its own records from 32768. */
#define MAX_PLAUSIBLE_TYPE	0xffff

static void forget_features_from(struct perf_session *session, int first)
{
	struct perf_header *header = &session->header;

	for (int feat = first; feat < HEADER_FEAT_BITS; feat++) {
		if (!perf_header__has_feat(header, feat))
			continue;
		perf_header__clear_feat(header, feat);

		/* The samples cannot be read at all without these two. */
		if (feat == HEADER_COMPRESSED)
			header->env.comp_mmap_len = ASSUMED_RING_SIZE;
		else if (feat == HEADER_DIR_FORMAT && perf_data__is_dir(session->data))
			session->data->dir.version = PERF_DIR_VERSION;
	}
}

/*
 * Returns the first feature that is not all there, or HEADER_FEAT_BITS, and
 * raises @end to where the ones before it end.
 */
static int first_lost_feature(struct perf_session *session, u64 *end)
{
	struct perf_header *header = &session->header;
	u64 file_size = session->data->file.size;
	int nr = bitmap_weight(header->adds_features, HEADER_FEAT_BITS), feat;
	struct perf_file_section sections[HEADER_FEAT_BITS], *section = sections;

	if (!nr)
		return HEADER_FEAT_BITS;

	/* The features follow their table, so none is there unless all of that is. */
	if (perf_header__read_sections(header, perf_data__fd(session->data), sections, nr))
		return find_first_bit(header->adds_features, HEADER_FEAT_BITS);

	for_each_set_bit(feat, header->adds_features, HEADER_FEAT_BITS) {
		if (section->offset > file_size || section->size > file_size - section->offset)
			return feat;
		/* The table is written last, and is a hole until then. */
		if (!section->offset && !section->size)
			return feat;
		*end = max(*end, section->offset + section->size);
		section++;
	}
	return HEADER_FEAT_BITS;
}

void perf_session__salvage_header(struct perf_session *session,
				  const struct perf_file_header *on_disk)
{
	struct perf_header *header = &session->header;
	const char *path = session->data->file.path;
	u64 file_size = session->data->file.size;
	u64 room = file_size - min(file_size, header->data_offset);
	u64 end = max(header->feat_offset, on_disk->attrs.offset + on_disk->attrs.size);
	int lost;

	/* 'perf record' writes the size, and the features, as it exits. */
	if (!header->data_size || header->data_size > room) {
		if (header->data_size)
			pr_warning_once_for(path,
					    "WARNING: %s is cut short, at %llu of %llu bytes of data. Reading what there is.\n",
					    path, (unsigned long long)room,
					    (unsigned long long)header->data_size);
		header->data_size = room;
		header->feat_offset = header->data_offset + room;
		forget_features_from(session, 0);
		return;
	}

	lost = first_lost_feature(session, &end);
	if (lost < HEADER_FEAT_BITS) {
		pr_warning_once_for(path,
				    "WARNING: %s is cut short after its samples. The header's features from %s on are lost.\n",
				    path, header_feat__name(lost));
		forget_features_from(session, lost);
	} else if (end < file_size) {
		pr_warning_once_for(path,
				    "WARNING: %s ends in %" PRIu64 " stray bytes, which are ignored.\n",
				    path, file_size - end);
	}
}

bool perf_event_header__is_plausible(const struct perf_event_header *header)
{
	if (!header->type || header->type > MAX_PLAUSIBLE_TYPE || header->size < sizeof(*header))
		return false;

	/* See perf_session__process_event() for the types that need no padding. */
	return header->size % sizeof(u64) == 0 ||
	       header->type == PERF_RECORD_HEADER_TRACING_DATA ||
	       header->type == PERF_RECORD_HEADER_FEATURE ||
	       header->type == PERF_RECORD_COMPRESSED;
}

bool salvage__is_whole_record(const void *bytes, u64 left, bool needs_swap)
{
	const struct perf_record_auxtrace *aux = bytes;
	struct perf_event_header header;
	u64 trace_size;

	if (left < sizeof(header))
		return false;
	memcpy(&header, bytes, sizeof(header));
	if (needs_swap)
		perf_event_header__bswap(&header);
	if (!perf_event_header__is_plausible(&header) || header.size > left)
		return false;
	if (header.type != PERF_RECORD_AUXTRACE || header.size < sizeof(*aux))
		return true;

	/* The trace follows the record, uncounted by its header. */
	memcpy(&trace_size, &aux->size, sizeof(trace_size));
	return (needs_swap ? bswap_64(trace_size) : trace_size) <= left - header.size;
}

void salvage__warn_tail(const char *path, u64 offset)
{
	const char *name = path && strcmp(path, "-") ? path : "Standard input";

	pr_warning_once_for(name,
			    "WARNING: %s has an incomplete record or stray bytes at offset %#llx. Reading stops there.\n",
			    name, (unsigned long long)offset);
}

int salvage__check_pipe_tail(struct perf_data *data)
{
	char buf[SZ_1K];
	u64 stray = 0;

	while (stray <= STRAY_MAX_BYTES && perf_data__read(data, buf, sizeof(buf)) > 0) {
		/* A crash can leave any number of zeroes. */
		if (memchr_inv(buf, 0, sizeof(buf)))
			stray += sizeof(buf);
	}
	if (stray <= STRAY_MAX_BYTES)
		return 0;

	pr_err("More than 64 KB follow, so the recording is damaged rather than cut short.\n");
	return -EINVAL;
}

/* For the signal handler. */
static struct {
	struct perf_data *input;
	const char *output;
	struct sigaction old;
} watched;

static bool perf_data_file__has_shrunk(struct perf_data_file *file)
{
	struct stat st;

	return !fstat(perf_data_file__fd(file), &st) && (u64)st.st_size < file->size;
}

static bool perf_data__has_shrunk(struct perf_data *data)
{
	for (int i = 0; i < data->dir.nr; i++) {
		if (perf_data_file__has_shrunk(&data->dir.files[i]))
			return true;
	}
	return perf_data_file__has_shrunk(&data->file);
}

/* Unlike pr_err(), this is safe in a signal handler. */
static void say(const char *text)
{
	writen(STDERR_FILENO, text, strlen(text));
}

static void say_shrunk(void)
{
	say(watched.input->path);
	say(" became shorter while it was being read. Is something else writing to it?\n");
}

static void on_sigbus(int sig __maybe_unused)
{
	if (perf_data__has_shrunk(watched.input))
		say_shrunk();
	else
		say("The input or a binary became shorter or unreadable while it was being read.\n");

	if (watched.output)
		unlink(watched.output);
	_exit(255);
}

void salvage__watch_input(struct perf_data *input, const char *output)
{
	const struct sigaction action = { .sa_handler = on_sigbus };

	if (perf_data__is_pipe(input))
		return;

	watched.input = input;
	watched.output = output;
	sigaction(SIGBUS, &action, &watched.old);
}

int salvage__unwatch_input(void)
{
	bool has_shrunk;

	if (!watched.input)
		return 0;

	/* The rest of the last page reads as zeroes, without a signal. */
	has_shrunk = perf_data__has_shrunk(watched.input);
	if (has_shrunk)
		say_shrunk();

	sigaction(SIGBUS, &watched.old, NULL);
	watched.input = NULL;
	return has_shrunk ? -EIO : 0;
}
