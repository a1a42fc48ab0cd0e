/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_OUTPUTS_H
#define __PERF_STITCH_OUTPUTS_H

/**
 * DOC: The files of a live recording
 *
 * A recording cannot be made again, so its file is made readable twice a second,
 * whatever may happen next. And since sizes are those of stitched samples, it is
 * for the stitcher to say when a file is full. When perf record wants a new file,
 * by its timer or on a signal, it sends another PERF_RECORD_FINISHED_INIT.
 */

#include <stdbool.h>

struct converter;
struct data_writer;
struct machine;
struct perf_sample;
struct record_files;
struct stitch_outputs;
union perf_event;

struct stitch_outputs *stitch_outputs__new(const struct record_files *wanted);
void stitch_outputs__delete(struct stitch_outputs *outputs);

/* For callchain_convert_opts.admit, whose arguments and result these are. */
int stitch_outputs__admit(struct stitch_outputs *outputs, struct converter *conv,
			  const union perf_event *event, const struct perf_sample *sample,
			  struct machine *machine);

/* Give a file that is about to be finished its name. Returns 0 or a negative errno. */
int stitch_outputs__name(struct stitch_outputs *outputs, struct data_writer *writer);

/* Once the last file is finished: tell of it, and remove the oldest if there are too many. */
void stitch_outputs__finished(struct stitch_outputs *outputs);

/* Has --max-size been reached? No more samples are admitted then. */
bool stitch_outputs__is_full(const struct stitch_outputs *outputs);

/* How many files have been named, and the path of the last. */
unsigned int stitch_outputs__nr(const struct stitch_outputs *outputs);
const char *stitch_outputs__last(const struct stitch_outputs *outputs);

#endif /* __PERF_STITCH_OUTPUTS_H */
