/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_PROFILE_PROFILE_H
#define __PERF_PROFILE_PROFILE_H

/**
 * DOC: Profiles
 *
 * A profile is the stacks of one or two recordings, summed up. The stacks share
 * their callers in a tree of nodes, so its size follows the number of distinct
 * stacks, not that of samples. It outlives the sessions that it was read from.
 *
 *   entry -> node -> frame -> function
 *     |       `-> parent node
 *     `-> thread, event -> recording
 *
 * Each arrow is an index into one of its tables, and so is each string. All strings
 * are valid UTF-8. String 0 is empty, and node 0 is the root, which has no frame.
 */

#include <stdbool.h>
#include <linux/types.h>

#include "profile/intern.h"

/**
 * enum function_kind - What stands in a stack.
 * @FUNCTION_USER: Code from a file.
 * @FUNCTION_KERNEL: The kernel's.
 * @FUNCTION_GENERATED: Code that was made at run time.
 * @FUNCTION_WAIT: No code, but the state of a thread that was not running.
 * @FUNCTION_MISSING: No code, but the place of frames that are not known.
 * @FUNCTION_KIND_MAX: The number of kinds.
 */
enum function_kind {
	FUNCTION_USER,
	FUNCTION_KERNEL,
	FUNCTION_GENERATED,
	FUNCTION_WAIT,
	FUNCTION_MISSING,
	FUNCTION_KIND_MAX,
};

/**
 * struct profile_function - A function, or a stand-in for frames.
 * @name: Code without a name has that of its file, in brackets.
 * @kind: An enum function_kind.
 * @scope: What tells it from others of its name: @dso, or 0 if nothing is to.
 * @dso: The path of its file; of several, the last that was met.
 * @note: For a stand-in: why frames are missing, and on a second line what to do.
 */
struct profile_function {
	u32 name, kind, scope;
	u32 dso, note;
};

/**
 * struct profile_frame - A function as a stack has it.
 * @address: Where it is looked up.
 * @mapping: The index of what was mapped there, plus one; or 0.
 * @file: The source file.
 * @line: The line in that, or 0.
 * @function: The function.
 * @origin: An enum callchain_origin.
 * @is_inlined: It is inlined into its caller.
 *
 * The first four are 0 unless &profile_opts.addresses is set, and @origin is if it is.
 */
struct profile_frame {
	u64 address;
	u32 mapping, file, line;
	u32 function, origin, is_inlined;
};

struct profile_mapping {
	u64 start, end, offset;
	u32 path, build_id;
};

/* A node comes after its parent. @last_child only saves looking that up again. */
struct profile_node {
	u32 parent, frame;
	u32 last_child;
};

struct profile_thread {
	u32 pid, tid, comm;
};

/**
 * struct profile_event - The events of one name in a recording.
 * @recording: Its index.
 * @name: The name.
 * @is_time: Its period is in nanoseconds.
 * @is_wait: It is time off the CPU.
 * @frequency: How many samples a second were asked for, or 0.
 * @period: Else, the period that was.
 * @position: Its index in the recording.
 * @samples: How many were read.
 * @whole: How many of them have whole stacks.
 */
struct profile_event {
	u32 recording, name;
	bool is_time, is_wait;
	u64 frequency, period;
	u32 position;
	u64 samples, whole;
};

/**
 * struct profile_entry - The samples of one event in one thread that have the same stack.
 * @node: Their innermost frame.
 * @thread: The thread.
 * @event: The event.
 * @samples: How many they are.
 * @period: The sum of their periods.
 * @wall_ns: And that of their elapsed time, if it is known.
 * @variance: That of their cost, as far as chance decides which samples are taken.
 */
struct profile_entry {
	u32 node, thread, event;
	u32 samples;
	u64 period, wall_ns;
	double variance;
};

/**
 * struct profile_recording - What was read of a recording.
 * @path: Its file.
 * @samples: The number of samples.
 * @whole: How many of them have whole stacks.
 * @lost: How many more the kernel dropped.
 * @duration_ns: The time from the first to the last.
 * @start_ns: The time of day of the first, since the epoch; or 0.
 * @verdict: What perf stitch stat prints, if &profile_opts.verdicts is set.
 * @wall_verdict: What it prints with --wall, if there are waits too.
 */
struct profile_recording {
	u32 path;
	u64 samples, whole, lost;
	u64 duration_ns, start_ns;
	u32 verdict, wall_verdict;
};

/**
 * struct profile_opts - What a profile is to hold.
 * @inlines: Frames for inlined functions.
 * @wall: The cost of an entry is its elapsed time, not its period.
 * @everything: All events, and elapsed time where it is known, for the user to choose from.
 * @addresses: Frames by address, with their lines and mappings.
 * @verdicts: Those of the recordings; and under "[truncated]", a frame for each cause.
 * @by_name: Functions are the same if their names are, as they would be after a rebuild.
 */
struct profile_opts {
	bool inlines, wall, everything;
	bool addresses, verdicts, by_name;
};

struct profile {
	struct profile_opts opts;
	struct string_table strings;
	struct intern_table functions, frames, mappings, nodes, threads, events, entries;
	struct profile_recording recordings[2];
	u32 nr_recordings;
};

/* Those of these that return an int give an index or 0, or else -ENOMEM. */
int profile__init(struct profile *profile, const struct profile_opts *opts);
void profile__exit(struct profile *profile);

int profile__add_string(struct profile *profile, const char *text);
int profile__add_child(struct profile *profile, u32 parent, u32 frame);

/* Add the recording at @path or, if NULL, that of -i. Prints the cause of any error. */
int profile__read(struct profile *profile, const char *path);

/*
 * Drop the samples of all events but one, the same in both recordings if they have it,
 * and say so. Nothing can be added after that.
 */
void profile__keep_one_event(struct profile *profile);

static inline const char *profile__string(const struct profile *profile, u32 index)
{
	return profile->strings.texts[index];
}

/* Defines the like of profile__node(profile, index). */
#define PROFILE_ACCESSOR(what, table)							\
static inline struct profile_##what *profile__##what(const struct profile *profile, u32 index) \
{											\
	return (struct profile_##what *)profile->table.items + index;			\
}

PROFILE_ACCESSOR(function, functions)
PROFILE_ACCESSOR(frame, frames)
PROFILE_ACCESSOR(mapping, mappings)
PROFILE_ACCESSOR(node, nodes)
PROFILE_ACCESSOR(thread, threads)
PROFILE_ACCESSOR(event, events)
PROFILE_ACCESSOR(entry, entries)

static inline const struct profile_frame *profile__node_frame(const struct profile *profile,
							      u32 node)
{
	return profile__frame(profile, profile__node(profile, node)->frame);
}

static inline u64 profile__cost(const struct profile *profile, const struct profile_entry *entry)
{
	return profile->opts.wall ? entry->wall_ns : entry->period;
}

/* The event of a recording to show first: the first with samples, and waits last. */
const struct profile_event *profile__main_event(const struct profile *profile, u32 recording);

/* Is a recording's cost in nanoseconds? And its name: that of the event, or "wall time". */
bool profile__cost_is_time(const struct profile *profile, u32 recording);
const char *profile__cost_name(const struct profile *profile, u32 recording);

/* As in "kernel". */
const char *function_kind__name(enum function_kind kind);

#endif /* __PERF_PROFILE_PROFILE_H */
