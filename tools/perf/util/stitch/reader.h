/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_READER_H
#define __PERF_STITCH_READER_H

#include <stdbool.h>
#include <subcmd/parse-options.h>

#include "data.h"
#include "stitch/census.h"
#include "tool.h"

struct callchain_cursor;
struct thread;

/**
 * struct stitch_reader - Hands each sample of any recording over with its stack.
 * @stack: Takes a sample. The cursor has at least one frame, the outermost first,
 *	and a stop. A sample with no callchain has its IP, and "no-unwind-info".
 * @inlines: Give inlined functions frames of their own.
 * @session: The recording. Its symbols and dsos last until stitch_reader__exit().
 * @records: The number of sample records that were taken. A group may make several
 *	samples of one.
 * @lost: The number of those that the kernel dropped.
 * @tool: Private.
 * @data: Private.
 */
struct stitch_reader {
	int (*stack)(struct stitch_reader *reader, struct perf_sample *sample,
		     struct thread *thread, struct callchain_cursor *cursor);
	bool inlines;
	struct perf_session *session;
	u64 records;
	struct lost_samples lost;
	struct perf_tool tool;
	struct perf_data data;
};

/* The options that say what to read and how, for OPT_PARENT(). */
extern const struct option stitch_reader_options[];

/* Read the recording. Return 0, or a negative errno after printing the cause. */
int stitch_reader__run(struct stitch_reader *reader);
void stitch_reader__exit(struct stitch_reader *reader);

#endif /* __PERF_STITCH_READER_H */
