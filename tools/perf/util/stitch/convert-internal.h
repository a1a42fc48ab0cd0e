/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_CONVERT_INTERNAL_H
#define __PERF_STITCH_CONVERT_INTERNAL_H

/* What convert.c, which rewrites records, shares with convert-output.c, which keeps the files. */

#include "data-rewrite/describe.h"
#include "event.h"
#include "stitch/census.h"
#include "stitch/convert.h"
#include "tool.h"

#define RECORD_WORDS	(PERF_SAMPLE_MAX_SIZE / sizeof(u64))

struct converter {
	struct perf_tool tool;
	const struct callchain_convert_opts *opts;
	struct callchain_convert_stats *stats;
	struct data_describer desc;
	struct callchain_join *join;
	struct callchain_queue *queue;
	bool has_dumps, has_deferred, has_late_chains;
	struct lost_samples lost;
	/* How many samples the current record stands for. */
	unsigned int members;
	/* Of the first and the last sample, as HEADER_SAMPLE_TIME has them. */
	u64 times[2];
	/* Where in the output the queue's records go, and how many bytes are there unjoined. */
	u64 queue_offset, drafted;
	u64 event[RECORD_WORDS];
	/* A struct ip_callchain, with room for a deferred one on top of a full record. */
	u64 chain[2 * RECORD_WORDS];
	/* Another, for a sample whose skid is repaired. */
	u64 mended[RECORD_WORDS];
};

/* Can the input be rewritten, and to that path? Returns 0, or an errno after printing why not. */
int converter__check_output(struct converter *conv);

/* The queue's write operation. @arg is the converter. */
int converter__write_queued(void *arg, const void *data, size_t size);

/* Add all that follows the last record. */
int converter__describe_end(struct converter *conv, bool is_last);
int converter__close_file(struct converter *conv);

/* After a failure, make a file of as many records as there is room for. */
void converter__rescue(struct converter *conv, bool is_described);

#endif /* __PERF_STITCH_CONVERT_INTERNAL_H */
