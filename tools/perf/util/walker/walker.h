/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WALKER_WALKER_H
#define __PERF_WALKER_WALKER_H

/**
 * DOC: Walking stacks in the kernel
 *
 * A dump costs what it copies, and nearly all of that is local variables. So a
 * BPF program follows the stack by unwind rules, and sends only where each frame
 * has saved its registers. The sample keeps a short dump of the top.
 *
 * The stepper then unwinds those words as it would a dump, with all its checks.
 * So the kernel decides what is read, but never what a frame is: a wrong rule of
 * its can cut a stack, and cannot make a false one.
 *
 * The program starts without rules. Where it lacks one, it copies the rest of the
 * stack, and is taught the rules by which the stepper got through that.
 */

#include <stdbool.h>

struct callchain_convert_stats;
struct evlist;
struct evsel;
struct kernel_walk;
struct machine;
struct perf_sample;
struct record_opts;
struct walker;

/**
 * walker__new - Choose between walks and dumps.
 * @mode_name: What --stacks says; NULL if it is not given.
 * @opts: The options, before they are tuned. The clock and the dump size may be set.
 * @evlist: The events that the options name, which may be none.
 *
 * The result serves both the recorder and the stitcher, across a fork(). If the
 * choice is dumps, the functions below do nothing but say so.
 *
 * Return: The walker, or NULL after printing why there is none.
 */
struct walker *walker__new(const char *mode_name, struct record_opts *opts, struct evlist *evlist);
void walker__delete(struct walker *walker);

/* In the recorder: shorten the dumps of the events to be walked, before they are opened. */
void walker__configure(struct walker *walker, struct evlist *evlist);
/* Then give them the program. Returns 0, or a negative errno after printing it. */
int walker__attach(struct walker *walker, struct evlist *evlist);
bool walker__walks(const struct walker *walker, const struct evsel *evsel);

/* In the stitcher, before any sample. Returns 0, or a negative errno after printing it. */
int walker__listen(struct walker *walker);
/* Give the caller the walk of each sample in turn, or NULL. Returns 0 or -ENOMEM. */
int walker__take(struct walker *walker, const struct perf_sample *sample,
		 struct kernel_walk **walk);
/* Set the user_frames of @sample, which last until the next call. Returns likewise. */
int walker__unwind(struct walker *walker, const struct kernel_walk *walk,
		   struct perf_sample *sample, struct machine *machine);

/* Say which way the stacks were taken, and why. Add to @stats what went past the converter. */
void walker__finish(const struct walker *walker, struct callchain_convert_stats *stats);

#endif /* __PERF_WALKER_WALKER_H */
