/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_READER_H
#define __PERF_STITCH_READER_H

#include <stdbool.h>
#include <subcmd/parse-options.h>

#include "data.h"
#include "stitch/census.h"
#include "stitch/selection.h"
#include "tool.h"
#include "waits/wait.h"
#include "waits/wall.h"

struct callchain_cursor;
struct thread;

/**
 * struct read_stack - A sample, with its stack.
 * @sample: The sample. The period of a wait is only what --time leaves of it.
 * @thread: Its thread.
 * @cursor: It has at least one frame, the outermost first, and a stop. A sample
 *	with no callchain has its IP, and "no-unwind-info".
 * @leaf: The name of a frame that is to follow those, or NULL.
 * @is_wait: It is time off the CPU, and @leaf names its @state.
 * @state: See there.
 * @is_left_over: It is no sample, but time on a CPU that none stands for.
 * @wall_ns: Its part of its thread's elapsed time, if that is asked for.
 */
struct read_stack {
	struct perf_sample *sample;
	struct thread *thread;
	struct callchain_cursor *cursor;
	const char *leaf;
	bool is_wait;
	enum wait_state state;
	bool is_left_over;
	u64 wall_ns;
};

/**
 * struct stitch_reader - Hands each selected sample of any recording over with its stack.
 * @stack: Takes one.
 * @path: The recording; if NULL, it is set to that of -i.
 * @inlines: Give inlined functions frames of their own.
 * @wall: Take what makes up elapsed time: the waits, one CPU event, and what that
 *	leaves over. Otherwise waits are taken only if -e names them.
 * @everything: Take all that, if the recording has waits, and the other events too.
 * @session: The recording. Its symbols and dsos last until stitch_reader__exit().
 * @records: The number of sample records of the events that were taken. A group may
 *	make several samples of one.
 * @lost: The number of those that the kernel dropped.
 * @nr_stacks: How often @stack was called.
 * @first_time: The time of the first such sample, or when the first wait began.
 * @last_time: And that of the last.
 * @wait_event: The recording's, or NULL.
 * @cpu_event: The event whose samples share out the time on CPUs, or NULL.
 * @tool: Private.
 * @data: Private.
 * @selection: Private.
 * @clock: Private.
 */
struct stitch_reader {
	int (*stack)(struct stitch_reader *reader, const struct read_stack *stack);
	const char *path;
	bool inlines, wall, everything;
	struct perf_session *session;
	u64 records;
	struct lost_samples lost;
	u64 nr_stacks, first_time, last_time;
	struct evsel *wait_event, *cpu_event;
	struct perf_tool tool;
	struct perf_data data;
	struct selection selection;
	struct wall_clock clock;
};

/* The options that say what to read and how, for OPT_PARENT(); with -i, and without. */
extern const struct option stitch_reader_options[];
extern const struct option stitch_sample_options[];

#define OPT_WALL(wall) \
	OPT_BOOLEAN(0, "wall", wall, "add up elapsed time, on and off the CPU, in nanoseconds")
#define OPT_INLINE(inlines) \
	OPT_BOOLEAN(0, "inline", inlines, "show inlined functions (default)")

/* Read the recording. Return 0, or a negative errno after printing the cause. */
int stitch_reader__run(struct stitch_reader *reader);
void stitch_reader__exit(struct stitch_reader *reader);

/* The event that stands for @evsel: on a hybrid CPU, the first that counts the same thing. */
struct evsel *stitch_reader__event(const struct stitch_reader *reader, struct evsel *evsel);

#endif /* __PERF_STITCH_READER_H */
