// SPDX-License-Identifier: GPL-2.0
#include "stitch/outputs.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

#include "data-rewrite/preamble.h"
#include "data-rewrite/writer.h"
#include "debug.h"
#include "event.h"
#include "record-hooks.h"
#include "sample.h"
#include "stitch/convert.h"
#include "time-utils.h"

#define CHECKPOINT_NS	(500 * NSEC_PER_MSEC)
/* A signal to perf by name reaches both of its processes, and is meant once. */
#define SWITCH_MIN_NS	(100 * NSEC_PER_MSEC)

/**
 * struct stitch_outputs - The files so far.
 * @wanted: What the user asked for.
 * @preamble: What the next file starts with; NULL if there will be none.
 * @preamble_size: How much of the current file that is.
 * @has_begun: perf record has sent its first PERF_RECORD_FINISHED_INIT.
 * @is_full: See stitch_outputs__is_full().
 * @next_checkpoint: When one is due.
 * @next_switch: From when on perf record's next request counts.
 * @stamp: The timestamp in the name of the last file.
 * @last: Its path.
 * @nr: How many have been named.
 * @kept: With --switch-max-files, a ring of the paths of the last ones.
 */
struct stitch_outputs {
	struct record_files wanted;
	struct preamble *preamble;
	u64 preamble_size;
	bool has_begun, is_full;
	u64 next_checkpoint, next_switch;
	char stamp[32];
	char *last;
	unsigned int nr;
	char **kept;
};

struct stitch_outputs *stitch_outputs__new(const struct record_files *wanted)
{
	struct stitch_outputs *outputs = zalloc(sizeof(*outputs));

	if (!outputs)
		return NULL;

	outputs->wanted = *wanted;
	if (!wanted->switches)
		return outputs;

	outputs->preamble = preamble__new();
	if (wanted->max_files > 0)
		outputs->kept = calloc(wanted->max_files, sizeof(*outputs->kept));
	if (outputs->preamble && (outputs->kept || wanted->max_files <= 0))
		return outputs;

	stitch_outputs__delete(outputs);
	return NULL;
}

void stitch_outputs__delete(struct stitch_outputs *outputs)
{
	if (!outputs)
		return;

	for (int i = 0; outputs->kept && i < outputs->wanted.max_files; i++)
		free(outputs->kept[i]);
	free(outputs->kept);
	free(outputs->last);
	preamble__delete(outputs->preamble);
	free(outputs);
}

int stitch_outputs__name(struct stitch_outputs *outputs, struct data_writer *writer)
{
	char stamp[sizeof(outputs->stamp)];

	if (outputs->wanted.timestamps) {
		/* A stamp counts hundredths of a second, and a small file may take less. */
		for (;;) {
			if (fetch_current_timestamp(stamp, sizeof(stamp)))
				return -EINVAL;
			if (strcmp(stamp, outputs->stamp))
				break;
			usleep(USEC_PER_MSEC);
		}
		memcpy(outputs->stamp, stamp, sizeof(stamp));
		data_writer__set_suffix(writer, outputs->stamp);
	}

	free(outputs->last);
	outputs->last = data_writer__final_path(writer);
	outputs->nr++;
	return outputs->last ? 0 : -ENOMEM;
}

void stitch_outputs__finished(struct stitch_outputs *outputs)
{
	char **oldest;

	if (!outputs->wanted.switches)
		return;

	if (!quiet)
		fprintf(stderr, "[ perf record: Dump %s ]\n", outputs->last);
	if (!outputs->kept)
		return;

	oldest = &outputs->kept[outputs->nr % outputs->wanted.max_files];
	if (*oldest)
		unlink(*oldest);
	free(*oldest);
	*oldest = strdup(outputs->last);
}

static int stitch_outputs__switch(struct stitch_outputs *outputs, struct converter *conv,
				  struct machine *machine)
{
	int err = converter__next_file(conv);

	if (err)
		return err;

	stitch_outputs__finished(outputs);
	err = preamble__write(outputs->preamble, machine, converter__writer(conv));
	outputs->preamble_size = converter__size(conv);
	return err ?: converter__checkpoint(conv);
}

static int stitch_outputs__end_round(struct stitch_outputs *outputs, struct converter *conv)
{
	u64 now = rdclock();

	if (now < outputs->next_checkpoint &&
	    !data_writer__wants_checkpoint(converter__writer(conv)))
		return 0;

	outputs->next_checkpoint = now + CHECKPOINT_NS;
	return converter__checkpoint(conv);
}

static int stitch_outputs__end_init(struct stitch_outputs *outputs, struct converter *conv,
				    struct machine *machine)
{
	u64 now = rdclock();

	if (!outputs->has_begun) {
		outputs->has_begun = true;
		return 0;
	}
	if (!outputs->preamble || outputs->is_full || now < outputs->next_switch)
		return CONVERT_SKIP;

	outputs->next_switch = now + SWITCH_MIN_NS;
	return stitch_outputs__switch(outputs, conv, machine) ?: CONVERT_SKIP;
}

static int stitch_outputs__admit_sample(struct stitch_outputs *outputs, struct converter *conv,
					struct machine *machine)
{
	const struct record_files *wanted = &outputs->wanted;
	u64 size = converter__size(conv);

	if (!outputs->is_full && wanted->max_size && size >= wanted->max_size) {
		outputs->is_full = true;
		fprintf(stderr, "[ perf record: perf size limit reached (%" PRIu64 " KB), stopping session ]\n",
			size >> 10);
	}
	if (outputs->is_full)
		return CONVERT_SKIP;

	/* However large the preamble is, a file has room for as much again. */
	if (wanted->switch_size && size >= max(wanted->switch_size, 2 * outputs->preamble_size))
		return stitch_outputs__switch(outputs, conv, machine);
	return 0;
}

int stitch_outputs__admit(struct stitch_outputs *outputs, struct converter *conv,
			  const union perf_event *event, const struct perf_sample *sample,
			  struct machine *machine)
{
	switch (event->header.type) {
	case PERF_RECORD_SAMPLE:
		return stitch_outputs__admit_sample(outputs, conv, machine);
	case PERF_RECORD_FINISHED_ROUND:
		return stitch_outputs__end_round(outputs, conv);
	case PERF_RECORD_FINISHED_INIT:
		return stitch_outputs__end_init(outputs, conv, machine);
	case PERF_RECORD_LOST_SAMPLES:
		/* At its end, perf record sums up what all files lost. Each has its own count. */
		return outputs->nr && !sample->time ? CONVERT_SKIP : 0;
	default:
		return outputs->preamble ?
		       preamble__see(outputs->preamble, event, sample, machine) : 0;
	}
}

bool stitch_outputs__is_full(const struct stitch_outputs *outputs)
{
	return outputs->is_full;
}

unsigned int stitch_outputs__nr(const struct stitch_outputs *outputs)
{
	return outputs->nr;
}

const char *stitch_outputs__last(const struct stitch_outputs *outputs)
{
	return outputs->last;
}
