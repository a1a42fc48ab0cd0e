/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_READ_H
#define __PERF_STITCH_READ_H

#include <stdbool.h>

#include "data.h"
#include "debug.h"
#include "symbol.h"
#include "tool.h"

struct callchain_cursor;
struct thread;

/**
 * struct stitch_reader - Hands each sample of any recording over with its stack.
 * @stack: Takes a sample. The cursor has at least one frame, the outermost first,
 *	and a stop. A sample with no callchain has its IP, and "no-unwind-info".
 * @input: The recording, or "-"; by default perf.data.
 * @event: If set, the name of the only event that is wanted.
 * @join: Complete cut stacks, just as perf stitch would.
 * @inlines: Give inlined functions frames of their own.
 * @session: The recording. Its symbols and dsos last until stitch_reader__exit().
 * @tool: Private.
 * @data: Private.
 */
struct stitch_reader {
	int (*stack)(struct stitch_reader *reader, struct perf_sample *sample,
		     struct thread *thread, struct callchain_cursor *cursor);
	const char *input, *event;
	bool join, inlines;
	struct perf_session *session;
	struct perf_tool tool;
	struct perf_data data;
};

#define OPTS_STITCH_READER(reader)								\
	OPT_STRING('i', "input", &(reader)->input, "file", "input file name, or - for a pipe"),	\
	OPT_STRING('e', "event", &(reader)->event, "name", "take only this event's samples"),	\
	OPT_BOOLEAN(0, "join", &(reader)->join,							\
		    "complete cut stacks from other samples (default; see --no-join)"),		\
	OPT_CALLBACK(0, "symfs", NULL, "directory",						\
		     "look for files relative to this directory", symbol__config_symfs),	\
	OPT_STRING('k', "vmlinux", &symbol_conf.vmlinux_name, "file", "vmlinux pathname"),	\
	OPT_STRING(0, "kallsyms", &symbol_conf.kallsyms_name, "file", "kallsyms pathname"),	\
	OPT_BOOLEAN('f', "force", &symbol_conf.force, "don't complain, do it"),			\
	OPT_INCR('v', "verbose", &verbose, "be more verbose")

/* Read the recording. Return 0, or a negative errno after printing the cause. */
int stitch_reader__run(struct stitch_reader *reader);
void stitch_reader__exit(struct stitch_reader *reader);

#endif /* __PERF_STITCH_READ_H */
