/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_CONVERT_H
#define __PERF_STITCH_CONVERT_H

#include "unwind-stack.h"

struct callchain_join;
struct converter;
struct data_writer;
struct join_point;
struct machine;
struct perf_data;
struct perf_sample;
struct perf_session;
struct thread;
union perf_event;

/**
 * struct callchain_convert_stats - What a conversion met.
 * @samples: All sample records.
 * @added: Of these, how many came from converter__add_sample().
 * @stacks: All samples, counted by the rules of census.h: with those that have no
 *	dump, and with one for each member of a group.
 * @whole_before: Of these, how many were whole by themselves.
 * @whole: How many are whole in the output.
 * @mended: The samples without a dump whose skid was repaired.
 * @lost: The samples that the kernel says it dropped.
 * @lost_in_ring: Of these, how many it says a ring buffer had no room for.
 * @bytes_in: The size of the input; for a pipe, of the kernel's records in it.
 * @bytes_out: The size of the output.
 */
struct callchain_convert_stats {
	u64 samples, added, stacks, whole_before, whole, mended, lost, lost_in_ring;
	u64 bytes_in, bytes_out;
};

/* From the see and admit hooks: leave the record out. */
#define CONVERT_SKIP	1

/**
 * struct callchain_convert_opts - How to convert.
 * @output: The path to write to, as data_writer__new() takes it; NULL for none.
 * @join: Complete cut stacks from other samples.
 * @need_dumps: Refuse an input without stack dumps.
 * @keep_old: Rename the file that is replaced to @output.old, as perf record does.
 * @count_all: In a recording with dumps, also count the stacks of the samples that
 *	have none. That loads the symbols of their code.
 * @exiting: perf exits next, so memory need not be freed.
 * @no_cache: Do not save the names of generated code in the build ID cache.
 * @no_branches: Leave branch records out of the output.
 * @is_live: The input cannot be read again, so a failure keeps what was written.
 * @see: If set, sees each record of the kernel's first, and may change it in place. It
 *	returns as @admit does, and may add records before it.
 * @admit: If set, sees each record that is to be copied or rewritten, perf's own with no
 *	sample. Returns 0, CONVERT_SKIP or a negative errno, and may call converter__*().
 * @unwound: If set, sees the stack of each sample with a dump, once the joiner has learnt it.
 * @joined: If set, sees each cut stack after joining, by its sample__join_key().
 * @finish: If set, runs after the last record of each file, and may veto the output.
 * @arg: For all of these.
 */
struct callchain_convert_opts {
	const char *output;
	bool join, need_dumps, keep_old, count_all, exiting, no_cache, no_branches, is_live;
	int (*see)(void *arg, struct converter *conv, union perf_event *event,
		   struct perf_sample *sample, struct machine *machine);
	int (*admit)(void *arg, struct converter *conv, const union perf_event *event,
		     const struct perf_sample *sample, struct machine *machine);
	void (*unwound)(void *arg, struct callchain_join *join, struct thread *thread,
			struct perf_sample *sample, const struct unwind_stack *stack,
			const struct join_point *point);
	int (*joined)(void *arg, u64 key, const struct unwind_stack *stack);
	int (*finish)(void *arg, struct data_writer *writer, bool is_last);
	void *arg;
};

/**
 * callchain_convert - Copy a recording, with callchains in place of stack dumps.
 * @input: The recording, not yet opened. It is never written to.
 * @opts: How.
 * @stats: What was met.
 *
 * Unwinding loads no symbols. An output file appears only once it is complete.
 *
 * Return: 0, or a negative errno after printing the cause.
 */
int callchain_convert(struct perf_data *input, const struct callchain_convert_opts *opts,
		      struct callchain_convert_stats *stats);

/* Add a sample of an event that has dumps. Only the header of @event is read. */
int converter__add_sample(struct converter *conv, union perf_event *event,
			  struct perf_sample *sample, struct machine *machine);
int converter__add_record(struct converter *conv, const union perf_event *event);

/* Make the output readable as it is, with stacks that wait to be joined still cut. */
int converter__checkpoint(struct converter *conv);

/* Finish the output, which must be a file, and start another that has no records yet. */
int converter__next_file(struct converter *conv);

struct data_writer *converter__writer(struct converter *conv);

/* The size of the current file, with the records that wait. */
u64 converter__size(const struct converter *conv);

/*
 * Catch the signals that would leave a temporary file behind. With a NULL
 * @handler, they fail the conversion.
 */
void callchain_convert__catch_signals(void (*handler)(int));

/* A number by which another pass over the same recording knows a sample that has a dump. */
u64 sample__join_key(const struct perf_sample *sample);

#endif /* __PERF_STITCH_CONVERT_H */
