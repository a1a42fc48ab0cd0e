/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STITCH_VERDICT_H
#define __PERF_STITCH_VERDICT_H

#include <stdio.h>

#include "callchain-stops.h"
#include "stitch/findings.h"
#include "stitch/rivals.h"
#include "waits/wait.h"

struct read_stack;
struct stitch_reader;

/* What touches fewer than one stack in so many is left out of the lists. */
#define VERDICT_RAREST	1000
/* How many dsos, functions and callers a list has, unless the user says. */
#define VERDICT_TOP	5

/**
 * struct verdict - How far a profile can be trusted. Starts zeroed.
 * @is_wall: The weights are nanoseconds, and so are all counts but that of @lost.
 * @on_cpu: The stacks that are no waits.
 * @waits: The others, by state.
 * @stops: All stacks, by stop and by cause.
 * @measured: The whole stacks that have no joined frame.
 * @contested_stacks: The cut stacks that have had several callers.
 * @unproven_stacks: Those that have had one, which may not have been theirs.
 * @lost: The samples that the kernel dropped.
 * @lost_percent: Their share of all that it took.
 * @frames: The frames of each origin.
 * @stacks_with: The stacks that have a frame of each origin.
 * @all_frames: The number of frames.
 * @unnamed_frames: How many of them have no name.
 * @causes: The cut stacks by stop, cause and cure; their parts by dso and function.
 * @breaks: Those that have a callchain, by stop and dso; their parts by function.
 *	The cure is that of the commonest cause.
 * @contested: See rivals__list().
 * @unnamed: The frames without a name, by dso and cure.
 * @reused_maps: By dso, the perf maps that reuse addresses. They count, as
 *	frames, the functions that do.
 * @last_break: What the last stack was counted under; NULL if it was whole.
 * @sites: Private.
 * @unnamed_dsos: Private.
 * @rivals: Private.
 *
 * The lists are filled by verdict__finish(). Their strings belong to the session.
 */
struct verdict {
	bool is_wall;
	u64 on_cpu, waits[WAIT_STATE_MAX];
	struct callchain_stops stops;
	u64 measured, contested_stacks, unproven_stacks, lost;
	double lost_percent;
	u64 frames[CALLCHAIN_ORIGIN_MAX], stacks_with[CALLCHAIN_ORIGIN_MAX];
	u64 all_frames, unnamed_frames;
	struct findings causes, breaks, contested, unnamed, reused_maps;
	const struct stack_break *last_break;

	struct u64_map sites, unnamed_dsos;
	struct rivals rivals;
};

/* Count a stack as @weight of them, which is not 0. Returns 0 or -ENOMEM. */
int verdict__add(struct verdict *verdict, const struct read_stack *stack, u64 weight);

/* Draw the conclusions, once @reader has run. Returns 0 or -ENOMEM. */
int verdict__finish(struct verdict *verdict, const struct stitch_reader *reader);

/* Call this before stitch_reader__exit(). */
void verdict__exit(struct verdict *verdict);

/* These print no more than @top of the dsos, functions and callers in any list. */
void verdict__fprintf(const struct verdict *verdict, size_t top, FILE *fp);
void verdict__fprintf_json(const struct verdict *verdict, size_t top, FILE *fp);

#endif /* __PERF_STITCH_VERDICT_H */
